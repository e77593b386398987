package locks

import (
	"strings"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

type reassignArgs struct {
	Key    string `json:"key"`
	Owner  string `json:"owner"`
	Reason string `json:"reason,omitzero"`
}

type reassignEvent struct {
	reassignArgs
	PreviousOwner string `json:"previous_owner"`
}

// reassign leaves a held lock alone, since ending it could split a two-phase commit. Its holder cannot
// lock the key again, so one force afterwards is enough.
func reassign(c *contract.Context, args reassignArgs) error {
	lock, err := load(c, args.Key)
	if err != nil {
		return err
	}
	if err := c.RequireRole(ledger.RoleAdmin); err != nil {
		return err
	}
	if lock.Owner == "" {
		return ledger.Refuse("DataIsNotExist/unknown", args.Key)
	}
	if err := checkWriter(args.Owner); err != nil {
		return err
	}
	if err := requireKnown(c, args.Owner); err != nil {
		return err
	}
	c.Emit("reassignEvent", reassignEvent{args, lock.Owner})
	lock.Owner, lock.Writers, lock.ReassignedBy = args.Owner, nil, c.Sender
	c.Put(Key(lock.Key), lock)
	return nil
}

// requireKnown refuses a writer who can never send. The user in "sender/user" is known only to that sender.
func requireKnown(c *contract.Context, writer string) error {
	name, _, _ := strings.Cut(writer, "/")
	records, err := c.Reader.Get(c.Ctx, ledger.AccountKey(name), ledger.ContractKey(name))
	if err != nil || records[0] != nil || records[1] != nil {
		return err
	}
	return ledger.Refuse("unknown_writer", name)
}
