package indenture

import (
	"encoding/hex"
	"encoding/json"
	"slices"
	"time"
)

const (
	accountsContract  = "sys.accounts"
	contractsContract = "sys.contracts"
	groupsContract    = "sys.groups"
	locksContract     = "sys.locks"
	tokenContract     = "token"
)

// Transaction is an earlier transaction.
type Transaction struct {
	ID     string `json:"id"`
	Sender string `json:"sender"`
	// Status is "executed", "failed" or "aborted".
	Status  string          `json:"status"`
	Time    time.Time       `json:"time"`
	Actions []Action        `json:"actions"`
	Result  json.RawMessage `json:"result"`
}

// Group is a privacy group. Contracts never see its payloads.
type Group struct {
	Name    string   `json:"name"`
	Owners  []string `json:"owners"`
	Members []string `json:"members"`
}

// GroupItem is the ledger's record of a payload that was shared in a group.
type GroupItem struct {
	Hash   string    `json:"hash"`
	Sender string    `json:"sender"`
	Time   time.Time `json:"time"`
	// Erased is set once the payload is gone.
	Erased bool `json:"erased"`
}

// Lock is a key of the two-phase commit store.
type Lock struct {
	Key   string          `json:"key"`
	Value json.RawMessage `json:"value"`
	// State is "LOCKED" or "UNLOCKED".
	State     string          `json:"state"`
	LockValue json.RawMessage `json:"lock_value"`
	Owner     string          `json:"owner"`
}

type accountRecord struct {
	Roles             []grant  `json:"roles"`
	Organisation      string   `json:"organisation,omitempty"`
	OrganisationRoles []grant  `json:"organisation_roles,omitempty"`
	Controls          []string `json:"controls,omitempty"`
}

type grant struct {
	Role  string     `json:"role"`
	Until *time.Time `json:"until,omitempty"`
}

// Transaction looks up an earlier transaction, or returns nil.
func (c *Call) Transaction(id string) *Transaction {
	hash, err := hex.DecodeString(id)
	if err != nil || len(hash) != 32 {
		return nil
	}
	transaction, err := c.reader.transaction(hex.EncodeToString(hash))
	if err != nil {
		c.halt(err)
	}
	return transaction
}

// Exists reports whether name is an account or a contract.
func (c *Call) Exists(name string) bool {
	items := c.GetMany(Key{accountsContract, "account:" + name}, Key{contractsContract, "contract:" + name})
	return items[0].Value != nil || items[1].Value != nil
}

// Roles lists the roles that an account holds at the call's time.
func (c *Call) Roles(account string) []string { return c.current(c.account(account).Roles) }

func (c *Call) account(name string) (record accountRecord) {
	c.GetFrom(accountsContract, "account:"+name, &record)
	return record
}

func (c *Call) current(grants []grant) []string {
	roles := []string{}
	for _, grant := range grants {
		if grant.Until == nil || c.Time.Before(*grant.Until) {
			roles = append(roles, grant.Role)
		}
	}
	return roles
}

// HasRole reports whether an account holds role at the call's time.
func (c *Call) HasRole(account, role string) bool { return slices.Contains(c.Roles(account), role) }

// Organisation returns the one that an account belongs to, or "". An organisation's own account belongs to it.
func (c *Call) Organisation(account string) string { return c.account(account).Organisation }

// OrganisationRoles lists the roles that an account holds in its organisation at the call's time. Each organisation
// names and grants its own, so a role means nothing without the organisation.
func (c *Call) OrganisationRoles(account string) []string {
	return c.current(c.account(account).OrganisationRoles)
}

// HasOrganisationRole reports whether an account belongs to that organisation, and holds role in it at the call's time.
func (c *Call) HasOrganisationRole(account, organisation, role string) bool {
	record := c.account(account)
	return record.Organisation == organisation && slices.Contains(c.current(record.OrganisationRoles), role)
}

// Data reads an entry that an account has set for itself. The account chooses the value, so one
// that does not fit out is refused as invalid_data.
func (c *Call) Data(account, key string, out any) bool {
	value := c.GetMany(Key{accountsContract, "data:" + account + ":" + key})[0].Value
	if value != nil && out != nil {
		if err := Unmarshal(value, out); err != nil {
			c.halt(Refuse("invalid_data", "entry %q of %s: %v", key, account, err))
		}
	}
	return value != nil
}

// Balance returns what an account or a contract holds in the token contract. Of a private symbol, a contract
// sees only its own balance, or all if it is the creator: any other reads as zero.
func (c *Call) Balance(account, symbol string) Decimal {
	var balance Decimal
	c.GetFrom(tokenContract, "balance:"+symbol+":"+account, &balance)
	return balance
}

// Group looks up a privacy group, or returns nil.
func (c *Call) Group(name string) *Group { return lookUp[Group](c, groupsContract, "group:"+name) }

// GroupItem looks up a payload's hash in a group, or returns nil.
func (c *Call) GroupItem(group, hash string) *GroupItem {
	return lookUp[GroupItem](c, groupsContract, "item:"+group+":"+hash)
}

// GroupItems lists a group's items in the order of their hashes.
func (c *Call) GroupItems(group string) []GroupItem {
	items := []GroupItem{}
	for stored := range c.Scan(Range{Contract: groupsContract, Prefix: "item:" + group + ":", Limit: maxPageItems}) {
		var item GroupItem
		stored.Decode(&item)
		items = append(items, item)
	}
	return items
}

// Lock looks up a two-phase commit key, or returns nil.
func (c *Call) Lock(key string) *Lock { return lookUp[Lock](c, locksContract, "lock:"+key) }

func lookUp[Record any](c *Call, contract, key string) (record *Record) {
	c.GetFrom(contract, key, &record)
	return record
}
