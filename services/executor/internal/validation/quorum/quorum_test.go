package quorum

import (
	"crypto/ed25519"
	"errors"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/keyfile"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/interpret"
	"github.com/indenture/indenture/services/executor/internal/validation/check/checktest"
)

const ledgerID = "a ledger"

var (
	start    = time.Unix(1_800_000_000, 0)
	deadline = start.Add(10 * time.Second)
	everyone = NewPresence(4, checktest.Validators...)
	set      = func() (set []ledger.Validator) {
		for _, name := range checktest.Validators {
			set = append(set, ledger.Validator{Name: name, PublicKey: keyfile.Public(checktest.Key(name))})
		}
		return set
	}()
)

// voting is one posted ballot, whose calls all need a majority.
type voting struct {
	*poll
	t     *testing.T
	polls polls
}

func newVoting(t *testing.T, count int) *voting {
	calls := make([]Call, count)
	for i := range calls {
		id := ledger.Hash{byte(i + 1)}
		calls[i] = Call{
			Request: &interpret.Request{Transaction: &ledger.Transaction{ID: id}},
			Attempt: &interpret.Attempt{
				Requirement: ledger.Requirement{Majority: true},
				Receipt: ledger.Receipt{
					Rules: ledger.NewestRules, Type: ledger.TypeReceipt, ID: id,
					Status: ledger.StatusExecuted, Time: start,
				},
			},
		}
	}
	v := &voting{poll: newPoll(7, set, start, calls, deadline), t: t, polls: newPolls(ledgerID, 1)}
	v.polls.post(v.poll)
	return v
}

// reply agrees with some of the calls.
func (v *voting) reply(signer string, agreed ...int) *Reply {
	vote := ledger.Vote{Version: ledger.FormatVersion, Block: v.ballot.Block}
	for _, i := range agreed {
		vote.Results = append(vote.Results, v.ballot.Items[i].Result[:]...)
	}
	return &Reply{Results: vote.Results, Signature: ed25519.Sign(checktest.Key(signer), vote.Statement(ledgerID))}
}

func (v *voting) cast(name string, reply *Reply) {
	v.t.Helper()
	if err := v.polls.cast(name, v.ballot.Num, reply); err != nil {
		v.t.Fatal(err)
	}
}

func (v *voting) agree(names ...string) {
	for _, name := range names {
		v.cast(name, v.reply(name, 0))
	}
}

func (v *voting) differ(names ...string) {
	own := v.calls[0].Attempt.Receipt
	own.Result = jsonx.Raw("1")
	for _, name := range names {
		reply := v.reply(name)
		reply.Differs = own.Append(nil)
		v.cast(name, reply)
	}
}

func (v *voting) wantOpen(present Presence) {
	v.t.Helper()
	if verdicts, decided := v.decide(present, start); decided {
		v.t.Fatalf("it is decided as %v", verdicts)
	}
}

func (v *voting) decided(present Presence, now time.Time) []error {
	v.t.Helper()
	verdicts, decided := v.decide(present, now)
	if !decided {
		v.t.Fatal("it is still open")
	}
	return verdicts
}

func is[Verdict error](verdict error) bool {
	_, ok := errors.AsType[Verdict](verdict)
	return ok
}

func TestThreeOfFourVotesAreAQuorum(t *testing.T) {
	v := newVoting(t, 1)
	v.agree("v1", "v2")
	v.wantOpen(everyone)
	v.agree("v4")
	verdict := v.decided(everyone, start)[0]
	if verdict != nil || len(v.votes) != 1 || len(v.votes[0].Signatures) != 3 {
		t.Errorf("the verdict is %v, with votes %v", verdict, v.votes)
	}
}

func TestAValidatorVotesOnce(t *testing.T) {
	v := newVoting(t, 1)
	v.agree("v1", "v2", "v2", "v1")
	v.wantOpen(everyone)
}

func TestANamedValidatorMustBeAmongTheQuorum(t *testing.T) {
	v := newVoting(t, 1)
	v.calls[0].Attempt.Requirement.OneOf = [][]string{{"v4"}}
	v.agree("v1", "v2", "v3")
	v.wantOpen(everyone)
	if verdict := v.decided(NewPresence(4, "v1", "v2", "v3"), start)[0]; !is[*Missing](verdict) {
		t.Errorf("the verdict is %v", verdict)
	}
}

func TestOneDissenterCannotBlockACallAndTwoDo(t *testing.T) {
	v := newVoting(t, 1)
	v.differ("v1")
	v.wantOpen(everyone)
	v.differ("v2")
	if verdict := v.decided(everyone, start)[0]; !is[*Dissent](verdict) {
		t.Errorf("the verdict is %v", verdict)
	}
}

func TestNobodyWaitsForAbsentValidators(t *testing.T) {
	if verdict := newVoting(t, 1).decided(NewPresence(4, "v1", "v2"), start)[0]; !is[*Missing](verdict) {
		t.Errorf("the verdict is %v", verdict)
	}
}

func TestAPollEndsAtItsDeadline(t *testing.T) {
	v := newVoting(t, 1)
	v.agree("v1", "v2")
	if _, decided := v.decide(everyone, deadline.Add(-1)); decided || !is[*Missing](v.decided(everyone, deadline)[0]) {
		t.Error("it did not end just then, for lack of votes")
	}
}

func TestACallThatValidatorsDidNotReachIsUndecided(t *testing.T) {
	v := newVoting(t, 2)
	v.agree("v1", "v2", "v3")
	if verdicts := v.decided(everyone, start); verdicts[0] != nil || !errors.Is(verdicts[1], ErrUndecided) {
		t.Errorf("the verdicts are %v", verdicts)
	}
}

func TestOnlyAValidatorsOwnSignatureOnTheBallotsResultsCounts(t *testing.T) {
	v := newVoting(t, 2)
	for name, c := range map[string]struct {
		voter  string
		reply  *Reply
		status int
	}{
		"another's key":  {"v1", v.reply("v2", 0), http.StatusForbidden},
		"not in the set": {"v5", v.reply("v5", 0), http.StatusForbidden},
		"out of order":   {"v1", v.reply("v1", 1, 0), http.StatusBadRequest},
	} {
		err := v.polls.cast(c.voter, v.ballot.Num, c.reply)
		if problem.StatusOf(err) != c.status || len(v.replied) > 0 {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestAClosedBallotIsNeitherShownNorCounted(t *testing.T) {
	v := newVoting(t, 1)
	if len(v.polls.after("v1", v.ballot.Num-1)) != 1 || len(v.polls.after("v1", v.ballot.Num)) != 0 {
		t.Error("an open ballot is not shown exactly to those who have not seen it")
	}
	v.polls.close(v.poll)
	v.agree("v1")
	if len(v.polls.after("v1", 0)) != 0 || len(v.replied) != 0 {
		t.Error("it is still open")
	}
}

func TestBallotNumbersRiseAcrossTerms(t *testing.T) {
	v, later := newVoting(t, 1), newPolls(ledgerID, 2)
	later.post(newPoll(7, set, start, v.calls, deadline))
	if len(later.after("v1", v.ballot.Num)) != 1 {
		t.Error("a validator that saw the old term's ballot misses the new term's")
	}
}

func TestAValidatorIsPresentForThreeSecondsAfterItAsks(t *testing.T) {
	seen := attendance{}
	seen.noteAsked("v2", ledger.NewestRules, start)
	seen.noteAsked("stranger", ledger.NewestRules, start)
	before, after := seen.presence(set, start.Add(3*time.Second-1)), seen.presence(set, start.Add(3*time.Second))
	if !slices.Equal(before.names, []string{"v2"}) || len(after.names) != 0 {
		t.Errorf("%v were there, then %v", before.names, after.names)
	}
}

func TestNewRulesNeedEnoughValidatorsThatAreThereAndKnowThem(t *testing.T) {
	seen := attendance{}
	seen.noteAsked("v1", ledger.NewestRules, start)
	seen.noteAsked("v2", ledger.NewestRules, start)
	seen.noteAsked("v3", ledger.FirstRules, start)
	seen.noteAsked("v4", ledger.NewestRules, start.Add(-time.Minute))
	tooFew := seen.knowRules(set, ledger.NewestRules, start)
	seen.noteAsked("v3", ledger.NewestRules, start)
	if enough := seen.knowRules(set, ledger.NewestRules, start); tooFew || !enough {
		t.Errorf("two gave %t, and three %t", tooFew, enough)
	}
}

func TestFinalityNeedsGoodCosignaturesOfOneBlock(t *testing.T) {
	blocks := checktest.Governed(t).Blocks
	head, kept := blocks[len(blocks)-1], newCosignatures()
	tip := chain.Tip{Head: head, Validators: set}
	send := func(name string, signed *ledger.Block, num int64) (enough bool) {
		cosigner, _ := ledger.NewCosigner(name, checktest.Key(name))
		line, _ := cosigner.Cosign(signed.Header.Checkpoint())
		lines := []Cosignature{{BlockNum: num, Line: line}}
		if err := checkLines(tip, name, lines); err != nil {
			t.Fatal(err)
		}
		for _, candidate := range kept.add(tip, name, lines) {
			_, enough = assemble(blocks[candidate-1], set, kept.linesFor(candidate))
		}
		return enough
	}
	if send("v1", head, head.Num) || send("v2", head, head.Num) || send("v2", head, head.Num) {
		t.Error("two validators were enough")
	}
	if send("v3", blocks[0], 1) || send("v3", blocks[0], head.Num) {
		t.Error("a line for another block counted")
	}
	if !send("v4", head, head.Num) {
		t.Error("three good lines were not enough")
	}
}

func TestASetCannotCosignBlocksFromBeforeItWasMade(t *testing.T) {
	tip, kept := chain.Tip{Validators: set[:1], ValidatorsSince: 5}, newCosignatures()
	got := kept.add(tip, "v1", []Cosignature{{BlockNum: 4}, {BlockNum: 5}, {BlockNum: 6}})
	if !slices.Equal(got, []int64{6, 5}) {
		t.Errorf("the candidates are %v", got)
	}
}
