package quorum

import (
	"time"

	"github.com/indenture/indenture/internal/ledger"
)

// absentAfter is how long a validator may go without asking for ballots before nobody waits for it.
const absentAfter = 3 * AskTimeout

// attendance holds each validator's last request for ballots.
type attendance map[string]visit

type visit struct {
	at    time.Time
	rules ledger.Rules // the newest that the validator knows
}

func (v visit) isRecent(now time.Time) bool { return now.Sub(v.at) < absentAfter }

func (a attendance) noteAsked(validator string, knows ledger.Rules, now time.Time) {
	a[validator] = visit{at: now, rules: knows}
}

func (a attendance) presence(set []ledger.Validator, now time.Time) Presence {
	present := Presence{names: make([]string, 0, len(set)), setSize: len(set)}
	for _, validator := range set {
		if a[validator.Name].isRecent(now) {
			present.names = append(present.names, validator.Name)
		}
	}
	return present
}

func (a attendance) knowRules(set []ledger.Validator, rules ledger.Rules, now time.Time) bool {
	knowing := 0
	for _, validator := range set {
		if last := a[validator.Name]; last.isRecent(now) && last.rules >= rules {
			knowing++
		}
	}
	return knowing >= ledger.Finality(len(set))
}

// Presence says which validators are asking for ballots. Its zero value is a ledger without validators.
type Presence struct {
	names   []string
	setSize int
}

// NewPresence says that these validators are there, of a set of that size.
func NewPresence(setSize int, names ...string) Presence { return Presence{names, setSize} }

// Absent counts those of the set that are not there.
func (p Presence) Absent() int { return p.setSize - len(p.names) }

// Suffice reports whether they could meet a requirement.
func (p Presence) Suffice(needs *ledger.Requirement) bool {
	return p.setSize == 0 || needs.Met(p.names, p.setSize)
}

// Lacking says what a requirement lacks, or returns nil if they could meet it.
func (p Presence) Lacking(needs *ledger.Requirement) *Missing {
	if p.Suffice(needs) {
		return nil
	}
	return &Missing{Needs: *needs, SetSize: p.setSize, Present: p.names}
}
