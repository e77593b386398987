package locks

import (
	_ "embed"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// The ABI leaves key and value open, so that the null checks answer with their own codes.
//
//go:embed abi.json
var abi []byte

// New returns sys.locks.
func New() *contract.Builtin {
	return &contract.Builtin{Name: ledger.LocksContract, ABI: abi, Actions: map[string]contract.Handler{
		"set":               contract.Typed(set),
		"commit":            contract.Typed(end(Committed)),
		"rollback":          contract.Typed(end(RolledBack)),
		"get":               contract.Typed(get),
		"prepare":           contract.Typed(prepare),
		"commit_prepared":   contract.Typed(commitPrepared),
		"rollback_prepared": contract.Typed(rollbackPrepared),
		"allow":             contract.Typed(permit(true)),
		"disallow":          contract.Typed(permit(false)),
		"force":             contract.Typed(force),
		"reassign":          contract.Typed(reassign),
		"expire":            contract.Typed(expire),
	}}
}

// Change gives a key its next value.
type Change struct {
	Key   string    `json:"key"`
	Value jsonx.Raw `json:"value"`
	// Owner is who will own the key if it is new. That is otherwise the writer.
	Owner string `json:"owner,omitzero"`
}

type setArgs struct {
	Change
	Lease string `json:"lease"`
}

type endArgs struct {
	Key   string    `json:"key"`
	Value jsonx.Raw `json:"value"`
}

type keyArgs struct {
	Key string `json:"key"`
}

type event struct {
	Key      string    `json:"key"`
	Value    jsonx.Raw `json:"value"`
	Holder   string    `json:"holder,omitzero"`
	GlobalID string    `json:"global_id,omitzero"`
}

var endEvents = map[Phase]string{
	Committed: "commitEvent", RolledBack: "rollbackEvent", Forced: "forceEvent", Expired: "expireEvent",
}

func set(c *contract.Context, args setArgs) error {
	if err := checkKeyAndValue(args.Key, args.Value); err != nil {
		return err
	}
	return acquire(c, c.Sender, "", args.Lease, []Change{args.Change})
}

func end(phase Phase) func(*contract.Context, endArgs) error {
	return func(c *contract.Context, args endArgs) error {
		if err := checkKeyAndValue(args.Key, args.Value); err != nil {
			return err
		}
		lock, err := load(c, args.Key)
		if err != nil {
			return err
		}
		if err := lock.checkEnd(c.Sender, args.Value); err != nil {
			return err
		}
		release(c, phase, lock)
		return nil
	}
}

func get(c *contract.Context, args keyArgs) error {
	lock, err := load(c, args.Key)
	if err != nil {
		return err
	}
	if !lock.Committed() {
		return ledger.Refuse("DataIsNotExist/uncommitted", args.Key)
	}
	c.Emit("getEvent", event{Key: lock.Key, Value: lock.Value})
	c.Return(lock.Value)
	return nil
}

// acquire locks every key for the sender. It never waits for one, so there is no deadlock, and a
// refusal discards the locks before it.
func acquire(c *contract.Context, writer, globalID, leaseText string, changes []Change) error {
	lease, err := ParseLease(leaseText)
	if err != nil {
		return err
	}
	keys := keysOf(changes)
	locks, err := loadAll(c, keys)
	if err != nil {
		return err
	}
	tenure := Tenure{Holder: c.Sender, GlobalID: globalID, LockedAt: c.Time.UTC()}
	if lease > 0 {
		tenure.ExpiresAt = tenure.LockedAt.Add(lease)
		scheduleExpiry(c, keys[0], tenure.ExpiresAt)
	}
	for i, lock := range locks {
		if lock.State == Locked {
			return ledger.Refuse("DataIsLocked", lock.Key, lock.Holder)
		}
		if err := claim(c, lock, writer, changes[i].Owner); err != nil {
			return err
		}
		lock.State, lock.LockValue, lock.Tenure = Locked, changes[i].Value, tenure
		c.Put(Key(lock.Key), lock)
		c.Put(heldKey(lock.LockedAt, lock.Key), Held{lock.Key, lock.LockedAt})
		c.Emit("setEvent", event{lock.Key, lock.LockValue, lock.Holder, globalID})
	}
	return nil
}

// release ends locks that were acquired together. It writes and emits less than acquire did, so no
// limit that a prepare passed can refuse its commit.
func release(c *contract.Context, phase Phase, locks ...*Lock) {
	if !locks[0].ExpiresAt.IsZero() && phase != Expired {
		c.Cancel = append(c.Cancel, leaseName(locks[0].Key))
	}
	for _, lock := range locks {
		c.Emit(endEvents[phase], event{lock.Key, lock.LockValue, lock.Holder, lock.GlobalID})
		c.Delete(heldKey(lock.LockedAt, lock.Key))
		if phase == Committed {
			lock.Value = lock.LockValue
		}
		lock.State, lock.LockValue, lock.Tenure = Unlocked, nil, Tenure{}
		if lock.Committed() || lock.ReassignedBy != "" {
			c.Put(Key(lock.Key), lock)
		} else {
			c.Delete(Key(lock.Key))
		}
	}
}

// load returns a key's record, which has no owner if the key is new.
func load(c *contract.Context, key string) (*Lock, error) {
	if err := CheckKey(key); err != nil {
		return nil, err
	}
	locks, err := loadAll(c, []string{key})
	if err != nil {
		return nil, err
	}
	return locks[0], nil
}

func loadAll(c *contract.Context, keys []string) ([]*Lock, error) {
	stateKeys := make([]ledger.Key, len(keys))
	for i, key := range keys {
		stateKeys[i] = Key(key)
	}
	values, err := c.Reader.Get(c.Ctx, stateKeys...)
	if err != nil {
		return nil, err
	}
	locks := make([]*Lock, len(keys))
	for i, value := range values {
		locks[i] = &Lock{Version: ledger.FormatVersion, Key: keys[i], State: Unlocked}
		if value == nil {
			continue
		}
		if err := jsonx.Unmarshal(value, locks[i]); err != nil {
			return nil, err
		}
	}
	return locks, nil
}

func keysOf(changes []Change) []string {
	keys := make([]string, len(changes))
	for i, change := range changes {
		keys[i] = change.Key
	}
	return keys
}
