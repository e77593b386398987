package quorum

import (
	"slices"
	"time"

	"github.com/indenture/indenture/internal/ledger"
)

// Presence says which validators are asking for ballots.
type Presence struct {
	names   []string
	setSize int
}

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

// Present returns who is there now.
func (b *Box) Present() Presence {
	b.mu.Lock()
	defer b.mu.Unlock()
	return Presence{b.present(), len(b.chain.Tip().Validators)}
}

// KnowRules reports whether enough validators are there, and know the rules, to vote and to make
// blocks irreversible without the others.
func (b *Box) KnowRules(rules ledger.Rules) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	knowing := slices.DeleteFunc(b.present(), func(name string) bool { return b.member(name).rules < rules })
	return len(knowing) >= ledger.Finality(len(b.chain.Tip().Validators))
}

func (b *Box) present() []string {
	return slices.DeleteFunc(names(b.chain.Tip().Validators), func(name string) bool { return !b.member(name).isPresent() })
}

func (b *Box) member(name string) *member {
	if b.members[name] == nil {
		b.members[name] = &member{}
	}
	return b.members[name]
}

func (m *member) isPresent() bool { return time.Since(m.askedAt) < absentAfter }

// Status shows one validator.
type Status struct {
	ledger.Validator
	Present bool      `json:"present"`
	SeenAt  time.Time `json:"seen_at,omitzero"`
	// Cosigned is the newest block that it has cosigned in this term.
	Cosigned int64 `json:"cosigned_block"`
	// Rules are the newest that it has said it knows.
	Rules ledger.Rules `json:"rules,omitzero"`
}

// Statuses lists the validators by name.
func (b *Box) Statuses() []Status {
	b.mu.Lock()
	defer b.mu.Unlock()
	list := []Status{}
	for _, validator := range b.chain.Tip().Validators {
		m := b.member(validator.Name)
		list = append(list, Status{
			Validator: validator, Present: m.isPresent(), SeenAt: m.askedAt.UTC(), Cosigned: m.cosigned, Rules: m.rules,
		})
	}
	return list
}
