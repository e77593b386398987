package system

import (
	"time"

	"github.com/indenture/indenture/internal/ledger"
)

// MaxPayloadBytes bounds the payload of one item.
const MaxPayloadBytes = 16 << 20

// GroupKey locates a Group.
func GroupKey(name string) ledger.Key {
	return ledger.Key{Contract: ledger.GroupsContract, Key: "group:" + name}
}

// ItemKey locates an Item.
func ItemKey(group string, hash ledger.Hash) ledger.Key {
	return ledger.Key{Contract: ledger.GroupsContract, Key: ItemPrefix(group) + hash.String()}
}

// ItemPrefix begins the keys of a group's items.
func ItemPrefix(group string) string { return "item:" + group + ":" }

// Group is the state record of a privacy group. Its lists are sorted.
type Group struct {
	Version int      `json:"v"`
	Name    string   `json:"name"`
	Owners  []string `json:"owners"`
	Members []string `json:"members"`
}

// Item is all that the ledger knows of a payload.
type Item struct {
	Version int `json:"v"`
	// Hash is what the payload's Salt makes of it.
	Hash   ledger.Hash `json:"hash"`
	Sender string      `json:"sender"`
	Time   time.Time   `json:"time"`
	Erased bool        `json:"erased,omitzero"`
}

// CreateGroup holds the args of "create". The sender is added to both lists.
type CreateGroup struct {
	Name    string   `json:"name"`
	Owners  []string `json:"owners,omitempty"`
	Members []string `json:"members,omitempty"`
}

// GroupAccount holds the args of "add_member", "remove_member", "add_owner" and "remove_owner".
type GroupAccount struct {
	Group   string `json:"group"`
	Account string `json:"account"`
}

// GroupItem holds the args of "add_item" and "erase_item".
type GroupItem struct {
	Group string      `json:"group"`
	Hash  ledger.Hash `json:"hash"`
}
