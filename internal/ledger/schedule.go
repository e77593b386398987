package ledger

import (
	"fmt"
	"strconv"
	"strings"
	"time"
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
}

// DueKey locates the record's entry in an index by time. Its value is the record's key.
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
	return Vouch(Claims{
		Ledger: ledgerID, Sender: s.Sender, Nonce: Nonce(s.Origin.String() + ":" + s.Name), Actions: []Action{s.Action},
	})
}

// ScheduleKey locates the record that a scheduled transaction uses up.
func (t *Transaction) ScheduleKey() Key {
	const originAndColon = 2*len(Hash{}) + 1
	return ScheduleKey(t.Sender, string(t.Nonce[min(len(t.Nonce), originAndColon):]))
}
