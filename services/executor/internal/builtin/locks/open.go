package locks

import (
	"crypto/sha256"
	"encoding/hex"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

type forceArgs struct {
	Key string `json:"key"`
	// Reason is not used. It stays in the ledger with the action.
	Reason string `json:"reason"`
}

type expireArgs struct {
	Key       string    `json:"key"`
	ExpiresAt time.Time `json:"expires_at"`
}

func force(c *contract.Context, args forceArgs) error {
	lock, err := load(c, args.Key)
	if err != nil {
		return err
	}
	if err := c.RequireRole(ledger.RoleAdmin); err != nil {
		return err
	}
	if lock.State != Locked {
		return notLocked(lock.Key)
	}
	return open(c, lock, Forced)
}

func expire(c *contract.Context, args expireArgs) error {
	if c.Sender != ledger.LocksContract {
		return ledger.Refuse("not_scheduled")
	}
	lock, err := load(c, args.Key)
	if err != nil || !lock.ExpiresAt.Equal(args.ExpiresAt) { // a later lock is not this lease's to end
		return err
	}
	return open(c, lock, Expired)
}

// open rolls a lock back without its holder. The other keys of its global id go with it, so that
// on this ledger they stay all or nothing.
func open(c *contract.Context, lock *Lock, phase Phase) error {
	if lock.GlobalID == "" {
		release(c, phase, lock)
		return nil
	}
	global, err := loadGlobal(c, lock.Holder, lock.GlobalID)
	if err != nil {
		return err
	}
	return finish(c, lock.Holder, lock.GlobalID, global, phase)
}

func scheduleExpiry(c *contract.Context, key string, at time.Time) {
	action := ledger.Action{
		Contract: ledger.LocksContract, Action: "expire", Args: jsonx.MustMarshal(expireArgs{key, at}),
	}
	c.Schedule = append(c.Schedule, contract.Scheduled{Name: leaseName(key), At: at, Action: action})
}

// leaseName hashes the first key of a lease, which may be longer than a name.
func leaseName(key string) string {
	sum := sha256.Sum256([]byte(key))
	return "lease1-" + hex.EncodeToString(sum[:20])
}
