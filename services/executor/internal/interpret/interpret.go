// Package interpret runs one transaction on one view of the ledger and gives its receipt. It checks
// authority, ABIs and limits, and follows notifications and inline actions depth first. It stores
// nothing, so the executor, validators, dry runs and replays all use it and cannot differ.
package interpret

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/abi"
	"github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// maxParsedContracts bounds the parsed records and ABIs that are kept.
const maxParsedContracts = 1024

// Interpreter is safe for concurrent use.
type Interpreter struct {
	// Stopwatch times the calls, for a receipt's cpu_us. A simulator may replace it before the first attempt.
	Stopwatch func() time.Time
	// Clients checks the identities of Fabric clients.
	Clients fabric.Verifier

	ledgerID string
	builtins map[string]*loaded
	upkeep   *loaded

	mu     sync.RWMutex
	parsed map[string]*loaded
}

// loaded is a contract at one version, with its ABI parsed.
type loaded struct {
	*ledger.Contract
	stored  jsonx.Raw
	abi     *abi.ABI
	builtin *contract.Builtin
	habits  habits
	// asCollectors holds only this contract, if it has collections. Attempts share it, which saves an allocation.
	asCollectors []*loaded
	public       publicKeys
	// upkeep is a chaincode as the ledger's own actions on it see it.
	upkeep *loaded
}

// New returns the interpreter of a ledger.
func New(ledgerID string, builtins ...*contract.Builtin) (*Interpreter, error) {
	in := &Interpreter{
		Stopwatch: time.Now, ledgerID: ledgerID, builtins: map[string]*loaded{}, parsed: map[string]*loaded{},
	}
	for _, builtin := range builtins {
		parsed, err := abi.Load(builtin.ABI)
		if err != nil {
			return nil, fmt.Errorf("ABI of %s: %w", builtin.Name, err)
		}
		record := &ledger.Contract{
			Name: builtin.Name, Owner: ledger.SystemAccount, Version: 1, Policy: ledger.PolicyAny,
		}
		in.builtins[builtin.Name] = &loaded{Contract: record, abi: parsed, builtin: builtin}
	}
	in.upkeep = in.builtins[contract.ChaincodeUpkeep]
	delete(in.builtins, contract.ChaincodeUpkeep)
	return in, nil
}

// Apart returns an interpreter that keeps parsed contracts of its own, so that running old versions
// does not push the current ones out.
func (in *Interpreter) Apart() *Interpreter {
	return &Interpreter{
		Stopwatch: in.Stopwatch, ledgerID: in.ledgerID, builtins: in.builtins, upkeep: in.upkeep,
		parsed: map[string]*loaded{},
	}
}

// RulesOf returns the rules under which the next transaction runs on a view.
func RulesOf(ctx context.Context, view contract.Reader) (ledger.Rules, error) {
	value, err := first(view.Get(ctx, ledger.RulesKey))
	if err != nil {
		return 0, err
	}
	return ledger.DecodeRules(value)
}

// getter reads one key.
type getter func(ctx context.Context, key ledger.Key) (jsonx.Raw, error)

// load finds a contract. Its record is read with get. Its ABI, which the record names by hash,
// is read with peek and only when it is not parsed yet, so it must not count as a read.
func (in *Interpreter) load(
	ctx context.Context, name string, request *Request, rules ledger.Rules, get, peek getter,
) (*loaded, error) {
	// The ledger itself must reach sys.ledger under any rules, in order to raise them.
	own := name == ledger.LedgerContract && request.Sender == ledger.SystemAccount
	if builtin := in.builtins[name]; builtin != nil && (own || rules.Knows(ledger.Builtin{Contract: name})) {
		return builtin, nil
	}
	stored, err := get(ctx, ledger.ContractKey(name))
	if err != nil {
		return nil, err
	}
	if stored == nil {
		return nil, ledger.Refuse("unknown_contract", name)
	}
	in.mu.RLock()
	known := in.parsed[name]
	in.mu.RUnlock()
	if known != nil && bytes.Equal(known.stored, stored) {
		return known, nil
	}

	found := &loaded{stored: stored}
	if err := jsonx.Unmarshal(stored, &found.Contract); err != nil {
		return nil, fmt.Errorf("record of contract %s: %w", name, err)
	}
	document, err := peek(ctx, ledger.ABIKey(found.ABIHash))
	if err != nil {
		return nil, err
	}
	found.abi, err = abi.LoadFor(found.Contract, document)
	if err != nil {
		return nil, fmt.Errorf("stored ABI of %s: %w", name, err)
	}
	// Only a replay's candidate can have an ABI that sys.contracts has not seen.
	if found.isChaincode() != (found.Protocol == ledger.ProtocolFabric) {
		return nil, ledger.Refuse("invalid_protocol/chaincode")
	}
	if found.abi.HasRecords() {
		found.asCollectors = []*loaded{found}
	}
	in.addUpkeep(found)
	in.mu.Lock()
	defer in.mu.Unlock()
	if len(in.parsed) >= maxParsedContracts {
		clear(in.parsed)
	}
	in.parsed[name] = found
	return found, nil
}

// is reports whether both are the same version of one contract.
func (c *loaded) is(other *loaded) bool {
	return c == other || c.Name == other.Name && bytes.Equal(c.stored, other.stored)
}

func (c *loaded) checkEnabled() error {
	if c.Disabled {
		return ledger.Refuse("contract_disabled", c.Name)
	}
	return nil
}

// action says what the ABI knows of an action, or why it cannot be called.
func (c *loaded) action(action *ledger.Action, rules ledger.Rules, constructing bool) (*abi.Action, error) {
	if err := c.checkEnabled(); err != nil {
		return nil, err
	}
	if action.Version != 0 && action.Version != c.Version {
		return nil, ledger.Refuse("version_mismatch", c.Name, c.Version, action.Version)
	}
	if c.isChaincode() {
		return c.function(action.Action)
	}
	if action.Action == ledger.ConstructorAction && !constructing {
		return nil, ledger.Refuse("constructor_only", c.Name)
	}
	declared := c.abi.Action(action.Action)
	tooNew := func(name string) bool {
		return c.builtin != nil && !rules.Knows(ledger.Builtin{Contract: c.Name, Action: name})
	}
	if declared == nil || tooNew(action.Action) {
		names := slices.DeleteFunc(slices.Clone(c.abi.ActionNames()), tooNew)
		return nil, ledger.Refuse("unknown_action", c.Name, action.Action,
			fmt.Errorf("it has %s", strings.Join(names, ", ")))
	}
	return declared, nil
}

// admitted is an action whose args have passed one version of an ABI, with the keys it hints at.
type admitted struct {
	declared      *abi.Action
	reads, writes []string
	// likely are the further keys that the action's habits suggest. Only Interpreter.Admit sets them.
	likely []likelyKey
	// input is set for chaincode.
	input *fabric.Input
}

func admit(declared *abi.Action, sender string, action *ledger.Action) (admitted, error) {
	if declared == abi.AnyFunction {
		return admitFunction(action)
	}
	if declared.Migration && sender != ledger.ContractsContract {
		return admitted{}, ledger.Refuse("migration_only", action.Contract, action.Action)
	}
	reads, writes, err := declared.Admit(sender, action.Args)
	if err != nil {
		return admitted{}, ledger.Refuse("invalid_args", action.Contract, action.Action, err)
	}
	return admitted{declared: declared, reads: reads, writes: writes}, nil
}
