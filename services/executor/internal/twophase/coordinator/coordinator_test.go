package coordinator

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/internal/platform/auth"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/internal/testkit/pgtest"
)

type interference = func(Step, http.ResponseWriter, *http.Request) bool

var alice = auth.Identity{Account: "alice"}

func codeOf(err error) string {
	if p, ok := errors.AsType[*problem.Problem](err); ok {
		return p.Code
	}
	return fmt.Sprint(err)
}

// first makes a participant answer the first few messages of one step in a way of the test's.
func first(count int32, step Step, answer http.HandlerFunc) interference {
	var seen atomic.Int32
	return func(got Step, w http.ResponseWriter, r *http.Request) bool {
		if got != step || seen.Add(1) > count {
			return false
		}
		answer(w, r)
		return true
	}
}

func says(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", "/2pc/prepare")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// pausesAt keeps the first message of a step waiting until resume is closed or its sender has gone.
func pausesAt(step Step) (pause interference, reached, resume chan struct{}) {
	reached, resume = make(chan struct{}), make(chan struct{})
	var seen atomic.Bool
	return func(got Step, _ http.ResponseWriter, r *http.Request) bool {
		if got == step && !seen.Swap(true) {
			close(reached)
			select {
			case <-resume:
			case <-r.Context().Done():
			}
		}
		return false
	}, reached, resume
}

func TestParticipantsHearTheDocumentedMessages(t *testing.T) {
	t.Parallel()
	r := newRig(t, "", nil)
	c, _ := r.run()
	id := r.create(c, bothLegs)
	if err := r.expect(c, id, Committed, StateCommitted, StateCommitted).Failure(); err != nil {
		t.Error(err)
	}
	want := []string{`prepare {"global_id":"` + id + `","on_behalf_of":"alice","changes":{"n":9007199254740993}}`,
		`commit {"global_id":"` + id + `"}`}
	if !slices.Equal(r.east.heard, want) {
		t.Errorf("east heard %q", r.east.heard)
	}
}

func TestAnythingButAYesIsANo(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	for name, c := range map[string]struct {
		answer        http.HandlerFunc
		vote          Vote
		code, timeout string
	}{
		"refused":     {says(409, `{"code":"sold_out"}`), No, "sold_out", "1m"},
		"pending":     {says(202, `{}`), Silent, "pending", "1m"},
		"aborted":     {says(424, `{"code":"timeout"}`), Silent, "timeout", "1m"},
		"broken":      {says(500, "oops"), Silent, "unexpected_response", "1m"},
		"redirected":  {says(307, ""), Silent, "unexpected_response", "1m"},
		"other state": {says(200, `{"state":"rolled_back"}`), Silent, "unexpected_response", "1m"},
		"cut off": {func(http.ResponseWriter, *http.Request) {
			panic(http.ErrAbortHandler)
		}, Silent, "unreachable", "1m"},
		"too slow": {func(_ http.ResponseWriter, r *http.Request) {
			<-r.Context().Done()
		}, Silent, "timeout", "200ms"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, url, first(1, Prepare, c.answer))
			coordinator, _ := r.run()
			got := r.expect(coordinator, r.create(coordinator, bothLegs+`,"timeout":"`+c.timeout+`"`), RolledBack,
				StateRolledBack, StateRolledBack)
			if west := got.Legs[1]; west.Vote != c.vote || west.Reason.Code != c.code ||
				codeOf(got.Failure()) != "rolled_back" {
				t.Errorf("west voted %s, %v; the caller sees %v", west.Vote, west.Reason, got.Failure())
			}
		})
	}
}

func TestTheDecisionIsSentUntilItIsConfirmed(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	for _, answer := range []http.HandlerFunc{
		says(503, ""), says(202, ""), says(403, `{"code":"key_revoked"}`), says(200, `{"state":"prepared"}`),
	} {
		r := newRig(t, url, first(2, Commit, answer))
		c, stop := r.run()
		got := r.expect(c, r.create(c, bothLegs), Committed, StateCommitted, StateCommitted)
		if got.Legs[0].Attempts != 1 || got.Legs[1].Attempts != 3 || got.Legs[1].Error != nil {
			t.Errorf("legs = %+v", got.Legs)
		}
		stop()
	}
}

func TestAParticipantThatGaveUpMakesAMixedOutcome(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	for code, outcome := range map[string]State{
		"lock_forced": StateForced, "lock_expired": StateExpired, "already_rolled_back": StateRolledBack,
		"not_prepared": StateLost,
	} {
		r := newRig(t, url, first(1, Commit, says(409, `{"code":"`+code+`"}`)))
		c, stop := r.run()
		got := r.expect(c, r.create(c, bothLegs), Mixed, StateCommitted, StatePrepared)
		if err := got.Failure(); got.Legs[1].Outcome != outcome || codeOf(err) != "mixed_outcome" ||
			!strings.Contains(err.Error(), "west is "+string(outcome)) {
			t.Errorf("%s: %+v, %v", code, got.Legs[1], err)
		}
		stop()
	}
}

func TestWhoeverRefusesEverythingCannotKeepARollbackOpen(t *testing.T) {
	t.Parallel()
	r := newRig(t, "", func(_ Step, w http.ResponseWriter, _ *http.Request) bool {
		refuse(w, http.StatusUnauthorized, "unauthenticated")
		return true
	})
	c, _ := r.run()
	r.expect(c, r.create(c, bothLegs), RolledBack, StateRolledBack, "")
}

func TestASuccessorRollsBackTheUndecidedAndCompletesTheDecided(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	for step, want := range map[Step]State{Prepare: StateRolledBack, Commit: StateCommitted} {
		pause, reached, _ := pausesAt(step)
		r := newRig(t, url, pause)
		c, stop := r.run()
		id := r.create(c, bothLegs+`,"timeout":"1m"`)
		<-reached
		stop()
		c, stop = r.run()
		r.expect(c, id, Status(want), want, want)
		stop()
	}
}

func TestACoordinatorThatWasReplacedCannotChangeTheDecision(t *testing.T) {
	t.Parallel()
	reached, resume := make(chan struct{}), make(chan struct{})
	r := newRig(t, "", first(1, Prepare, func(http.ResponseWriter, *http.Request) { close(reached); <-resume }))
	old, stopOld := r.run()
	stopOld()
	id := r.create(old, bothLegs+`,"timeout":"1m"`)
	var frozen sync.WaitGroup
	frozen.Go(func() {
		if err := old.round(t.Context(), id); err != nil {
			t.Error(err)
		}
	})
	<-reached
	successor, _ := r.run()
	r.expect(successor, id, RolledBack, StateRolledBack, StateRolledBack)
	close(resume) // west's yes arrives at last
	frozen.Wait()
	r.expect(successor, id, RolledBack, StateRolledBack, StateRolledBack)
	if heard := strings.Join(slices.Concat(r.east.heard, r.west.heard), "\n"); strings.Contains(heard, "commit") {
		t.Errorf("participants heard:\n%s", heard)
	}
}

func TestARollbackOnRequestHoldsOnlyBeforeTheDecision(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	for step, want := range map[Step]struct {
		code  string
		state State
	}{Prepare: {"<nil>", StateRolledBack}, Commit: {"already_committed", StateCommitted}} {
		pause, reached, resume := pausesAt(step)
		r := newRig(t, url, pause)
		c, stop := r.run()
		id := r.create(c, bothLegs+`,"timeout":"1m"`)
		<-reached
		if err := r.write(func(tx pgx.Tx) error {
			return c.RollBack(t.Context(), tx, alice, id)
		}); codeOf(err) != want.code {
			t.Errorf("during %s: %v", step, err)
		}
		close(resume)
		r.expect(c, id, Status(want.state), want.state, want.state)
		stop()
	}
}

func TestAProposalWaitsForItsRequesterThroughARestart(t *testing.T) {
	t.Parallel()
	r := newRig(t, "", nil)
	c, stop := r.run()
	id := r.create(c, bothLegs+`,"propose":true`)
	stop()
	c, _ = r.run()
	r.expect(c, r.create(c, bothLegs), Committed, StateCommitted, StateCommitted)
	start := func(caller auth.Identity) error {
		return r.write(func(tx pgx.Tx) error { return c.Start(t.Context(), tx, caller, id) })
	}
	if err := start(auth.Identity{Account: "bob"}); codeOf(err) != "not_requester" {
		t.Error(err)
	}
	r.expect(c, id, Proposed, "", "")
	for range 2 {
		if err := start(alice); err != nil {
			t.Fatal(err)
		}
		r.expect(c, id, Committed, StateCommitted, StateCommitted)
	}

	page, err := c.List(t.Context(), Filter{Status: Committed, Requester: "alice", Limit: 1})
	if err != nil || page.Next == nil || page.Items[0].ID == id {
		t.Fatal(page, err)
	}
	page, err = c.List(t.Context(), Filter{Cursor: *page.Next, Limit: 1})
	if err != nil || page.Next != nil || page.Items[0].ID != id {
		t.Fatal(page, err)
	}
}

func TestBadRequestsAreRefusedWithTheirCause(t *testing.T) {
	t.Parallel()
	r := newRig(t, "", nil)
	c, _ := r.run()
	for members, want := range map[string]string{
		``:                          "1 to 32",
		bothLegs:                    "participant_not_allowed",
		bothLegs + `,"timeout":"5"`: "timeout must be",
		`"participants":[{"name":"north",` +
			`"changes":1}]`: "has set up: local, east",
		`"participants":[{"name":"east"}]`:                           "no changes",
		`"participants":[{"name":"east","changes":1,"lease":"-1s"}]`: "lease",
		`"participants":[{"name":"east","changes":1,` +
			`"contract":"token"}]`: "not a ledger",
		`"participants":[{"name":"local","changes":1,` +
			`"contract":"sys.accounts"}]`: "sys.locks, token",
		`"participants":[{"name":"local","changes":1},{"name":"local","changes":2,"contract":"sys.locks"}]`: "twice",
	} {
		if _, err := r.try(c, "bob", members); problem.StatusOf(err)/100 != 4 || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", members, err, want)
		}
	}
}

func TestAnAccountHasOnlySoManyUnfinishedCoordinations(t *testing.T) {
	t.Parallel()
	r := newRig(t, "", nil)
	c, _ := r.run()
	_, err := r.pool.Exec(t.Context(),
		`INSERT INTO coordinations (id, format, requester, plan, status, progress, term, created_at)
		SELECT n, 1, 'alice', '{}', 'proposed', '[]', '', now() FROM generate_series(2, $1) n`, MaxOpen)
	if err != nil {
		t.Fatal(err)
	}
	r.create(c, bothLegs+`,"propose":true`)
	if _, err := r.try(c, "alice", bothLegs); codeOf(err) != "too_many_coordinations" {
		t.Error(err)
	}
}

func TestTheParticipantsFile(t *testing.T) {
	t.Parallel()
	for entries, want := range map[string]string{
		`{"name":"East","kind":"http","url":"http://a"}`:                  "lower-case",
		`{"name":"a","url":"http://a"}`:                                   "kind must be",
		`{"name":"a","kind":"http","url":"a:80"}`:                         "url must",
		`{"name":"a","kind":"http","url":"http://u:secret@a"}`:            "no password",
		`{"name":"a","kind":"ledger","url":"http://a","key":"secret"}`:    "API key",
		`{"name":"local","kind":"http","url":"http://a"}`:                 "this ledger",
		`{"name":"a","kind":"http","token":"secret"}`:                     "unknown member",
		`{"name":"local","kind":"local"},{"name":"local","kind":"local"}`: "twice",
		`{"name":"a","kind":"http","url":"http://a","key":"secret"}`:      "needs accounts",
		`{"name":"a","kind":"http","url":"http://a","accounts":["Bob"]}`:  "lower-case",
	} {
		_, err := parseDirectory([]byte(`{"participants":[` + entries + `]}`))
		if text := fmt.Sprint(err); !strings.Contains(text, want) || strings.Contains(text, "secret") {
			t.Errorf("%s: %v", entries, err)
		}
	}

	r := newRig(t, "", nil)
	c, _ := r.run()
	r.configure("\uFEFF{\r\n\"participants\": " +
		"[{\"name\":\"north\",\"kind\":\"ledger\",\"url\":\"http://a\",\"key\":\"ind1_west_00\"}]}\r\n")
	for range 2 {
		if got := fmt.Sprint(c.Participants("bob")); got !=
			"[{local local sys [sys.locks token]} {north ledger west [sys.locks token]}]" {
			t.Error(got)
		}
		r.configure(`{"participants": [`) // an edit that is half done changes nothing
	}
}
