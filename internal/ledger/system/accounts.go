package system

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// CreateAccount holds the args of "create". A key's id may be left empty, here and in AddKey.
type CreateAccount struct {
	Name  string              `json:"name"`
	Keys  []ledger.Credential `json:"keys,omitempty"`
	Roles []ledger.Grant      `json:"roles,omitempty"`
	// Control stands in place of Keys.
	Control           *ledger.Control `json:"control,omitzero"`
	Organisation      string          `json:"organisation,omitzero"`
	OrganisationRoles []ledger.Grant  `json:"organisation_roles,omitempty"`
}

// SetControl holds the args of "set_control". With Keys in place of Control it ends shared control. With
// neither it holds those of "resign".
type SetControl struct {
	Account string              `json:"account"`
	Control *ledger.Control     `json:"control,omitzero"`
	Keys    []ledger.Credential `json:"keys,omitempty"`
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

// CheckRole says why role is none.
func CheckRole(role string) error { return CheckRoleUnder(ledger.NewestRules, role) }

// CheckRoleUnder is CheckRole under any rules. Validators of release 1 compare its words.
func CheckRoleUnder(rules ledger.Rules, role string) error {
	roles := []string{ledger.RoleAdmin, ledger.RoleDeveloper, ledger.RoleValidator}
	if rules.Has(ledger.SealedParts) {
		roles = append(roles, ledger.RoleAuditor)
	}
	if !slices.Contains(roles, role) {
		return fmt.Errorf("no role %.80q; the roles are %s", role, strings.Join(roles, ", "))
	}
	return nil
}

// Role holds the args of "grant_role" and "grant_organisation_role", and without Until those of revoking.
type Role struct {
	Account string    `json:"account"`
	Role    string    `json:"role"`
	Until   time.Time `json:"until,omitzero"`
}

// ParseUntil reads the end of a grant: a time in RFC 3339, or a date, which means its start in UTC.
func ParseUntil(text string) (time.Time, error) { return ParseEnd("until", text) }

// ParseEnd is ParseUntil for a field of any name.
func ParseEnd(field, text string) (time.Time, error) {
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		// The zero time would read as no end at all.
		if until, err := time.Parse(layout, strings.ToUpper(strings.TrimSpace(text))); err == nil && !until.IsZero() &&
			until.UTC().Year() <= 9999 && until.Year() > 0 {
			return until.UTC(), nil
		}
	}
	return time.Time{}, fmt.Errorf(
		"%s must be a time such as 2040-01-31T17:00:00Z or a date such as 2040-01-31, not %.80q", field, text)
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

// SetWarnings says what is unwise about a validator set of a size.
func SetWarnings(size int) []string {
	if size == 0 || ledger.Finality(size) < size {
		return nil
	}
	return []string{fmt.Sprintf("a set of %d can lose no validator; 4 is the smallest that can", size)}
}

// Recover holds the args of "recover": the whole new set.
type Recover struct {
	Validators []ledger.Validator `json:"validators"`
}
