package interpret

import (
	"bytes"
	"context"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/abi"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// Waits ends an attempt that came to a contract in the middle of a migration, or to an index that is being filled.
// It gets no receipt. The next attempt is worth making once Cause.Contract has changed.
type Waits struct{ Cause ledger.Error }

func (w *Waits) Error() string { return w.Cause.Error() }

// wait ends the attempt, and returns the refusal with which a call that is under way is dropped.
func (a *Attempt) wait(contract string, cause *ledger.Error) error {
	cause.Contract = contract
	if a.ended == nil {
		a.ended = &Waits{Cause: *cause}
	}
	return cause
}

// awaitMigration keeps all but its own steps from a contract that is migrating or importing.
func (a *Attempt) awaitMigration(target *loaded) error {
	if target.Importing { // an import waits for its owner, who may never come back
		return ledger.Refuse("import_unfinished", target.Name)
	}
	if target.Migrating == "" || a.migrating == target.Name {
		return nil
	}
	// The transaction would wait for itself.
	if _, own := a.writes[system.ProgressKey(target.Name)]; own {
		return ledger.Refuse("contract_migrating/own", target.Name)
	}
	return a.wait(target.Name, ledger.Refuse(ledger.CodeMigrating, target.Name))
}

func (a *Attempt) awaitIndex(ctx context.Context, owner *loaded, index *abi.Index) error {
	key := system.FillingKey(owner.Name, index.ID)
	filling, err := a.getFree(ctx, key)
	if err != nil || filling == nil {
		return err
	}
	if _, own := a.writes[key]; own || a.migrating == owner.Name {
		return ledger.Refuse("index_not_ready/own", owner.Name, index.Collection().Name, index)
	}
	return a.wait(owner.Name, ledger.Refuse(ledger.CodeIndexNotReady, owner.Name, index.Collection().Name, index))
}

// mayRead says why the current call cannot read a contract's keys now.
func (a *Attempt) mayRead(ctx context.Context, name string) error {
	switch caller := a.current; {
	case caller == nil || name == caller.call.Receiver || caller.callee.builtin != nil ||
		!a.Rules.Has(ledger.Collections):
		return nil
	case name == ledger.IndexContract:
		return ledger.Refuse("invalid_key/index")
	case ledger.IsSystemName(name):
		return nil
	}
	record, err := a.getFree(ctx, ledger.ContractKey(name))
	if err != nil || !bytes.Contains(record, []byte(`"migrating":`)) &&
		!bytes.Contains(record, []byte(`"importing":`)) {
		return err
	}
	owner, err := a.in.load(ctx, name, a.request, a.Rules, a.get, a.peek)
	if err != nil {
		return err
	}
	return a.awaitMigration(owner)
}

// getFree is get for a key that does not count toward the limit on reads.
func (a *Attempt) getFree(ctx context.Context, key ledger.Key) (jsonx.Raw, error) {
	known := len(a.Reads.Values)
	value, err := a.get(ctx, key)
	a.budget.freeReads += len(a.Reads.Values) - known
	return value, err
}
