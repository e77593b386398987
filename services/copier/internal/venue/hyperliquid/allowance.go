package hyperliquid

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/indenture/indenture/services/copier/internal/venue"
)

const (
	// exitReserve is how many of an address's orders no entry may use.
	exitReserve = 200
	// An allowance is read again after allowanceMaxAge, and one below lowAllowance after lowAllowanceMaxAge.
	lowAllowance       = 2_000
	allowanceMaxAge    = 15 * time.Minute
	lowAllowanceMaxAge = time.Minute
	allowanceRefusal   = "Too many cumulative requests"
)

// allowance is how many orders an address may still send before the venue slows it to one in 10 s.
// Between reads the copier counts its own orders off. The owner's other programs use it up unseen.
type allowance struct {
	left int64
	at   time.Time
}

func (v *Venue) readAllowance(ctx context.Context, user string, priority venue.Priority) error {
	var reply struct {
		Used int64  `json:"nRequestsUsed"`
		Cap  *int64 `json:"nRequestsCap"`
		// Surplus is what the owner has bought and not yet used.
		Surplus int64 `json:"nRequestsSurplus"`
	}
	if err := v.info(ctx, query{"type": "userRateLimit", "user": user}, heavyWeight, priority, &reply); err != nil {
		return err
	}
	if reply.Cap == nil {
		return errors.New("the venue's reply to userRateLimit has no cap")
	}
	fresh := allowance{left: *reply.Cap - reply.Used + reply.Surplus, at: v.options.Now()}
	v.profiles.update(user, func(p *profile) { p.allowance = fresh })
	return nil
}

// checkAllowance says why an address may make no entry, or nothing if it may.
func (v *Venue) checkAllowance(ctx context.Context, user string, priority venue.Priority) (string, error) {
	known := v.profiles.get(user).allowance
	switch age := v.options.Now().Sub(known.at); {
	case known.left < lowAllowance && age >= lowAllowanceMaxAge:
		if err := v.readAllowance(ctx, user, priority); err != nil {
			return "", err
		}
	case age >= allowanceMaxAge:
		_ = v.readAllowance(ctx, user, venue.Background) // with so many left, the entry need not wait for it
	}
	if left := v.profiles.get(user).allowance.left; left <= exitReserve {
		return fmt.Sprintf("the venue allows %s only %d more orders, and the last %d are kept for exits; "+
			"each USDC that it trades earns one more", user, max(0, left), exitReserve), nil
	}
	return "", nil
}
