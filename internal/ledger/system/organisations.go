package system

import (
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// OrganisationKey locates an Organisation.
func OrganisationKey(name string) ledger.Key {
	return ledger.Key{Contract: ledger.AccountsContract, Key: "organisation:" + name}
}

// MemberKey locates a Member. An organisation's own account has none.
func MemberKey(organisation, account string) ledger.Key {
	return ledger.Key{Contract: ledger.AccountsContract, Key: "member:" + organisation + ":" + account}
}

// InvitationKey exists while an account may join an organisation.
func InvitationKey(organisation, account string) ledger.Key {
	return ledger.Key{Contract: ledger.AccountsContract, Key: "invitation:" + organisation + ":" + account}
}

// Organisation is the state record of what an organisation has beside its account.
type Organisation struct {
	Version int    `json:"v"`
	Name    string `json:"name"`
	// Admins lists, sorted, those who can run it at any time to come. Its own account is among them if that has
	// a key without limits, or controllers.
	Admins      []string `json:"admins"`
	MemberCount int      `json:"member_count"`
}

// SelfGoverned reports whether the ledger's admins have lost their say. It never becomes false again.
func (o *Organisation) SelfGoverned() bool { return len(o.Admins) > 0 }

// Member repeats an account's roles, so that one range lists an organisation.
type Member struct {
	Roles []ledger.Grant `json:"roles"`
}

// CreateOrganisation holds the args of "create_organisation".
type CreateOrganisation struct {
	Name string `json:"name"`
}

// Membership holds the args of "add_member" and "remove_member".
type Membership struct {
	Organisation string `json:"organisation"`
	Account      string `json:"account"`
}

// StatusAfter says what the writes of a transaction made of the account: member, invited or none.
func (m Membership) StatusAfter(writes []ledger.Write) string {
	for _, write := range writes {
		switch {
		case jsonx.IsNull(write.Value):
		case write.Key == MemberKey(m.Organisation, m.Account):
			return "member"
		case write.Key == InvitationKey(m.Organisation, m.Account):
			return "invited"
		}
	}
	return "none"
}
