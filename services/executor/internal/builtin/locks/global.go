package locks

import (
	"crypto/sha256"
	"slices"
	"strings"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// Phase is how far the keys under a global id have come. All but Prepared are final.
type Phase string

// The phases.
const (
	Prepared   Phase = "prepared"
	Committed  Phase = "committed"
	RolledBack Phase = "rolled_back"
	Forced     Phase = "forced"
	Expired    Phase = "expired"
)

// Global is the record of one sender's global id. It is kept for good, to answer repeats.
type Global struct {
	Version int   `json:"v"`
	State   Phase `json:"state"`
	// Keys are sorted, and are listed only while they are locked.
	Keys []string `json:"keys,omitempty"`
	// Digest tells a repeated prepare from another one under the same id.
	Digest ledger.Hash `json:"digest,omitzero"`
}

// GlobalKey locates a Global.
func GlobalKey(sender, globalID string) ledger.Key {
	return stateKey("global:" + sender + ":" + globalID)
}

// globalArgs is the participant protocol's message. Only a prepare needs more than the id.
type globalArgs struct {
	GlobalID   string    `json:"global_id"`
	OnBehalfOf string    `json:"on_behalf_of"`
	Changes    jsonx.Raw `json:"changes"`
	Lease      string    `json:"lease"`
}

type answer struct {
	State Phase `json:"state"`
}

func prepare(c *contract.Context, args globalArgs) error {
	global, err := loadGlobal(c, c.Sender, args.GlobalID)
	if err != nil {
		return err
	}
	writer, err := writerFor(c.Sender, args.OnBehalfOf)
	if err != nil {
		return err
	}
	changes, err := parseChanges(args.Changes)
	if err != nil {
		return err
	}
	switch digest := digestOf(writer, changes); {
	case global.State == "":
		global.State, global.Keys, global.Digest = Prepared, keysOf(changes), digest
		c.Put(GlobalKey(c.Sender, args.GlobalID), global)
		err = acquire(c, writer, args.GlobalID, args.Lease, changes)
	case global.State != Prepared && global.State != Committed:
		err = tooLate(args.GlobalID, global.State)
	case global.Digest != digest:
		err = ledger.Refuse("global_id_reused", args.GlobalID)
	}
	c.Return(answer{global.State})
	return err
}

func commitPrepared(c *contract.Context, args globalArgs) error {
	global, err := loadGlobal(c, c.Sender, args.GlobalID)
	if err != nil {
		return err
	}
	switch global.State {
	case "":
		err = ledger.Refuse("not_prepared", c.Sender, args.GlobalID)
	case Prepared:
		err = finish(c, c.Sender, args.GlobalID, global, Committed)
	case RolledBack, Forced, Expired:
		err = tooLate(args.GlobalID, global.State)
	case Committed:
	}
	c.Return(answer{global.State})
	return err
}

func rollbackPrepared(c *contract.Context, args globalArgs) error {
	global, err := loadGlobal(c, c.Sender, args.GlobalID)
	if err != nil {
		return err
	}
	switch global.State {
	case "": // The prepare may be on its way still. The marker refuses it.
		global.State = RolledBack
		c.Put(GlobalKey(c.Sender, args.GlobalID), global)
	case Prepared:
		err = finish(c, c.Sender, args.GlobalID, global, RolledBack)
	case Committed:
		err = tooLate(args.GlobalID, global.State)
	case RolledBack, Forced, Expired:
	}
	c.Return(answer{global.State})
	return err
}

func finish(c *contract.Context, holder, globalID string, global *Global, phase Phase) error {
	locks, err := loadAll(c, global.Keys)
	if err != nil {
		return err
	}
	release(c, phase, locks...)
	global.State, global.Keys = phase, nil
	c.Put(GlobalKey(holder, globalID), global)
	return nil
}

// loadGlobal returns a record without a state if the id is unknown.
func loadGlobal(c *contract.Context, sender, globalID string) (*Global, error) {
	if globalID == "" || len(globalID) > MaxGlobalIDBytes || ledger.CheckKey(globalID) != nil {
		return nil, ledger.Refuse("invalid_args/global_id", MaxGlobalIDBytes)
	}
	global := &Global{Version: ledger.FormatVersion}
	_, err := c.Get(GlobalKey(sender, globalID), global)
	return global, err
}

// parseChanges returns them in key order, so that the order given makes no difference.
func parseChanges(raw jsonx.Raw) ([]Change, error) {
	var changes []Change
	if !jsonx.IsNull(raw) {
		if err := jsonx.UnmarshalStrict(raw, &changes); err != nil {
			return nil, ledger.Refuse("invalid_args/changes", jsonx.Explain(err))
		}
	}
	if len(changes) == 0 || len(changes) > MaxChanges {
		return nil, ledger.Refuse("invalid_args/change_count", MaxChanges, len(changes))
	}
	slices.SortStableFunc(changes, func(a, b Change) int { return strings.Compare(a.Key, b.Key) })
	for i, change := range changes {
		if err := checkKeyAndValue(change.Key, change.Value); err != nil {
			return nil, err
		}
		if i > 0 && change.Key == changes[i-1].Key {
			return nil, ledger.Refuse("invalid_args/changed_twice", change.Key)
		}
	}
	return changes, nil
}

// digestOf ends each part with NUL, which none of them can hold.
func digestOf(writer string, changes []Change) ledger.Hash {
	parts := []byte("indenture/prepare/v1\x00" + writer + "\x00")
	for _, change := range changes {
		parts = append(jsonx.AppendString(parts, change.Owner), 0)
		parts = append(parts, change.Key+"\x00"...)
		parts = append(append(parts, canonical(change.Value)...), 0)
	}
	return sha256.Sum256(parts)
}

var lateRefusals = map[Phase]string{
	Committed: "already_committed", RolledBack: "already_rolled_back", Forced: "lock_forced", Expired: "lock_expired",
}

func tooLate(globalID string, phase Phase) error { return ledger.Refuse(lateRefusals[phase], globalID) }
