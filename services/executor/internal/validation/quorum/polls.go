package quorum

import (
	"crypto/ed25519"
	"net/http"
	"slices"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
)

// ballotsPerTerm keeps each term's numbers above those of the terms before it.
const ballotsPerTerm = 1 << 36

// polls holds the ballots that are waiting for votes.
type polls struct {
	ledgerID string
	lastNum  int64
	open     []*poll // by rising number
}

func newPolls(ledgerID string, epoch int64) polls {
	return polls{ledgerID: ledgerID, lastNum: epoch * ballotsPerTerm}
}

// poll is one ballot with its replies.
type poll struct {
	*tally
	// set holds the validators as of the ballot's block. Only they may vote.
	set      []ledger.Validator
	deadline time.Time
	// encoded holds each validator's ballot, and nothing for one that has no call. It is nil until it is posted.
	encoded map[string]jsonx.Raw
}

func newPoll(block int64, set []ledger.Validator, ledgerTime time.Time, calls []Call, deadline time.Time) *poll {
	ballot := &Ballot{Version: ledger.FormatVersion, Block: block, Time: ledgerTime, Items: make([]Item, len(calls))}
	for i, call := range calls {
		request := call.Request
		ballot.Items[i] = Item{
			Body: request.Body, Auth: request.Auth, KeyID: request.KeyID, Seed: request.Seed, Private: request.Private,
			Result: call.Attempt.Receipt.ResultDigest(),
		}
	}
	return &poll{tally: newTally(ballot, calls, ledger.NamesOf(set)), set: set, deadline: deadline}
}

func (p *poll) isPosted() bool { return p.encoded != nil }

// decide returns the verdicts so far. They are decided once no validator that is there could change
// one, or the time is up.
func (p *poll) decide(present Presence, now time.Time) (verdicts []error, decided bool) {
	verdicts, open := p.verdicts(present.names)
	return verdicts, !open || !now.Before(p.deadline)
}

// post numbers a ballot and shows it to the validators.
func (ps *polls) post(p *poll) {
	ps.lastNum++
	p.ballot.Num = ps.lastNum
	p.encoded = make(map[string]jsonx.Raw, len(p.set))
	var whole jsonx.Raw
	for _, name := range p.validators {
		own := *p.ballot
		own.Items = make([]Item, 0, len(p.calls))
		for i, call := range p.calls {
			if call.isFor(name) {
				own.Items = append(own.Items, p.ballot.Items[i])
			}
		}
		switch len(own.Items) {
		case 0:
		case len(p.calls):
			if whole == nil {
				whole = jsonx.MustMarshal(p.ballot)
			}
			p.encoded[name] = whole
		default:
			p.encoded[name] = jsonx.MustMarshal(&own)
		}
	}
	ps.open = append(ps.open, p)
}

func (ps *polls) close(p *poll) {
	ps.open = slices.DeleteFunc(ps.open, func(other *poll) bool { return other == p })
}

// after returns a validator's open ballots with a higher number, encoded.
func (ps *polls) after(validator string, num int64) (ballots []jsonx.Raw) {
	for _, p := range ps.open {
		if encoded := p.encoded[validator]; p.ballot.Num > num && encoded != nil {
			ballots = append(ballots, encoded)
		}
	}
	return ballots
}

// cast checks and counts a reply. It ignores one to a ballot that is not open.
func (ps *polls) cast(validator string, ballot int64, reply *Reply) error {
	i := slices.IndexFunc(ps.open, func(p *poll) bool { return p.ballot.Num == ballot })
	if i < 0 {
		return nil
	}
	p := ps.open[i]
	voter, err := find(p.set, validator)
	if err != nil {
		return err
	}
	vote := ledger.Vote{Version: ledger.FormatVersion, Block: p.ballot.Block, Results: reply.Results}
	if !ed25519.Verify(voter.PublicKey, vote.Statement(ps.ledgerID), reply.Signature) {
		return problem.New(http.StatusForbidden, "invalid_signature",
			"the vote is not signed with the key that %s votes with", validator)
	}
	var own *ledger.Receipt
	if !jsonx.IsNull(reply.Differs) {
		own, err = ledger.DecodeReceipt(reply.Differs)
		if err != nil {
			return problem.Invalid("differs: %v", err)
		}
	}
	if err := p.add(validator, reply, own); err != nil {
		return problem.Invalid("%v", err)
	}
	return nil
}

func find(set []ledger.Validator, name string) (ledger.Validator, error) {
	if i := slices.IndexFunc(set, func(v ledger.Validator) bool { return v.Name == name }); i >= 0 {
		return set[i], nil
	}
	return ledger.Validator{}, problem.New(http.StatusForbidden, "missing_role",
		"account %q needs the role %s", name, ledger.RoleValidator)
}
