package quorum

import (
	"context"
	"sync"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/machine"
)

const (
	// AskTimeout is the longest that a validator's request for ballots is held.
	AskTimeout = time.Second
	// recountInterval is how soon a poll notices that a validator has gone away.
	recountInterval = AskTimeout / 4
)

// VoteCollector serves one term, and is safe for concurrent use. It only locks, waits and reads the
// chain. The rules are in attendance, polls and cosignatures, which are given the time and do no I/O.
type VoteCollector struct {
	chain   *chain.Chain
	machine machine.Machine

	mu           sync.Mutex
	attendance   attendance
	polls        polls
	cosignatures cosignatures
	// posted is closed by the next ballot.
	posted chan struct{}
	// replied holds for each open ballot a channel that wakes its Poll.
	replied map[int64]chan struct{}
}

// NewVoteCollector returns the collector for a chain that was just opened.
func NewVoteCollector(followed *chain.Chain, m machine.Machine) *VoteCollector {
	return &VoteCollector{
		chain: followed, machine: m,
		attendance: attendance{}, polls: newPolls(followed.ID, followed.Epoch()), cosignatures: newCosignatures(),
		posted: make(chan struct{}), replied: map[int64]chan struct{}{},
	}
}

// Poll puts calls that ran on tip to the vote, and returns as soon as no verdict can change. A
// verdict is nil, a *Dissent, a *Missing or ErrUndecided.
func (c *VoteCollector) Poll(
	ctx context.Context, tip chain.Tip, ledgerTime time.Time, calls []Call, timeout time.Duration,
) ([]ledger.Vote, []error) {
	p := newPoll(tip.Head.Num, tip.Validators, ledgerTime, calls, c.machine.Now().Add(timeout))
	replied := make(chan struct{}, 1)
	c.mu.Lock()
	defer c.mu.Unlock()
	for {
		now := c.machine.Now()
		verdicts, decided := p.decide(c.attendance.presence(c.chain.Tip().Validators, now), now)
		if decided || ctx.Err() != nil {
			c.polls.close(p)
			delete(c.replied, p.ballot.Num)
			return p.votes, verdicts
		}
		if !p.isPosted() {
			c.polls.post(p)
			c.replied[p.ballot.Num] = replied
			close(c.posted)
			c.posted = make(chan struct{})
		}
		c.mu.Unlock()
		c.machine.Wait(min(recountInterval, p.deadline.Sub(now)), replied, ctx.Done())
		c.mu.Lock()
	}
}

// Ballots returns the open ballots after a number, encoded, waiting a little if there is none.
func (c *VoteCollector) Ballots(
	ctx context.Context, validator string, knows ledger.Rules, after int64,
) ([]jsonx.Raw, error) {
	if _, err := find(c.chain.Tip().Validators, validator); err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	askedAt := c.machine.Now()
	c.attendance.noteAsked(validator, knows, askedAt)
	for {
		ballots, left := c.polls.after(validator, after), AskTimeout-c.machine.Now().Sub(askedAt)
		if len(ballots) > 0 || left <= 0 || ctx.Err() != nil {
			return ballots, nil
		}
		posted := c.posted
		c.mu.Unlock()
		c.machine.Wait(left, posted, ctx.Done())
		c.mu.Lock()
	}
}

// Cast counts a validator's reply. One that comes too late is ignored.
func (c *VoteCollector) Cast(validator string, ballot int64, reply *Reply) error {
	if _, err := find(c.chain.Tip().Validators, validator); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.polls.cast(validator, ballot, reply); err != nil {
		return err
	}
	select {
	case c.replied[ballot] <- struct{}{}:
	default: // the poll has been woken already, or is over
	}
	return nil
}

// Cosign takes a validator's lines, and makes the newest block that has enough of them irreversible.
func (c *VoteCollector) Cosign(ctx context.Context, validator string, lines []Cosignature) error {
	tip := c.chain.Tip()
	if err := checkLines(tip, validator, lines); err != nil {
		return err
	}
	c.mu.Lock()
	candidates := c.cosignatures.add(tip, validator, lines)
	c.mu.Unlock()
	for _, candidate := range candidates {
		header, err := c.chain.Header(ctx, candidate)
		if err != nil {
			return err
		}
		c.mu.Lock()
		sent := c.cosignatures.linesFor(candidate)
		c.mu.Unlock()
		if note, enough := assemble(header, tip.Validators, sent); enough {
			return c.chain.Finalize(ctx, chain.Cosigned{BlockNum: candidate, Checkpoint: note})
		}
	}
	return nil
}

// Present returns who is there now.
func (c *VoteCollector) Present() Presence {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.attendance.presence(c.chain.Tip().Validators, c.machine.Now())
}

// KnowRules reports whether enough validators are there, and know the rules, to vote and to make
// blocks irreversible without the others.
func (c *VoteCollector) KnowRules(rules ledger.Rules) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.attendance.knowRules(c.chain.Tip().Validators, rules, c.machine.Now())
}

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
func (c *VoteCollector) Statuses() []Status {
	c.mu.Lock()
	defer c.mu.Unlock()
	list, now := []Status{}, c.machine.Now()
	for _, validator := range c.chain.Tip().Validators {
		last := c.attendance[validator.Name]
		list = append(list, Status{
			Validator: validator, Present: last.isRecent(now), SeenAt: last.at.UTC(),
			Cosigned: c.cosignatures.newest[validator.Name], Rules: last.rules,
		})
	}
	return list
}
