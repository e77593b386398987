package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/indenture/indenture/internal/app/fabricimport"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/internal/ledger/system"
)

// importPause is how often a long import says how far it is.
const importPause = 5 * time.Second

// FabricImportCmd imports a peer's snapshot.
type FabricImportCmd struct {
	Snapshot      string   `arg:"" optional:"" type:"existingdir" help:"The folder that the peer wrote for one snapshot."`
	Chaincode     []string `arg:"" optional:"" help:"The chaincodes whose state to import. By default all that have any."`
	Contract      string   `placeholder:"NAME" help:"The contract that takes one chaincode's state. By default that with the same channel and chaincode."`
	PrivateValues string   `type:"existingfile" placeholder:"FILE" help:"One chaincode's private values: a JSON object with collection, key and value on each line."`
	LeaveOut      bool     `help:"Go on without the records that do not fit."`
	DryRun        bool     `help:"Only report."`
	Abandon       string   `placeholder:"NAME" help:"In place of a snapshot: give up a contract's unfinished import, and delete what it wrote."`
	Connection    `embed:""`
}

// chaincodeImport is one chaincode's part of the command.
type chaincodeImport struct {
	*fabricimport.Plan
	Status fabric.ImportStatus `json:"status,omitzero"`
	// Supplied counts the private values that were given.
	Supplied int `json:"private_values"`

	next    ledger.Hash
	guarded bool
	values  []fabric.PrivateValue
}

// Run implements the command.
func (c *FabricImportCmd) Run(ctx context.Context) error {
	switch {
	case (c.Snapshot == "") == (c.Abandon == ""):
		return errors.New("give either a snapshot's folder or --abandon")
	case c.Abandon != "" && (c.DryRun || c.LeaveOut || c.Contract+c.PrivateValues != ""):
		return errors.New("--abandon takes no other flag of an import")
	case c.Abandon != "":
		return c.withSession(func(s *Session) error { return c.abandon(ctx, s) })
	}
	snapshot, err := fabricimport.Open(c.Snapshot)
	if err != nil {
		return err
	}
	names, err := c.chaincodes(snapshot)
	if err != nil {
		return err
	}
	return c.withSession(func(s *Session) error {
		imports, problems := make([]*chaincodeImport, len(names)), make([]error, len(names))
		for i, name := range names {
			imports[i], problems[i] = c.prepare(ctx, s, snapshot, name)
		}
		if err := errors.Join(problems...); err != nil {
			return fmt.Errorf("nothing was imported:\n%w", err)
		}
		if !c.DryRun {
			if err := runImports(ctx, s, imports); err != nil {
				return err
			}
		}
		return c.Print(imports, func(w io.Writer) { printImports(w, snapshot, imports) })
	})
}

func (c *FabricImportCmd) chaincodes(snapshot *fabricimport.Snapshot) ([]string, error) {
	all := snapshot.Chaincodes()
	if len(all) == 0 {
		return nil, errors.New("no chaincode has state in this snapshot")
	}
	names := slices.Compact(slices.Sorted(slices.Values(c.Chaincode)))
	if len(names) == 0 {
		names = all
	}
	for _, name := range names {
		if !slices.Contains(all, name) {
			return nil, fmt.Errorf("the snapshot has no state of %q; it has %s", name, strings.Join(all, ", "))
		}
	}
	if len(names) > 1 && c.Contract+c.PrivateValues != "" {
		return nil, fmt.Errorf("--contract and --private-values are for one chaincode; name one of %s",
			strings.Join(names, ", "))
	}
	return names, nil
}

func (c *FabricImportCmd) target(ctx context.Context, s *Session, channel, chaincode string) (
	target fabricimport.Target, err error,
) {
	name := c.Contract
	if name == "" {
		found, err := s.Ledger.State(ctx, fabric.NameKey(channel, chaincode), &name)
		if err != nil {
			return target, err
		}
		if !found {
			return target, fmt.Errorf("no contract is the chaincode %[1]s of %[2]s; deploy it with --protocol fabric "+
				"--channel %[2]s --chaincode %[1]s, or name only the chaincodes that you want", chaincode, channel)
		}
	}
	target.Contract = &ledger.Contract{}
	if _, err := s.Ledger.State(ctx, ledger.ContractKey(name), target.Contract); err != nil {
		return target, err
	}
	if target.Contract.Protocol != ledger.ProtocolFabric {
		return target, fmt.Errorf("there is no contract %q with the protocol fabric", name)
	}
	var document struct {
		Fabric fabric.Definition `json:"fabric"`
	}
	_, err = s.Ledger.State(ctx, ledger.ABIKey(target.Contract.ABIHash), &document)
	target.Definition = &document.Fabric
	return target, err
}

// prepare reports whatever stands in the way of a chaincode's import, and changes nothing.
func (c *FabricImportCmd) prepare(
	ctx context.Context, s *Session, snapshot *fabricimport.Snapshot, chaincode string,
) (*chaincodeImport, error) {
	target, err := c.target(ctx, s, snapshot.Channel, chaincode)
	if err != nil {
		return nil, err
	}
	one := &chaincodeImport{guarded: target.Contract.Policy != ledger.PolicyAny}
	lacking := map[string]bool{}
	one.Plan, err = snapshot.Plan(chaincode, target, func(misfit fabricimport.Misfit) {
		switch {
		case misfit.Collection == "":
			note("%s: key %q does not fit: %s", chaincode, misfit.Key, misfit.Reason)
		case !lacking[misfit.Collection+misfit.Reason]: // a hash tells nobody which key it is
			lacking[misfit.Collection+misfit.Reason] = true
			note("%s: keys of %s do not fit: %s", chaincode, misfit.Collection, misfit.Reason)
		}
	})
	if err != nil {
		return nil, err
	}
	if one.Source.LeftOut > 0 && !c.LeaveOut {
		return nil, fmt.Errorf("%s has records that do not fit: %d; --leave-out imports the rest", chaincode,
			one.Source.LeftOut)
	}
	if c.PrivateValues != "" {
		if one.values, err = one.ReadValues(c.PrivateValues); err != nil {
			return nil, err
		}
		one.Supplied = len(one.values)
	}
	return one, one.findProgress(ctx, s)
}

func (i *chaincodeImport) findProgress(ctx context.Context, s *Session) error {
	var state fabric.Import
	if _, err := s.Ledger.State(ctx, fabric.ImportKey(i.Name), &state); err != nil {
		return err
	}
	switch same := state.BeginImport == i.BeginImport; {
	case state.Status == fabric.ImportDone && same, state.Status == fabric.ImportOpen && same:
		i.Status, i.next = state.Status, state.Next
		return nil
	case state.Status == fabric.ImportOpen || state.Status == fabric.ImportDiscarding:
		return fmt.Errorf("%[1]s has an unfinished import of block %[2]d; give that snapshot, "+
			"or end it with --abandon %[1]s", i.Name, state.Source.LastBlockNumber)
	}
	i.next = i.Digest
	keys, err := s.Ledger.List(ctx, i.Name, "", "", 2)
	for _, item := range keys.Items {
		if item.Key != fabric.InitializedKey {
			return errors.New(ledger.Refuse("invalid_import/in_use", i.Name).Message)
		}
	}
	return err
}

// runImports closes all the contracts at once, so that none is called while it waits its turn.
func runImports(ctx context.Context, s *Session, imports []*chaincodeImport) error {
	var beginnings []ledger.Action
	var how sending
	for _, one := range imports {
		if one.Status == "" {
			beginnings, how.sign = append(beginnings, system.Contracts("begin_import", one.BeginImport)),
				how.sign || one.guarded
		}
	}
	if len(beginnings) > 0 {
		if _, err := s.send(ctx, how, beginnings...); err != nil {
			return err
		}
	}
	for _, one := range imports {
		if err := one.run(ctx, s); err != nil {
			return fmt.Errorf("%w\nthe same command goes on with the import of %s", err, one.Name)
		}
	}
	return nil
}

func (i *chaincodeImport) run(ctx context.Context, s *Session) error {
	told := time.Now()
	send := func(action ledger.Action) error {
		_, err := s.sendOwn(ctx, sending{}, action)
		var state fabric.Import
		if err == nil && time.Since(told) > importPause {
			told = time.Now()
			if _, err = s.Ledger.State(ctx, fabric.ImportKey(i.Name), &state); state.Status == fabric.ImportOpen {
				note("%s has %d of %d records", i.Name, state.Imported, state.Source.Records)
			}
		}
		return err
	}
	for i.Status != fabric.ImportDone {
		err := i.Send(i.next, send)
		// A chunk that an earlier run left pending may have been taken meanwhile.
		if err != nil && !hasCode(err, "invalid_import") {
			return err
		}
		before := i.next
		if failed := i.findProgress(ctx, s); failed != nil {
			return failed
		}
		if i.Status == "" || i.next == before {
			return errors.Join(errors.New("the import did not get further"), err)
		}
	}
	return i.Supply(i.values, send)
}

func (c *FabricImportCmd) abandon(ctx context.Context, s *Session) error {
	var state fabric.Import
	var record ledger.Contract
	_, err := s.Ledger.State(ctx, ledger.ContractKey(c.Abandon), &record)
	if err == nil {
		_, err = s.Ledger.State(ctx, fabric.ImportKey(c.Abandon), &state)
	}
	if err == nil && state.Status != fabric.ImportDiscarding {
		_, err = s.send(ctx, sending{sign: record.Name != "" && record.Policy != ledger.PolicyAny},
			system.Contracts("abandon_import", system.Step{Name: c.Abandon}))
	}
	discard := fabric.Upkeep(c.Abandon, fabric.DiscardAction, struct{}{})
	for state.Status = fabric.ImportDiscarding; err == nil && state.Status == fabric.ImportDiscarding; {
		if _, err = s.sendOwn(ctx, sending{}, discard); err == nil {
			_, err = s.Ledger.State(ctx, fabric.ImportKey(c.Abandon), &state)
		}
	}
	if err != nil {
		return err
	}
	return c.Print(state, func(w io.Writer) { fmt.Fprintf(w, "%s is empty again, and takes calls\n", c.Abandon) })
}

func printImports(w io.Writer, snapshot *fabricimport.Snapshot, imports []*chaincodeImport) {
	printRow(w, "CHAINCODE", "CONTRACT", "RECORDS", "LEFT OUT", "KEY POLICIES", "PRIVATE HASHES", "STATUS")
	for _, one := range imports {
		status := string(one.Status)
		if status == "" {
			status = "ready"
		}
		printRow(w, one.Source.Chaincode, one.Name, one.Source.Records, one.Source.LeftOut, one.Policies, one.Hashes,
			status)
	}
	printRow(w, fmt.Sprintf("source: block %d of %s, with the hash %s", snapshot.LastBlockNumber, snapshot.Channel,
		snapshot.LastBlockHash))
	for _, one := range imports {
		if one.Hashes > int64(one.Supplied) {
			printRow(w, fmt.Sprintf("%s: a snapshot has no private values. Until --private-values gives them, reading "+
				"one fails, and ranges and queries lack it.", one.Name))
		}
	}
}
