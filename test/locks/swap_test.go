package locks

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/indenture/indenture/internal/testkit/stacktest"
)

var swaps atomic.Int64

// swap is a proposal by which alice pays bob 1 USD on west, bob pays alice 1 EUR on east, and both
// ledgers note that under a key.
type swap struct {
	id, key    string
	alice, bob *stacktest.Client // each on the ledger where they pay
}

// eastLegs is how many messages of each step a swap sends to east.
const eastLegs = 2

func (p *pair) propose(t *testing.T) *swap {
	s := &swap{key: fmt.Sprint("swap-", swaps.Add(1)), alice: p.atWest(t, "alice"), bob: p.atEast(t, "bob")}
	noted := []object{{"key": s.key, "value": "done"}}
	s.id = s.alice.Post("/v1/coordinations", object{"propose": true, "timeout": "60s", "participants": []object{
		{"name": "local", "changes": noted},
		{"name": "east", "changes": noted},
		{"name": "local", "contract": "token",
			"changes": []object{{"from": "alice", "to": "bob", "amount": "1", "symbol": "USD"}}},
		{"name": "east", "contract": "token",
			"changes": []object{{"from": "bob", "to": "alice", "amount": "1", "symbol": "EUR"}}},
	}}).Want(http.StatusCreated).Field("id")
	return s
}

func (s *swap) aliceHolds() *swap {
	s.alice.Call("token", "hold", object{
		"global_id": s.id, "coordinator": "sys", "to": "bob", "amount": "1", "symbol": "USD",
	}).Want(200)
	return s
}

func (s *swap) bobHolds() *swap {
	s.bob.Call("token", "hold", object{
		"global_id": s.id, "coordinator": "west", "to": "alice", "amount": "1", "symbol": "EUR",
	}).Want(200)
	return s
}

func (s *swap) bobReleases() *stacktest.Response {
	return s.bob.Call("token", "release",
		object{"global_id": s.id, "coordinator": "west", "to": "alice", "symbol": "EUR"})
}

func (s *swap) start(wait string) *stacktest.Response {
	return s.alice.Post("/v1/coordinations/"+s.id+"/start?wait="+wait, nil)
}

// end returns the final status, once it has checked that both ledgers' keys bear it out.
func (s *swap) end(t *testing.T) (status string) {
	t.Helper()
	stacktest.Eventually(t, s.key+" is finished", func() bool {
		found := s.alice.Get("/v1/coordinations/" + s.id + "?wait=5s").Want(200)
		status = found.Field("status")
		return found.Field("finished_at") != ""
	})
	want := map[string]string{"committed": "UNLOCKED done null", "rolled_back": "absent"}[status]
	equal(t, s.key+" on west, "+status, show(s.alice, s.key), want)
	equal(t, s.key+" on east, "+status, show(s.bob, s.key), want)
	return status
}

// books are alice's and bob's USD on west, then their EUR on east.
type books [4]float64

func (p *pair) books(t *testing.T) (b books) {
	west, east := p.atWest(t, "admin"), p.atEast(t, "admin")
	for i, name := range []string{"alice", "bob"} {
		b[i], _ = strconv.ParseFloat(west.State("token", "balance:USD:"+name), 64)
		b[i+2], _ = strconv.ParseFloat(east.State("token", "balance:EUR:"+name), 64)
	}
	return b
}

// settled checks that so many swaps were paid since before, and that no lock or hold is left.
func (p *pair) settled(t *testing.T, before books, paid float64) {
	t.Helper()
	equal(t, "the books", p.books(t), books{before[0] - paid, before[1] + paid, before[2] + paid, before[3] - paid})
	for _, client := range []*stacktest.Client{p.atWest(t, "admin"), p.atEast(t, "admin")} {
		equal(t, "locks held", client.Get("/v1/locks?older_than=0s").Field("items"), "[]")
		equal(t, "holds", client.Get("/v1/state/token?prefix=hold:").Field("items"), "[]")
	}
}

func testSwap(t *testing.T, p *pair) {
	before := p.books(t)
	s := p.propose(t).aliceHolds().bobHolds()
	refused(t, p.atWest(t, "bob").Post("/v1/coordinations/"+s.id+"/start", nil), 403, "not_requester")
	equal(t, "status", s.start("60s").Want(200).Field("status"), "committed")
	s.start("60s").Want(200)
	refused(t, s.alice.Post("/v1/coordinations/"+s.id+"/rollback", nil), 409, "already_committed")
	equal(t, "status", s.end(t), "committed")
	equal(t, "the newest committed",
		s.alice.Get("/v1/coordinations?status=committed&requester=alice").Field("items.0.id"), s.id)

	s = p.propose(t).aliceHolds().bobHolds()
	equal(t, "status", s.alice.Post("/v1/coordinations/"+s.id+"/rollback?wait=60s", nil).Want(200).Field("status"),
		"rolled_back")
	refused(t, s.start("60s"), 409, "rolled_back")
	p.settled(t, before, 1)
}

func testUnauthorisedLeg(t *testing.T, p *pair) {
	before := p.books(t)
	s := p.propose(t).aliceHolds()
	answer := s.start("60s")
	refused(t, answer, 409, "rolled_back")
	equal(t, "east's reason", answer.Field("coordination.participants.3.reason.code"), "leg_not_authorised")
	equal(t, "status", s.end(t), "rolled_back")
	p.settled(t, before, 0)
}

func testBackingOut(t *testing.T, p *pair) {
	before := p.books(t)
	early := p.propose(t).aliceHolds().bobHolds()
	early.bobReleases().Want(200)
	refused(t, early.start("60s"), 409, "rolled_back")

	late := p.propose(t).aliceHolds().bobHolds()
	held := p.wire.tap(t, late.id, moment{"commit_prepared", false})
	equal(t, "Location", late.start("0s").Want(202).Header.Get("Location"), "/v1/coordinations/"+late.id)
	held.await(t, eastLegs)
	refused(t, late.bobReleases(), 422, "hold_is_prepared")
	// A global id belongs to its sender, so bob's own rollback touches nothing of the coordinator's.
	changes := []object{{"from": "bob", "to": "alice", "amount": "1", "symbol": "EUR"}}
	late.bob.Call("token", "rollback_prepared", object{"global_id": late.id, "changes": changes}).Want(200)
	held.open(false)
	equal(t, "status", late.end(t), "committed")
	p.settled(t, before, 1)
}

func testMixedOutcome(t *testing.T, p *pair) {
	alice, eastAdmin := p.atWest(t, "alice"), p.atEast(t, "admin")
	for outcome, lease := range map[string]string{"forced": "", "expired": "300ms"} {
		changes := []object{{"key": outcome, "value": "v"}}
		id := alice.Post("/v1/coordinations", object{"propose": true, "timeout": "60s", "participants": []object{
			{"name": "local", "changes": changes}, {"name": "east", "changes": changes, "lease": lease},
		}}).Want(201).Field("id")
		held := p.wire.tap(t, id, moment{"commit_prepared", false})
		alice.Post("/v1/coordinations/"+id+"/start?wait=0s", nil).Want(202)
		held.await(t, 1)
		if lease == "" {
			operate(eastAdmin, outcome, "force", nil).Want(200)
		}
		stacktest.Eventually(t, "the lock is "+outcome, func() bool { return show(eastAdmin, outcome) == "absent" })
		held.open(false)

		answer := alice.Post("/v1/coordinations/"+id+"/start?wait=60s", nil)
		refused(t, answer, 409, "mixed_outcome")
		equal(t, "outcomes", answer.Field("coordination.participants.0.outcome")+" "+
			answer.Field("coordination.participants.1.outcome"), "committed "+outcome)
		equal(t, "status", alice.Get("/v1/coordinations/"+id).Field("status"), "mixed")
	}
}

func testIdempotentCoordination(t *testing.T, p *pair) {
	alice := p.atWest(t, "alice")
	request := `{"timeout":"60s","participants":[{"name":"local","changes":[{"key":"once",` +
		`"value":1}]},{"name":"east","changes":[{"key":"once","value":1}]}]}`
	responses := together(t, 8, func(int) (*stacktest.Response, error) {
		return alice.Try(http.MethodPost, "/v1/coordinations?wait=60s", request, "Idempotency-Key", "once")
	})
	for _, response := range responses {
		equal(t, "id", response.Want(200).Field("id"), responses[0].Field("id"))
	}
	refused(t, alice.Post("/v1/coordinations", strings.Replace(request, "1", "2", 1), "Idempotency-Key", "once"), 422,
		"idempotency_key_reused")
	refused(t, alice.Post("/v1/coordinations", strings.Replace(request, "east", "north", 1)), 400,
		"unknown_participant")
	refused(t, alice.Post("/v1/coordinations?wait=long", request), 400, "invalid_request")
	refused(t, alice.Get("/v1/coordinations/none"), 404, "unknown_coordination")
	// The coordinator lends nobody its rights over another's key.
	refused(t, p.atWest(t, "bob").Post("/v1/coordinations?wait=60s", request), 409, "rolled_back")

	reader := stacktest.NewClient(t, p.west.URL,
		alice.Post("/v1/accounts/alice/keys", `{"read_only":true}`).Want(201).Field("api_key"))
	refused(t, reader.Post("/v1/coordinations", request), 403, "read_only_key")
	refused(t, operate(reader, "once", "set", `{"value":2}`), 403, "read_only_key")
}

func testCommands(t *testing.T, p *pair) {
	prints := func(want string, args ...string) {
		t.Helper()
		if got := p.west.MustRun(args...); !strings.Contains(got, want) {
			t.Errorf("%q printed %q, without %q", args, got, want)
		}
	}
	prints("Done", "lock", "set", "door", "shut")
	prints("door", "lock", "list", "--older-than", "0s")
	prints("Done", "lock", "commit", "door", "shut")
	prints(`"shut"`, "lock", "get", "door")
	prints("Done", "lock", "prepare", "g1", "door=open", "window=open")
	prints("g1", "lock", "show", "window")
	prints("Done", "lock", "rollback-prepared", "g1")
	prints("Done", "lock", "set", "gate", "shut")
	prints("Done", "lock", "reassign", "gate", "bob")
	prints("Done", "lock", "force", "gate")
	prints("bob", "lock", "show", "gate")
	prints("east", "coordination", "participants")

	create := p.west.Command("coordination", "create", "-", "--json")
	create.Stdin = strings.NewReader(
		`{"timeout":"60s","participants":[{"name":"east","changes":[{"key":"door","value":"open"}]}]}`)
	created, err := create.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, created)
	}
	id := stacktest.Field(created, "id")
	prints(id+" committed", "coordination", "show", id)
	prints(id, "coordination", "list", "--requester", "admin")
}
