package contracts

import (
	"cmp"
	"crypto/sha256"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/abi"
	"github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// maxListeners keeps one action's list within the size of a value.
const maxListeners = 2_000

// define lays a definition over a record. It returns the ABI if the definition has one.
func define(c *contract.Context, record *ledger.Contract, definition system.Definition) (*abi.ABI, error) {
	if err := defineImage(record, definition); err != nil {
		return nil, err
	}
	if err := definePolicy(c, record, definition); err != nil {
		return nil, err
	}
	if err := definePanel(c, record, definition); err != nil {
		return nil, err
	}
	document, err := defineProtocol(c, record, definition)
	var parsed *abi.ABI
	if err == nil && (document != nil || record.Version == 0) {
		parsed, err = defineABI(c, record, document)
	}
	if err != nil {
		return nil, err
	}
	return parsed, requireEndorsable(c, record)
}

func defineImage(record *ledger.Contract, definition system.Definition) error {
	record.Image, record.ImageHash = cmp.Or(definition.Image, record.Image), cmp.Or(definition.ImageHash,
		record.ImageHash)
	if definition.Scratch != nil {
		record.Scratch = *definition.Scratch
	}
	if definition.ProtocolVersion != nil {
		record.ProtocolVersion = *definition.ProtocolVersion
	}
	if record.ProtocolVersion != ledger.ProtocolVersion {
		return ledger.Refuse("unsupported_protocol", ledger.ProtocolVersion, record.ProtocolVersion)
	}
	if err := system.CheckImage(record.Image, record.ImageHash); err != nil {
		return ledger.Refuse("invalid_image", err)
	}
	return nil
}

func definePolicy(c *contract.Context, record *ledger.Contract, definition system.Definition) error {
	wasGuarded := record.Policy != ledger.PolicyAny
	if definition.SignedOnly != nil {
		record.SignedOnly = *definition.SignedOnly
	}
	if policy := cmp.Or(definition.Policy, record.Policy); policy != record.Policy || len(definition.Validators) > 0 {
		record.Policy, record.Validators = policy, slices.Compact(slices.Sorted(slices.Values(definition.Validators)))
	}
	if (record.Policy == ledger.PolicyMajorityWithOneOf) != (len(record.Validators) > 0) {
		return ledger.Refuse("invalid_policy")
	}
	if record.Policy == ledger.PolicyAny {
		if wasGuarded {
			c.Delete(guardedKey(record.Name))
		}
		return nil
	}
	if err := requireMeetable(c, record, definition.Validators); err != nil {
		return err
	}
	c.Put(guardedKey(record.Name), record.Validators)
	return c.Govern()
}

// requireMeetable wants all the newly named to be validators. Of names that are kept, one is enough.
func requireMeetable(c *contract.Context, record *ledger.Contract, newlyNamed []string) error {
	var set []ledger.Validator
	if _, err := c.Get(ledger.ValidatorsKey, &set); err != nil {
		return err
	}
	validates := func(name string) bool {
		return slices.ContainsFunc(set, func(validator ledger.Validator) bool { return validator.Name == name })
	}
	if len(set) == 0 {
		return ledger.Refuse("policy_unmeetable/no_validators", record.Policy)
	}
	for _, name := range newlyNamed {
		if !validates(name) {
			return ledger.Refuse("policy_unmeetable/not_validator", name)
		}
	}
	if len(record.Validators) > 0 && !slices.ContainsFunc(record.Validators, validates) {
		return ledger.Refuse("policy_unmeetable/none_left", record.Name)
	}
	return nil
}

func guardedKey(name string) ledger.Key {
	return ledger.Key{Contract: ledger.ContractsContract, Key: system.GuardedPrefix + name}
}

func defineABI(c *contract.Context, record *ledger.Contract, document jsonx.Raw) (*abi.ABI, error) {
	check := abi.CheckV1
	if c.Rules.Has(ledger.StrictABIs) {
		check = abi.CheckV2
	}
	parsed, err := check(document)
	if err != nil {
		return nil, ledger.Refuse("invalid_abi", err)
	}
	if record.Confidential && !parsed.Confidential() {
		return nil, ledger.Refuse("not_confidential/update", record.Name)
	}
	record.Confidential = parsed.Confidential()
	// Only these members of the old ABI are read, so that it need not pass today's rules.
	var old struct {
		Notifications []abi.Notification `json:"notifications"`
		Fabric        *fabric.Definition `json:"fabric"`
	}
	if record.Version > 0 {
		if _, err := c.Get(ledger.ABIKey(record.ABIHash), &old); err != nil {
			return nil, err
		}
	}
	if err := defineChaincode(c, record, old.Fabric, parsed.Fabric()); err != nil {
		return nil, err
	}
	for _, notification := range slices.Concat(old.Notifications, parsed.Notifications) {
		if err := listen(c, record.Name, notification,
			slices.Contains(parsed.Notifications, notification)); err != nil {
			return nil, err
		}
	}
	// An ABI that is given again admits what it did.
	if hash := sha256.Sum256(document); hash != record.ABIHash {
		record.ABIHash, record.ChecksFormats = hash, parsed.HasFormats()
	}
	stored, err := c.Get(ledger.ABIKey(record.ABIHash), nil)
	if !stored {
		c.Put(ledger.ABIKey(record.ABIHash), document)
	}
	return parsed, err
}

// listen puts a contract on an action's list of listeners, or takes it off.
func listen(c *contract.Context, name string, to abi.Notification, wanted bool) error {
	key := ledger.ListenersKey(to.Contract, to.Action)
	var listeners []string
	if _, err := c.Get(key, &listeners); err != nil {
		return err
	}
	switch place, listed := slices.BinarySearch(listeners, name); {
	case listed == wanted:
	case wanted && len(listeners) >= maxListeners:
		return ledger.Refuse("too_many_listeners", maxListeners, to.Contract, to.Action)
	case wanted:
		c.Put(key, slices.Insert(listeners, place, name))
	case len(listeners) == 1:
		c.Delete(key)
	default:
		c.Put(key, slices.Delete(listeners, place, place+1))
	}
	return nil
}
