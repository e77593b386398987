package system

import (
	"time"

	"github.com/indenture/indenture/internal/jsonx"
	"github.com/indenture/indenture/internal/ledger"
)

// CreateAccount holds the args of "create". A key's id may be left empty, here and in AddKey.
type CreateAccount struct {
	Name  string              `json:"name"`
	Keys  []ledger.Credential `json:"keys,omitempty"`
	Roles []ledger.Grant      `json:"roles,omitempty"`
}

// AddKey holds the args of "add_key". With Replaces, a key's id, it rotates that key.
type AddKey struct {
	Account  string            `json:"account"`
	Key      ledger.Credential `json:"key"`
	Replaces string            `json:"replaces,omitzero"`
}

// RevokeKey holds the args of "revoke_key".
type RevokeKey struct {
	Account string `json:"account"`
	KeyID   string `json:"key_id"`
}

// Role holds the args of "grant_role" and, without Until, of "revoke_role".
type Role struct {
	Account string    `json:"account"`
	Role    string    `json:"role"`
	Until   time.Time `json:"until,omitzero"`
}

// Data holds the args of "set_data" and, without Value, of "delete_data".
type Data struct {
	Key   string    `json:"key"`
	Value jsonx.Raw `json:"value,omitzero"`
}

// ResetAdmin holds the args of "reset_admin". Keys replace all the account's keys of their kinds.
type ResetAdmin struct {
	Account string              `json:"account"`
	Keys    []ledger.Credential `json:"keys"`
}

// Recover holds the args of "recover": the whole new set.
type Recover struct {
	Validators []ledger.Validator `json:"validators"`
}
