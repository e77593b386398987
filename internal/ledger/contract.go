package ledger

import "cmp"

// ProtocolVersion is the version of the contract protocol that this release speaks.
const ProtocolVersion = 1

// Protocol is what a contract speaks to the executor.
type Protocol string

// The protocols. A contract's record leaves ProtocolNative out.
const (
	ProtocolNative Protocol = "native"
	ProtocolWaves  Protocol = "waves"
	ProtocolFabric Protocol = "fabric"
)

// Protocols lists them all.
var Protocols = []Protocol{ProtocolNative, ProtocolWaves, ProtocolFabric}

// Policy says who must agree with a contract's results.
type Policy string

// The policies.
const (
	PolicyAny               Policy = "any"
	PolicyMajority          Policy = "majority"
	PolicyMajorityWithOneOf Policy = "majority_with_one_of"
)

// ContractKey locates a Contract.
func ContractKey(name string) Key { return Key{ContractsContract, "contract:" + name} }

// ABIKey locates an ABI by the SHA-256 of its stored bytes. Once written it never changes.
func ABIKey(hash Hash) Key { return Key{ContractsContract, "abi:" + hash.String()} }

// ListenersKey locates the sorted names of the contracts whose ABI asks to be notified of an action.
func ListenersKey(contract, action string) Key {
	return Key{ContractsContract, "listeners:" + contract + ":" + action}
}

// Contract is the state record of a contract's current version.
type Contract struct {
	FormatVersion int    `json:"v"`
	Name          string `json:"name"`
	Owner         string `json:"owner"`
	Version       int    `json:"version"` // from 1
	Image         string `json:"image"`
	// ImageHash is the digest of the image's config, as "sha256:" and 64 hexadecimal digits.
	ImageHash string `json:"image_hash"`
	ABIHash   Hash   `json:"abi_hash"`
	// ProtocolVersion is that of the native protocol.
	ProtocolVersion int `json:"protocol_version"`
	// Protocol is empty for ProtocolNative.
	Protocol Protocol `json:"protocol,omitzero"`
	// Scratch gives each container a copy of its working folder that it can write to.
	Scratch bool `json:"scratch,omitzero"`
	// SystemToken is the symbol that a Waves contract means when it names no asset.
	SystemToken string `json:"system_token,omitzero"`
	Policy      Policy `json:"policy"`
	// Validators are those of whom PolicyMajorityWithOneOf needs one.
	Validators []string `json:"validators,omitempty"`
	// SealedValidators may see the contract's sealed parts. It is sorted, or holds only EveryValidator.
	SealedValidators []string `json:"sealed_validators,omitempty"`
	SignedOnly       bool     `json:"signed_only,omitzero"`
	Disabled         bool     `json:"disabled,omitzero"`
	// Confidential is set once an ABI has had the mark private. The contract may then hold sealed values, so
	// every later ABI needs one too.
	Confidential bool `json:"confidential,omitzero"`
	// DisabledBy is the admin who disabled another's contract. Only an admin can then enable it.
	DisabledBy     string `json:"disabled_by,omitzero"`
	DisabledReason string `json:"disabled_reason,omitzero"`
	// OfferedTo is the account that can make itself the owner.
	OfferedTo string `json:"offered_to,omitzero"`
	// OwnerDisabled is set beside DisabledBy if the owner has disabled it too.
	OwnerDisabled bool `json:"owner_disabled,omitzero"`
	// ChecksFormats is set if the ABI has formats, unless it was stored under rules that ignored them.
	ChecksFormats bool `json:"checks_formats,omitzero"`
	// Migrating is the action that is migrating the contract's state. Until it ends, all other calls wait.
	Migrating string `json:"migrating,omitzero"`
	// Importing is set while a chaincode's state is half imported. It then takes no calls, and no contract reads it.
	Importing bool `json:"importing,omitzero"`
}

// MaxKeyBytes bounds the keys that the contract reads and writes.
func (c *Contract) MaxKeyBytes() int {
	if c.Protocol == ProtocolFabric {
		return MaxChaincodeKeyBytes
	}
	return MaxKeyBytes
}

// CheckKey says why the contract cannot use a key.
func (c *Contract) CheckKey(key string) error { return checkKey(key, c.MaxKeyBytes()) }

// Speaks returns the contract's protocol.
func (c *Contract) Speaks() Protocol { return cmp.Or(c.Protocol, ProtocolNative) }
