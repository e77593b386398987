package quorum

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/interpret"
	"github.com/indenture/indenture/services/executor/internal/validation/check"
)

// Call is an attempt that has its receipt.
type Call struct {
	Request *interpret.Request
	Attempt *interpret.Attempt
}

// isFor reports whether a validator is shown a call. The panels of a sealed one are known only if it needs votes.
func (c Call) isFor(validator string) bool {
	needs := &c.Attempt.Requirement
	return needs.Admits(validator) && (needs.NeedsVotes() || !c.Attempt.Receipt.IsSealed())
}

// Dissent is the verdict on a call with which so many disagree that it can have no quorum.
type Dissent struct {
	Validator  string
	Difference *check.Difference
}

func (d *Dissent) Error() string {
	return d.Difference.Between("on the executor", "on validator "+d.Validator)
}

// Missing is the verdict on a call for which too few validators are there.
type Missing struct {
	Needs   ledger.Requirement
	SetSize int
	Present []string
	// Lacked is a contract of whose sealed values a validator has said that it lacks some.
	Lacked string
}

func (m *Missing) Error() string {
	text := fmt.Sprintf("it needs %s, and can have those of %v", m.Needs.Describe(m.SetSize),
		slices.Sorted(slices.Values(m.Present)))
	if m.Lacked != "" {
		text += fmt.Sprintf("; others lack sealed values of %s, which they fetch once its owner has named them with "+
			"--sealed-validators", m.Lacked)
	}
	return text
}

// ErrUndecided is the verdict on a call that may yet get its votes in a smaller batch.
var ErrUndecided = errors.New("the validators did not all come to this call")

// tally counts the replies to one ballot. It does no I/O.
type tally struct {
	ballot     *Ballot
	calls      []Call
	validators []string
	replied    []string
	agreeing   [][]string   // for each call
	dissents   [][]*Dissent // for each call
	votes      []ledger.Vote
	lacked     string
}

func newTally(ballot *Ballot, calls []Call, validators []string) *tally {
	t := &tally{
		ballot: ballot, calls: calls, validators: validators,
		agreeing: make([][]string, len(calls)), dissents: make([][]*Dissent, len(calls)),
	}
	for _, name := range validators {
		if !slices.ContainsFunc(calls, func(call Call) bool { return call.isFor(name) }) {
			t.replied = append(t.replied, name) // it is not asked
		}
	}
	return t
}

// add counts a reply whose signature is good. Own is the receipt in its Differs, or nil.
func (t *tally) add(name string, reply *Reply, own *ledger.Receipt) error {
	if slices.Contains(t.replied, name) {
		return nil
	}
	var agreed []int
	rest := reply.Results
	for i := range t.ballot.Items {
		if after, found := bytes.CutPrefix(rest, t.ballot.Items[i].Result[:]); found {
			agreed, rest = append(agreed, i), after
		}
	}
	if len(rest) > 0 {
		return errors.New("results must be some of the ballot's, in its order")
	}
	t.replied = append(t.replied, name)
	for _, i := range agreed {
		t.agreeing[i] = append(t.agreeing[i], name)
	}
	disputed := slices.IndexFunc(t.calls, func(call Call) bool { return own != nil && call.Request.ID == own.ID })
	if ledger.CheckName(reply.Lacks) == nil {
		t.lacked = reply.Lacks
	}
	// A validator that was not shown an earlier call has not seen its writes.
	sawAll := !slices.ContainsFunc(t.calls[:disputed+1], func(call Call) bool { return !call.isFor(name) })
	if disputed >= 0 && sawAll && !slices.Contains(agreed, disputed) {
		if difference := check.Differ(&t.calls[disputed].Attempt.Receipt, own); difference != nil {
			t.dissents[disputed] = append(t.dissents[disputed], &Dissent{name, difference})
		}
	}
	if len(agreed) > 0 {
		same := slices.IndexFunc(t.votes, func(v ledger.Vote) bool { return bytes.Equal(v.Results, reply.Results) })
		if same < 0 {
			same = len(t.votes)
			t.votes = append(t.votes, ledger.Vote{
				Version: ledger.FormatVersion, Block: t.ballot.Block, Results: reply.Results,
				Signatures: map[string][]byte{},
			})
		}
		t.votes[same].Signatures[name] = reply.Signature
	}
	return nil
}

// verdicts returns nil for each call that has its quorum. Open says that one of the awaited
// validators could still change a verdict.
func (t *tally) verdicts(present []string) (verdicts []error, open bool) {
	awaited := slices.DeleteFunc(slices.Clone(t.validators), func(name string) bool {
		return slices.Contains(t.replied, name) || !slices.Contains(present, name)
	})
	verdicts = make([]error, len(t.calls))
	for i, call := range t.calls {
		needs, size := &call.Attempt.Requirement, len(t.validators)
		if needs.Met(t.agreeing[i], size) {
			continue
		}
		possible := slices.Concat(t.agreeing[i], awaited)
		switch {
		case len(t.dissents[i]) > 0 && !needs.Met(t.withoutDissenters(i), size):
			verdicts[i] = t.dissents[i][0]
			continue
		case len(t.calls) > 1 && needs.Met(slices.Concat(t.replied, awaited), size):
			verdicts[i] = ErrUndecided
		default:
			verdicts[i] = &Missing{Needs: *needs, SetSize: size, Present: possible, Lacked: t.lacked}
		}
		open = open || len(awaited) > 0 && (len(t.dissents[i]) > 0 || needs.Met(possible, size))
	}
	return verdicts, open
}

func (t *tally) withoutDissenters(call int) []string {
	return slices.DeleteFunc(slices.Clone(t.validators), func(name string) bool {
		return slices.ContainsFunc(t.dissents[call], func(dissent *Dissent) bool { return dissent.Validator == name })
	})
}
