package token_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/indenture/indenture/contracts/token"
	"github.com/indenture/indenture/internal/ledger/abi"
	indenture "github.com/indenture/indenture/sdk/go"
)

func holdFor(id, to, amount string) object {
	return object{"global_id": id, "coordinator": "bank", "to": to, "amount": amount, "symbol": "USD"}
}

func releaseOf(id, to string) object {
	return object{"global_id": id, "coordinator": "bank", "to": to, "symbol": "USD"}
}

func leg(from, to, amount string) object {
	return object{"from": from, "to": to, "amount": amount, "symbol": "USD"}
}

func changes(id string, legs ...object) object {
	if legs == nil {
		return object{"global_id": id}
	}
	return object{"global_id": id, "changes": legs}
}

type move struct {
	sender, action string
	args           object
	code           string
}

func TestHolds(t *testing.T) {
	pay := leg("alice", "bob", "30")
	var (
		hold     = move{"alice", "hold", holdFor("g", "bob", "30.00"), ""}
		release  = move{"alice", "release", releaseOf("g", "bob"), ""}
		prepare  = move{"bank", "prepare", changes("g", pay), ""}
		commit   = move{"bank", "commit_prepared", changes("g"), ""}
		rollback = move{"bank", "rollback_prepared", changes("g", pay), ""}
	)
	refused := func(m move, code string) move { m.code = code; return m }
	by := func(sender string, m move) move { m.sender = sender; return m }
	with := func(m move, args object) move { m.args = args; return m }

	for name, c := range map[string]struct {
		moves      []move
		alice, bob string
		holds      int
	}{
		"a commit pays once, however often each step is sent": {[]move{hold, hold, prepare, prepare, hold, commit,
			commit, prepare,
			refused(rollback, "already_committed"), refused(hold, "already_committed")}, "70", "30", 0},
		"a rollback pays back once": {[]move{hold, prepare, with(rollback, changes("g")), rollback,
			refused(commit, "already_rolled_back"), refused(prepare, "already_rolled_back")}, "100", "", 0},
		"a held amount cannot be spent": {[]move{hold, {"alice", "transfer", usd("bob", "71"), "insufficient_funds"},
			{"alice", "hold", holdFor("h", "bob", "71"), "insufficient_funds"}}, "70", "", 1},
		"a leg that nobody authorised": {
			[]move{refused(prepare, "leg_not_authorised"), refused(commit, "not_prepared")}, "100", "", 0,
		},
		"a leg that differs from its hold": {[]move{hold,
			{"bank", "prepare", changes("g", leg("alice", "bob", "31")), "leg_not_authorised"},
			{"bank", "prepare", changes("g", leg("alice", "bob", "29")), "leg_not_authorised"},
			{"bank", "prepare", changes("g", leg("alice", "bank", "30")), "leg_not_authorised"},
			{"bank", "prepare", changes("h", pay), "leg_not_authorised"},
			refused(by("bob", prepare), "leg_not_authorised")}, "70", "", 1},
		"one unauthorised leg refuses all": {[]move{hold,
			{"bank", "prepare", changes("g", pay, leg("bob", "alice", "1")), "leg_not_authorised"}, release}, "100", "",
			0},
		"one hold pays one leg": {
			[]move{hold, {"bank", "prepare", changes("g", pay, pay), "invalid_args"}}, "70", "", 1,
		},
		"an owner backs out in time": {[]move{
			hold, release, refused(release, "unknown_hold"), refused(prepare, "leg_not_authorised"),
		}, "100", "", 0},
		"an owner backs out too late": {[]move{hold, prepare, refused(release, "hold_is_prepared"),
			by("alice", rollback),
			refused(with(hold, holdFor("g", "bob", "1")), "hold_exists"), commit}, "70", "30", 0},
		"a recipient cannot collect": {
			[]move{hold, prepare, refused(by("bob", commit), "not_prepared")}, "70", "", 1,
		},
		"a rollback overtakes a prepare": {[]move{
			hold, rollback, refused(prepare, "already_rolled_back"), refused(hold, "already_rolled_back"),
		}, "100", "", 0},
		"bad changes do not stop a rollback": {[]move{hold,
			with(rollback, changes("g", leg(strings.Repeat("a", 600), "bob", "1"))),
			with(rollback, object{"global_id": "h", "changes": 7}), refused(prepare, "already_rolled_back"), release},
			"100", "", 0},
		"an id is prepared once": {[]move{hold, prepare,
			{"bank", "prepare", changes("g", leg("alice", "bob", "1")), "global_id_reused"},
			{"alice", "hold", holdFor("g", "bank", "1"), "already_prepared"}}, "70", "", 1},
		"a hold that could not be paid out": {[]move{
			{"alice", "hold", holdFor("g", "nobody", "1"), "unknown_account"},
			{"alice", "hold", holdFor("g", "sys", "1"), "not_payable"},
			{"alice", "hold", holdFor("g", "token", "1"), "recipient_is_contract"},
			{"alice", "hold", holdFor("g", "bob", "0.001"), "invalid_amount"}}, "100", "", 0},
	} {
		t.Run(name, func(t *testing.T) {
			h := funded(t)
			for i, m := range c.moves {
				if err := h.Call(m.sender, "token", m.action, m.args).Err; indenture.ErrorCode(err) != m.code {
					t.Fatalf("move %d, %s by %s: %v, want %q", i, m.action, m.sender, err, m.code)
				}
			}
			expectStored(t, h, "balance:USD:alice", c.alice)
			expectStored(t, h, "balance:USD:bob", c.bob)
			if holds := h.Keys("token", "hold:"); len(holds) != c.holds {
				t.Errorf("holds = %v", holds)
			}
		})
	}
}

func TestBalancesAndHoldsAlwaysAddUpToTheSupply(t *testing.T) {
	described, err := abi.CheckV2(token.ABI)
	if err != nil {
		t.Fatal(err)
	}
	h, random, names := funded(t), rand.New(rand.NewPCG(3, 4)), []string{"alice", "bob"}
	seen := map[string]bool{}
	for i := range 3000 {
		id, from, to := fmt.Sprint(i/8), names[random.IntN(2)], names[random.IntN(2)]
		m := []move{
			{from, "hold", holdFor(id, to, "7"), ""},
			{from, "release", object{"global_id": id, "coordinator": "bank", "to": to, "symbol": "USD"}, ""},
			{"bank", "prepare", changes(id, leg(from, to, "7")), ""},
			{"bank", "commit_prepared", object{"global_id": id}, ""},
			{"bank", "rollback_prepared", changes(id, leg(from, to, "7")), ""},
		}[[]int{0, 0, 0, 1, 2, 2, 2, 3, 3, 4}[random.IntN(10)]]
		receipt := h.Call(m.sender, "token", m.action, m.args)
		if _, _, err := described.Action(m.action).Admit(m.sender, []byte(receipt.Actions[0].Args)); err != nil {
			t.Fatal(err)
		}
		for _, event := range receipt.Events {
			if err := described.CheckEvent(event.Event, []byte(event.Args)); err != nil {
				t.Fatal(err)
			}
			seen[m.action] = true
		}
		var total indenture.Decimal
		for _, key := range slices.Concat(h.Keys("token", "balance:"), h.Keys("token", "hold:")) {
			var held token.Hold
			if strings.HasPrefix(key, "hold:") {
				h.Get("token", key, &held)
			} else {
				h.Get("token", key, &held.Amount)
			}
			total = total.Add(held.Amount)
		}
		if total.String() != "100" {
			t.Fatalf("after %v there are %s USD", m, total)
		}
	}
	if len(seen) != 5 {
		t.Errorf("only these actions had effects: %v", seen)
	}
}
