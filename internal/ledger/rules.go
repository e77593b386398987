package ledger

import (
	"fmt"
	"slices"

	"github.com/indenture/indenture/internal/platform/jsonx"
)

// Rules is a version of all that decides what a transaction does. It is ledger state, so that each
// block is checked under the rules of its time. Every difference between versions is named in this file.
type Rules int

// The oldest and the newest rules that this release can run.
const (
	FirstRules  Rules = 1
	NewestRules Rules = 2
)

// RulesKey locates the ledger's Rules. It is absent under FirstRules.
var RulesKey = Key{LedgerContract, "rules"}

// Change is one difference between versions. Its value is the first version that has it.
type Change Rules

// The changes.
const (
	// RefusalsByFacts hashes a built-in refusal's code and facts, and not its message and HTTP status.
	RefusalsByFacts Change = 2
	// ReadsWithoutPrefetch keeps what was prefetched from showing in a receipt. The digest of the reads
	// leaves out the keys of the contracts that ran, and a call meets the limits on reads as if it
	// had been sent no values.
	ReadsWithoutPrefetch Change = 2
	// HeldSchedules lets only a contract's own answer use up a scheduled action, and holds those of a
	// disabled contract.
	HeldSchedules Change = 2
	// ScheduleFamilies records who caused a scheduled action, and bounds how far such actions multiply.
	ScheduleFamilies Change = 2
	// IntegersByValue lets built-in contracts take 2.0 for 2, as their ABIs do.
	IntegersByValue Change = 2
	// StrictABIs refuses a new ABI with a keyword that has no effect, and accepts more patterns.
	StrictABIs Change = 2
	// BreakingUpdatesRefused refuses an update that can break others, unless it says that it may.
	BreakingUpdatesRefused Change = 2
	// AdminsDisableContracts lets an admin disable any contract.
	AdminsDisableContracts Change = 2
	// GuardedByDefault gives new contracts, and the bundled ones, the policy majority where there are validators.
	GuardedByDefault Change = 2
	// OverlappingValidators refuses a validator set that shares too few members with the one before it.
	OverlappingValidators Change = 2
	// BoundedOverwrites refuses a transaction that replaces or deletes more than MaxOverwrittenBytes.
	BoundedOverwrites Change = 2
	// SealedParts lets an ABI have the mark private, and has the role auditor.
	SealedParts Change = 2
	// RicherKeys lets a key be on P-256 or be a login, and have an expiry and a scope.
	RicherKeys Change = 2
	// Organisations lets an organisation's admins, and then only them, change its members' keys.
	Organisations Change = 2
	// EffectiveDisallow refuses a disallow after which its writer could lock as before.
	EffectiveDisallow Change = 2
	// Collections lets an ABI declare collections and migrations, and keeps contracts from reading IndexContract.
	Collections Change = 2
	// ValidatorPanels lets a contract name the validators that see its sealed parts, and has only those vote.
	ValidatorPanels Change = 2
)

// additions gives the first version of each part of the built-in contracts that FirstRules lacks.
// Under earlier rules it is refused as unknown.
var additions = map[Builtin]Rules{
	{Contract: ContractsContract, Action: "update", Arg: "allow_breaking"}: 2,
	{Contract: ContractsContract, Action: "disable", Arg: "reason"}:        2,
	{Contract: ContractsContract, Action: "enable"}:                        2,
	{Contract: ContractsContract, Action: "guard_bundled"}:                 2,
	{Contract: LocksContract, Action: "reassign"}:                          2,

	{Contract: ContractsContract, Action: "create", Arg: "protocol"}:     2,
	{Contract: ContractsContract, Action: "create", Arg: "scratch"}:      2,
	{Contract: ContractsContract, Action: "create", Arg: "system_token"}: 2,
	{Contract: ContractsContract, Action: "update", Arg: "protocol"}:     2,
	{Contract: ContractsContract, Action: "update", Arg: "scratch"}:      2,
	{Contract: ContractsContract, Action: "update", Arg: "system_token"}: 2,

	{Contract: ContractsContract, Action: "create", Arg: "sealed_validators"}: 2,
	{Contract: ContractsContract, Action: "update", Arg: "sealed_validators"}: 2,
	{Contract: AccountsContract, Action: "replace_executor_key"}:              2,
	{Contract: AccountsContract, Action: "create", Arg: "control"}:            2,
	{Contract: AccountsContract, Action: "create", Arg: "organisation"}:       2,
	{Contract: AccountsContract, Action: "create", Arg: "organisation_roles"}: 2,
	{Contract: AccountsContract, Action: "set_control"}:                       2,
	{Contract: AccountsContract, Action: "resign"}:                            2,
	{Contract: AccountsContract, Action: "create_organisation"}:               2,
	{Contract: AccountsContract, Action: "add_member"}:                        2,
	{Contract: AccountsContract, Action: "remove_member"}:                     2,
	{Contract: AccountsContract, Action: "grant_organisation_role"}:           2,
	{Contract: AccountsContract, Action: "revoke_organisation_role"}:          2,
	{Contract: ContractsContract, Action: "offer"}:                            2,
	{Contract: ContractsContract, Action: "accept"}:                           2,
	{Contract: ProposalsContract}:                                             2,

	{Contract: ContractsContract, Action: "update", Arg: "migrate"}:           2,
	{Contract: ContractsContract, Action: "update", Arg: "abandon_migration"}: 2,
	{Contract: ContractsContract, Action: "step"}:                             2,
	{Contract: ContractsContract, Action: "end_step"}:                         2,

	{Contract: ContractsContract, Action: "begin_import"}:   2,
	{Contract: ContractsContract, Action: "import_step"}:    2,
	{Contract: ContractsContract, Action: "abandon_import"}: 2,

	{Contract: ErasureContract}:  2,
	{Contract: FabricContract}:   2,
	{Contract: LedgerContract}:   2,
	{Contract: ScheduleContract}: 2,
}

// Builtin names a built-in contract, one of its actions, or one of that action's args.
type Builtin struct{ Contract, Action, Arg string }

// Has reports whether a change is in force.
func (r Rules) Has(change Change) bool { return r >= Rules(change) }

// Knows reports whether a part of a built-in contract exists yet.
func (r Rules) Knows(part Builtin) bool { return r >= additions[part] }

// Check says why this release cannot run the rules.
func (r Rules) Check() error {
	switch {
	case r > NewestRules:
		return ErrUnknownRules
	case r < FirstRules:
		return fmt.Errorf("there is no version %d of the rules", r)
	}
	return nil
}

// ErrUnknownRules means that a later release has raised the rules. Nothing need be wrong with the ledger.
var ErrUnknownRules = fmt.Errorf(
	"the ledger's rules are newer than version %d, the newest that this release knows: upgrade indenture", NewestRules)

// DecodeRules reads the value of RulesKey.
func DecodeRules(value jsonx.Raw) (Rules, error) {
	rules := FirstRules
	if value != nil {
		if err := jsonx.Unmarshal(value, &rules); err != nil {
			return 0, fmt.Errorf("stored version of the rules: %w", err)
		}
	}
	return rules, rules.Check()
}

// EndsBlock reports whether a transaction changes the validators, the rules or the executor's key. None may
// follow it in its block, so that all of a block's transactions run under those of its parent.
func (r *Receipt) EndsBlock() bool {
	return slices.ContainsFunc(r.Writes, func(w Write) bool {
		return w.Key == ValidatorsKey || w.Key == RulesKey || w.Key == ExecutorKeysKey
	})
}
