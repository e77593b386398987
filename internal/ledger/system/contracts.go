package system

import (
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// GuardedPrefix begins the keys that hold, for each enabled contract whose policy needs
// validators, the names of those of whom it needs one.
const GuardedPrefix = "guarded:"

// PanelPrefix begins the keys that mark each contract which names some validators to see its sealed parts.
const PanelPrefix = "panel:"

// VersionKey locates a Version. The padding makes a contract's versions sort by number.
func VersionKey(contract string, version int) ledger.Key {
	return ledger.Key{Contract: ledger.ContractsContract, Key: fmt.Sprintf("%s%010d", VersionPrefix(contract), version)}
}

// VersionPrefix begins the keys of a contract's versions.
func VersionPrefix(contract string) string { return "version:" + contract + ":" }

// Version is a contract's record as it stood when a version was made.
type Version struct {
	ledger.Contract
	Time          time.Time   `json:"time"`
	TransactionID ledger.Hash `json:"transaction_id"`
}

// Definition is what an owner decides about a contract. In an update, an absent member is kept.
type Definition struct {
	Image           string          `json:"image,omitzero"`
	ImageHash       string          `json:"image_hash,omitzero"`
	ABI             jsonx.Raw       `json:"abi,omitzero"`
	ProtocolVersion *int            `json:"protocol_version,omitzero"`
	Protocol        ledger.Protocol `json:"protocol,omitzero"`
	Scratch         *bool           `json:"scratch,omitzero"`
	SystemToken     *string         `json:"system_token,omitzero"`
	Policy          ledger.Policy   `json:"policy,omitzero"`
	Validators      []string        `json:"validators,omitempty"`
	SignedOnly      *bool           `json:"signed_only,omitzero"`
	// SealedValidators replaces the record's. An empty list names none.
	SealedValidators *[]string `json:"sealed_validators,omitzero"`
}

var (
	imageReference = regexp.MustCompile(`^[\w\[][\w.:/@\[\]+-]{0,511}$`)
	imageHash      = regexp.MustCompile(`^sha256:[0-9a-f]{64}$`)
)

// CheckImage says why a contract cannot have that image and hash.
func CheckImage(reference, hash string) error {
	switch {
	case !imageReference.MatchString(reference):
		return errors.New("image must be a reference such as registry.example/team/name:tag, of at most 512 characters")
	case !imageHash.MatchString(hash):
		return errors.New(
			"image_hash must be sha256: and the 64 lower-case hexadecimal digits of the image's config digest")
	}
	return nil
}

// CreateContract holds the args of "create". Init holds those of the constructor.
type CreateContract struct {
	Name string `json:"name"`
	Definition
	Init jsonx.Raw `json:"init,omitzero"`
}

// UpdateContract holds the args of "update".
type UpdateContract struct {
	Name string `json:"name"`
	Definition
	// IfVersion, if set, refuses the update unless the contract is still at that version.
	IfVersion int `json:"if_version,omitzero"`
	// Enable lets a disabled contract be updated, and so work again.
	Enable bool `json:"enable,omitzero"`
	// AllowBreaking lets the update through whatever it breaks.
	AllowBreaking bool `json:"allow_breaking,omitzero"`
	// Migrate names an action of the new version that runs in steps, while all other calls wait.
	Migrate string `json:"migrate,omitzero"`
	// AbandonMigration ends a migration where it is.
	AbandonMigration bool `json:"abandon_migration,omitzero"`
}

// DisableContract holds the args of "disable".
type DisableContract struct {
	Name   string `json:"name"`
	Reason string `json:"reason,omitzero"`
}

// EnableContract holds the args of "enable".
type EnableContract struct {
	Name string `json:"name"`
}

// DefaultPolicy is that of a new contract which names none.
func DefaultPolicy(validated bool) ledger.Policy {
	if validated {
		return ledger.PolicyMajority
	}
	return ledger.PolicyAny
}
