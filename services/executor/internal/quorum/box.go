package quorum

import (
	"context"
	"crypto/ed25519"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/indenture/indenture/internal/jsonx"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/problem"
	"github.com/indenture/indenture/services/executor/internal/chain"
)

const (
	// AskTimeout is the longest that a validator's request for ballots is held.
	AskTimeout = time.Second
	// absentAfter is how long a validator may go without asking before nobody waits for it.
	absentAfter = 3 * AskTimeout
)

// Box serves one term. It is safe for concurrent use.
type Box struct {
	chain *chain.Chain

	mu       sync.Mutex
	last     int64 // the newest ballot's number
	polls    []*poll
	posted   chan struct{} // closed by the next ballot
	members  map[string]*member
	cosigned map[int64]map[string]string // lines, by block and validator
}

// member is what is known of one validator.
type member struct {
	askedAt  time.Time
	cosigned int64
	rules    ledger.Rules // the newest that it knows
}

type poll struct {
	*tally
	set     []ledger.Validator
	encoded jsonx.Raw
	counted chan struct{}
}

// NewBox returns the box of a chain.
func NewBox(followed *chain.Chain) *Box {
	const ballotsPerTerm = 1 << 36
	return &Box{
		chain: followed, last: followed.Writer.Epoch() * ballotsPerTerm, posted: make(chan struct{}),
		members: map[string]*member{}, cosigned: map[int64]map[string]string{},
	}
}

// Poll puts a run that took place on tip to the vote, and returns as soon as no verdict can change.
// A verdict is nil, a *Dissent, a *Missing or ErrUndecided.
func (b *Box) Poll(ctx context.Context, tip chain.Tip, at time.Time, calls []Call, timeout time.Duration) ([]ledger.Vote, []error) {
	ballot := &Ballot{Version: ledger.FormatVersion, Block: tip.Head.Num, Time: at, Items: make([]Item, len(calls))}
	for i, call := range calls {
		request := call.Request
		ballot.Items[i] = Item{Body: request.Body, Auth: request.Auth, KeyID: request.KeyID, Seed: request.Seed, Result: call.Attempt.Receipt.ResultDigest()}
	}
	p := &poll{tally: newTally(ballot, calls, names(tip.Validators)), set: tip.Validators, counted: make(chan struct{}, 1)}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	ticker := time.NewTicker(AskTimeout / 4)
	defer ticker.Stop()

	b.mu.Lock()
	defer b.mu.Unlock()
	for {
		verdicts, open := p.verdicts(b.present())
		if !open || ctx.Err() != nil {
			b.polls = slices.DeleteFunc(b.polls, func(other *poll) bool { return other == p })
			return p.votes, verdicts
		}
		if p.encoded == nil {
			b.post(p)
		}
		b.mu.Unlock()
		select {
		case <-p.counted:
		case <-ticker.C:
		case <-ctx.Done():
		}
		b.mu.Lock()
	}
}

func (b *Box) post(p *poll) {
	b.last++
	p.ballot.Num = b.last
	p.encoded, b.polls = jsonx.MustMarshal(p.ballot), append(b.polls, p)
	close(b.posted)
	b.posted = make(chan struct{})
}

// Ballots returns the open ballots after a number, encoded, waiting a little if there is none.
func (b *Box) Ballots(ctx context.Context, validator string, knows ledger.Rules, after int64) (ballots []jsonx.Raw, err error) {
	if _, err := find(b.chain.Tip().Validators, validator); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, AskTimeout)
	defer cancel()
	b.mu.Lock()
	defer b.mu.Unlock()
	asker := b.member(validator)
	asker.askedAt, asker.rules = time.Now(), knows
	for len(b.polls) == 0 || b.polls[len(b.polls)-1].ballot.Num <= after {
		posted := b.posted
		b.mu.Unlock()
		select {
		case <-posted:
		case <-ctx.Done():
		}
		if b.mu.Lock(); ctx.Err() != nil {
			break
		}
	}
	for _, p := range b.polls {
		if p.ballot.Num > after {
			ballots = append(ballots, p.encoded)
		}
	}
	return ballots, nil
}

// Cast counts a validator's reply. One that comes too late is ignored.
func (b *Box) Cast(validator string, ballot int64, reply *Reply) error {
	if _, err := find(b.chain.Tip().Validators, validator); err != nil {
		return err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	i := slices.IndexFunc(b.polls, func(p *poll) bool { return p.ballot.Num == ballot })
	if i < 0 {
		return nil
	}
	p := b.polls[i]
	voter, err := find(p.set, validator)
	if err != nil {
		return err
	}
	vote := ledger.Vote{Version: ledger.FormatVersion, Block: p.ballot.Block, Results: reply.Results}
	if !ed25519.Verify(voter.PublicKey, vote.Statement(b.chain.ID), reply.Signature) {
		return problem.New(http.StatusForbidden, "invalid_signature", "the vote is not signed with the key that %s votes with", validator)
	}
	var own *ledger.Receipt
	if !jsonx.IsNull(reply.Differs) {
		if own, err = ledger.DecodeReceipt(reply.Differs); err != nil {
			return problem.Invalid("differs: %v", err)
		}
	}
	if err := p.add(validator, reply, own); err != nil {
		return problem.Invalid("%v", err)
	}
	select {
	case p.counted <- struct{}{}:
	default:
	}
	return nil
}

func find(set []ledger.Validator, name string) (ledger.Validator, error) {
	if i := slices.IndexFunc(set, func(v ledger.Validator) bool { return v.Name == name }); i >= 0 {
		return set[i], nil
	}
	return ledger.Validator{}, problem.New(http.StatusForbidden, "missing_role", "account %q needs the role %s", name, ledger.RoleValidator)
}

func names(set []ledger.Validator) []string {
	names := make([]string, len(set))
	for i, validator := range set {
		names[i] = validator.Name
	}
	return names
}
