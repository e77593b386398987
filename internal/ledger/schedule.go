package ledger

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/indenture/indenture/internal/platform/jsonx"
)

// MaxScheduleNameBytes bounds the name under which a contract schedules an action.
const MaxScheduleNameBytes = 160

// ScheduleKey locates a Scheduled.
func ScheduleKey(sender, name string) Key {
	return Key{ScheduleContract, "action:" + sender + ":" + name}
}

// Scheduled is the state record of an action that waits for its time.
type Scheduled struct {
	Version int       `json:"v"`
	Sender  string    `json:"sender"`
	Name    string    `json:"name"`
	At      time.Time `json:"at"`
	// Origin is the transaction that scheduled it.
	Origin Hash   `json:"origin"`
	Action Action `json:"action"`
	// Cause is the account whose transaction scheduled it, or began the chain of actions that did. If
	// that came of a notification, it is the contract that was notified.
	Cause string `json:"cause,omitzero"`
	// Family is the first scheduled transaction in that chain that scheduled several actions, or zero.
	Family Hash `json:"family,omitzero"`
	// Salt is set in a sealed record. It takes the place of Origin in the nonce, so that the id confirms no guess.
	Salt Hash `json:"salt,omitzero"`
}

// MaxFamily bounds the actions of one family that are scheduled at a time.
const MaxFamily = 10_000

// FamilyKey locates the number of a family's scheduled actions. It is absent if there are none.
func FamilyKey(family Hash) Key { return Key{ScheduleContract, "family:" + family.String()} }

// dueValue is the value of a DueKey for a record with a Cause.
type dueValue struct {
	Cause string `json:"cause"`
}

// DueValue is the value of the record's DueKey.
func (s *Scheduled) DueValue() jsonx.Raw {
	if s.Cause == "" {
		return jsonx.MustMarshal(ScheduleKey(s.Sender, s.Name).Key)
	}
	return jsonx.MustMarshal(dueValue{s.Cause})
}

// Due is an entry of the index by time.
type Due struct {
	Key string
	At  time.Time
	// Sender is the contract that scheduled the action under Name. It is the Cause too, if the record has none.
	Sender, Name, Cause string
}

// ParseDue reads an entry of DueRange.
func ParseDue(key string, value jsonx.Raw) Due {
	due := Due{Key: key}
	due.At, due.Sender, due.Name = ParseDueKey(key)
	var stored dueValue
	value, _ = Unseal(value)
	if len(value) > 0 && value[0] == '{' {
		_ = jsonx.Unmarshal(value, &stored) // only DueValue writes these
	}
	due.Cause = cmp.Or(stored.Cause, due.Sender)
	return due
}

// DueKey locates the record's entry in an index by time.
func (s *Scheduled) DueKey() Key {
	return Key{ScheduleContract, fmt.Sprintf("due:%019d:%s:%s", max(s.At.UnixMicro(), 0), s.Sender, s.Name)}
}

// DueRange holds every DueKey, earliest first.
var DueRange = PrefixRange(ScheduleContract, "due:")

// ParseDueKey reads a key of DueRange.
func ParseDueKey(key string) (at time.Time, sender, name string) {
	parts := strings.SplitN(key, ":", 4)
	micros, _ := strconv.ParseInt(parts[1], 10, 64) // only DueKey writes these
	return time.UnixMicro(micros), parts[2], parts[3]
}

// Transaction returns the one transaction that the record can become.
func (s *Scheduled) Transaction(ledgerID string) *Transaction {
	nonce := Nonce(cmp.Or(s.Salt, s.Origin).String() + ":" + s.Name)
	return Vouch(Claims{Ledger: ledgerID, Sender: s.Sender, Nonce: nonce, Actions: []Action{s.Action}})
}

// ScheduleKey locates the record that a scheduled transaction uses up.
func (t *Transaction) ScheduleKey() Key {
	const originAndColon = 2*len(Hash{}) + 1
	return ScheduleKey(t.Sender, string(t.Nonce[min(len(t.Nonce), originAndColon):]))
}
