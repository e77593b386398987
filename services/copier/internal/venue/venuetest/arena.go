package venuetest

import (
	"math/rand/v2"
	"time"

	"github.com/indenture/indenture/internal/platform/decimal"
	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/venue"
)

// Arena is a venue on which the property test plays. The leader has an equity of 100000, and each
// follower one of about 10000. Nobody holds anything yet. Its functions are called from the test's
// goroutine, while a replica uses the venue.
type Arena struct {
	// Open returns the venue as a replica that has just started has it.
	Open      func() venue.Venue
	Leader    string
	Followers []Follower
	Markets   []string

	// Move puts a market at a price near 100, with a spread of at most 0.2%. Orders of 1000 then trade
	// within 1% of it. If thin is set, orders of 0.1 do not.
	Move func(market string, price decimal.Decimal, thin bool)
	// Trade has the leader trade a whole number, at most 200, in a market that is not thin. In a spot
	// market it never sells more than it has.
	Trade func(market string, side rules.Side, size decimal.Decimal)
	// Position returns what an account holds, signed, from the venue's own books.
	Position func(account, market string) decimal.Decimal
	// Refuse makes the venue refuse a follower's orders, or accept them again.
	Refuse func(follower string, refuse bool)
	// Tick, if set, lets the venue's time pass, as by making a block. It is called whenever the test waits.
	Tick func()
	// Now, if set, is the clock of a venue whose time is not the machine's. It is called from any goroutine.
	Now func() time.Time
	// Upsets are the venue's own mishaps, such as a reorganisation or a withdrawal by the leader. None
	// may change what a follower holds for good.
	Upsets []func(random *rand.Rand)
}

// Follower is an account that lets the copier trade.
type Follower struct{ Owner, Account, AgentKey string }
