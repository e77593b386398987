package ledger

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"time"
)

// The roles.
const (
	RoleAdmin     = "admin"
	RoleDeveloper = "contract_developer"
	RoleValidator = "contract_validator"
)

// The ids of the system account's two public keys.
const (
	ExecutorKeyID = "executor"
	RecoveryKeyID = "recovery"
)

// AccountKey locates an Account.
func AccountKey(name string) Key { return Key{AccountsContract, "account:" + name} }

// DataKey locates one of the data entries that an account sets for itself.
func DataKey(account, key string) Key { return Key{AccountsContract, "data:" + account + ":" + key} }

// ValidatorsKey locates the []Validator, sorted by name. It is absent while there are none.
var ValidatorsKey = Key{AccountsContract, "validators"}

// Account is the state record of one account.
type Account struct {
	Version int          `json:"v"`
	Keys    []Credential `json:"keys"`
	Roles   []Grant      `json:"roles,omitempty"`
	// Organisation is the one that the account belongs to. An organisation's own account names itself.
	Organisation      string  `json:"organisation,omitzero"`
	OrganisationRoles []Grant `json:"organisation_roles,omitempty"`
	// Control is set for an account that acts only through proposals. It has no keys.
	Control *Control `json:"control,omitzero"`
	// Controls lists, sorted, the accounts of which this one is a controller.
	Controls []string `json:"controls,omitempty"`
	// Rekeyed is when somebody else last gave this controller a way to act.
	Rekeyed time.Time `json:"rekeyed,omitzero"`
	// GivenKeys says when somebody else gave this controller a key, or the key that added it. It goes by the key's
	// id, and the empty one stands for the account's own control.
	GivenKeys map[string]time.Time `json:"given_keys,omitempty"`
}

// Credential is an API key's hash, a public key, or a login at an OpenID Connect provider.
type Credential struct {
	ID         string `json:"id"`
	APIKeyHash Hash   `json:"api_key_hash,omitzero"`
	// PublicKey is as PublicKeyBytes spells it.
	PublicKey []byte    `json:"public_key,omitzero"`
	OIDC      *Login    `json:"oidc,omitzero"`
	ReadOnly  bool      `json:"read_only,omitzero"`
	Expires   time.Time `json:"expires,omitzero"`
	Scope     Scope     `json:"scope,omitzero"`
}

// Login is a person as an OpenID Connect provider names them.
type Login struct {
	Issuer  string `json:"issuer"`
	Subject string `json:"subject"`
}

func (l Login) hash() Hash { return sha256.Sum256([]byte(l.Issuer + "\n" + l.Subject)) }

// LoginKey locates the name of the one account that has a login among its keys.
func LoginKey(issuer, subject string) Key {
	return Key{AccountsContract, "login:" + Login{issuer, subject}.hash().String()}
}

// Grant gives a role, for good or until a time.
type Grant struct {
	Role  string    `json:"role"`
	Until time.Time `json:"until,omitzero"`
}

// Validator is an account that holds RoleValidator, with the key that it votes with.
type Validator struct {
	Name      string            `json:"name"`
	PublicKey ed25519.PublicKey `json:"public_key"`
}

// NamesOf lists a set's names.
func NamesOf(set []Validator) []string {
	names := make([]string, len(set))
	for i, validator := range set {
		names[i] = validator.Name
	}
	return names
}

// Genesis holds the args of the ledger's first action, "genesis" on AccountsContract.
type Genesis struct {
	ExecutorKey ed25519.PublicKey `json:"executor_key"`
	RecoveryKey ed25519.PublicKey `json:"recovery_key"`
	AdminKeys   []Credential      `json:"admin_keys"`
}

// RolesAt lists the roles that hold at a time.
func (a *Account) RolesAt(now time.Time) []string { return HeldAt(a.Roles, now) }

// HeldAt lists the roles of the grants that hold at a time.
func HeldAt(grants []Grant, now time.Time) []string {
	roles := []string{}
	for _, grant := range grants {
		if grant.Until.IsZero() || now.Before(grant.Until) {
			roles = append(roles, grant.Role)
		}
	}
	return roles
}

// HasRole reports whether role holds at a time.
func (a *Account) HasRole(role string, now time.Time) bool {
	return slices.Contains(a.RolesAt(now), role)
}

// Key finds a credential by its id, or returns nil.
func (a *Account) Key(id string) *Credential {
	for i := range a.Keys {
		if a.Keys[i].ID == id {
			return &a.Keys[i]
		}
	}
	return nil
}

const apiKeyPrefix = "ind1_"

// NewAPIKey makes a secret that names its account, so that checking it is one read.
func NewAPIKey(account string) string {
	secret := make([]byte, 32)
	_, _ = rand.Read(secret) // documented never to fail
	return apiKeyPrefix + account + "_" + hex.EncodeToString(secret)
}

// APIKeyAccount returns the account that an API key claims to belong to.
func APIKeyAccount(apiKey string) (string, bool) {
	rest, found := strings.CutPrefix(apiKey, apiKeyPrefix)
	name := rest[:max(0, strings.LastIndexByte(rest, '_'))]
	return name, found && CheckName(name) == nil
}

// HashAPIKey returns what the ledger keeps of an API key. The key holds 256 random bits, so a
// slow hash would add nothing.
func HashAPIKey(apiKey string) Hash { return sha256.Sum256([]byte(apiKey)) }

// APIKeyCredential describes an API key to the ledger.
func APIKeyCredential(apiKey string) Credential {
	hash := HashAPIKey(apiKey)
	return Credential{ID: hex.EncodeToString(hash[:4]), APIKeyHash: hash}
}

// PublicKeyCredential describes a public key to the ledger.
func PublicKeyCredential(key []byte) Credential {
	hash := sha256.Sum256(key)
	return Credential{ID: hex.EncodeToString(hash[:4]), PublicKey: key}
}

// LoginCredential describes a login to the ledger.
func LoginCredential(login Login) Credential {
	hash := login.hash()
	return Credential{ID: hex.EncodeToString(hash[:4]), OIDC: &login}
}

// Fingerprint is equal for two credentials that stand for the same key or login.
func (c *Credential) Fingerprint() string {
	if c.OIDC != nil {
		return "oidc:" + c.OIDC.hash().String()
	}
	return c.APIKeyHash.String() + hex.EncodeToString(c.PublicKey)
}
