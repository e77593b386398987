package interpret_test

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/interpret"
	"github.com/indenture/indenture/services/executor/internal/validation/check/checktest"
)

// play is the args of the contracts below. The call reads Get and the range Scan, adds what it found to its
// result, and then refuses or has Do as its effects.
type play struct {
	To     string        `json:"to,omitzero"`
	Name   string        `json:"name,omitzero"`
	Get    []ledger.Key  `json:"get,omitzero"`
	Scan   string        `json:"scan,omitzero"`
	Do     jsonx.Raw     `json:"do,omitzero"`
	Refuse *ledger.Error `json:"refuse,omitzero"`
}

// player is a container with prefetch and runs. A vague one does not say which values it used.
type player struct{ vague bool }

func (p player) Run(ctx context.Context, _ *ledger.Contract, run contract.Run) error {
	held := map[string]jsonx.Raw{}
	for _, item := range run.Values {
		held[item.Key] = item.Value
	}
	for _, call := range run.Calls {
		var args play
		outcome, found := &contract.Outcome{}, []string{}
		if err := jsonx.Unmarshal(call.Args, &args); err != nil {
			return err
		}
		if call.Receiver != call.Code {
			args = play{Do: jsonx.Raw(`{"writes":{"notified":true}}`)}
		}
		for _, key := range args.Get {
			value, sent := held[key.Key]
			if sent && key.Contract == call.Receiver {
				outcome.Used = append(outcome.Used, key.Key)
			} else if values, err := run.Session.Reader().Get(ctx, key); err != nil {
				return err
			} else {
				value = values[0]
			}
			found = append(found, string(value))
		}
		if args.Scan != "" {
			items, err := run.Session.Reader().Range(ctx, ledger.PrefixRange(args.Scan, "k"), 2)
			if err != nil {
				return err
			}
			for _, item := range items {
				found = append(found, item.Key+"="+string(item.Value))
			}
		}
		if outcome.Refusal = args.Refuse; args.Refuse == nil && args.Do != nil {
			if err := jsonx.Unmarshal(args.Do, &outcome.Effects); err != nil {
				return err
			}
			maps.Copy(held, outcome.Writes)
			for _, key := range outcome.Deletes {
				held[key] = nil
			}
		}
		if args.Get != nil || args.Scan != "" {
			outcome.Result = jsonx.MustMarshal(strings.ReplaceAll(strings.Join(found, " "), `"`, ""))
		}
		if p.vague {
			outcome.Used, outcome.UsedAny = nil, true
		}
		run.Session.Finish(outcome)
	}
	return nil
}

const hears = `"events":{"did":{}},"notifications":[{"contract":"vault","action":"hide"}]`

var playerABIs = map[string]string{
	"vault": `{"abi":1,"actions":{"show":{},"hide":{"private":{"audience":["{to}"]}},` +
		`"maybe":{"private":{"unless":"known:{name}"}}},"events":{"did":{}}}`,
	"safe":  `{"abi":1,"private":true,"actions":{"hide":{},"show":{"private":false}},` + hears + `}`,
	"plain": `{"abi":1,"actions":{"show":{}},` + hears + `}`,
	"books": `{"abi":1,"actions":{"hide":{}},"collections":{` +
		`"invoices":{"prefix":"inv:","fields":{"buyer":"text"},"private":{"audience":["{buyer}","{$sender}"]}},` +
		`"rates":{"prefix":"rate:","fields":{"rate":"decimal"},"private":false}}}`,
}

func definition(abi string) system.Definition {
	return system.Definition{Image: "player", ImageHash: "sha256:" + strings.Repeat("0", 64), ABI: jsonx.Raw(abi)}
}

func readers() (actions []ledger.Action) {
	for _, name := range []string{"bob", "carol"} {
		actions = append(actions, system.Accounts("create",
			system.CreateAccount{Name: name, Keys: []ledger.Credential{checktest.Credential(name)}}))
	}
	return actions
}

func withPlayers(t *testing.T, p player) *checktest.Chain {
	c := checktest.New(t)
	c.Containers = p
	actions := readers()
	for _, name := range slices.Sorted(maps.Keys(playerABIs)) {
		actions = append(actions,
			system.Contracts("create", system.CreateContract{Name: name, Definition: definition(playerABIs[name])}))
	}
	actions = append(actions,
		act("safe/show", `{"do":{"inline":[{"contract":"sys.groups","action":"create","args":{"name":"deal"}}]}}`))
	call := c.Signed("admin", actions...)
	if call.Receipt.Error != nil {
		t.Fatal(call.Receipt.Error)
	}
	c.Commit(call)
	return c
}

func act(name, args string) ledger.Action {
	receiver, action, _ := strings.Cut(name, "/")
	return ledger.Action{Contract: receiver, Action: action, Args: jsonx.Raw(args)}
}

func admitted(t *testing.T, c *checktest.Chain, actions ...ledger.Action) *interpret.Request {
	r := requestOf(c, actions...)
	r.Seed = ledger.SecretOf(r.ID, "test", nil)
	_ = c.Interpreter.Admit(t.Context(), c.Snapshot(), ledger.NewestRules, r) // the attempt repeats a refusal
	return r
}

// sees sums up what a viewer sees of a receipt.
func sees(viewer ledger.Viewer, receipt *ledger.Receipt) string {
	view, said := viewer.View(receipt), []string{}
	for _, action := range view.Actions {
		if action.Args != nil {
			said = append(said, action.Receiver+".args")
		}
		for _, event := range action.Events {
			said = append(said, "event"+string(event.Args))
		}
	}
	for _, write := range view.Writes {
		if !strings.HasPrefix(write.Key.Key, "due:") {
			said = append(said, write.Key.Key+"="+ledger.Clip(cmp.Or(string(write.Value), "null"), 16))
		}
	}
	if view.Result != nil {
		said = append(said, "result="+string(view.Result))
	}
	if view.Error != nil {
		said = append(said, view.Error.Code+strings.Repeat("!", strings.Count(view.Error.Message, "secret")))
	}
	return strings.Join(said, " ")
}

func as(names ...string) ledger.Viewer { return ledger.Viewer{Names: names} }

func TestWhoSeesWhat(t *testing.T) {
	c := withPlayers(t, player{})
	const read = `plain.args result=" 7 k0=0 k3=7"`
	const later = `"name":"n","at":"2026-01-03T00:00:00Z"`
	for _, step := range []struct{ rule, action, args, sender, bob, outsider string }{
		{"a public call stays public", "vault/show", `{"do":{"writes":{"k0":0,"known:a":1}}}`,
			"vault.args k0=0 known:a=1", "vault.args k0=0 known:a=1", "vault.args k0=0 known:a=1"},
		{"effects follow the call", "vault/hide",
			`{"to":"bob","do":{"writes":{"k1":1},"events":[{"event":"did"}],"result":2}}`,
			"vault.args event{} k1=1 result=2", "vault.args event{} k1=1 result=2", ""},
		{"a named audience replaces it", "vault/hide",
			`{"do":{"writes":{"k2":2,"k3":3},"audiences":{"k2":["bob"],"k3":"public"},` +
				`"result":4,"result_audience":[]}}`,
			"vault.args k3=3", "k2=2 k3=3", "k3=3"},
		{"a key keeps its audience", "vault/show", `{"do":{"writes":{"k2":5}}}`,
			"vault.args", "vault.args k2=5", "vault.args"},
		{"those left out see a deletion", "vault/hide", `{"do":{"writes":{"k1":6},"audiences":{"k1":["admin"]}}}`,
			"vault.args k1=6", "k1=null", ""},
		{"and so does the public", "vault/hide", `{"do":{"writes":{"k3":7},"audiences":{"k3":["bob","plain"]}}}`,
			"vault.args k3=null", "k3=7", "k3=null"},
		{"a deletion follows the value, and one of nothing is dropped", "vault/hide", `{"do":{"deletes":["k2","no"]}}`,
			"vault.args", "k2=null", ""},
		{"a public key is not sealed by accident", "vault/hide", `{"to":"bob","do":{"writes":{"k0":8}}}`,
			"vault.args would_disclose", "sealed", "sealed"},
		{"a refusal is for the sender", "vault/hide", `{"to":"bob","refuse":{"code":"no","message":"secret"}}`,
			"vault.args no!", "sealed", "sealed"},
		{"unless it says otherwise", "vault/show", `{"refuse":{"code":"no","message":"secret","audience":["bob"]}}`,
			"vault.args no", "vault.args no!", "vault.args sealed"},
		{"an inner refusal is for the contract that asked", "safe/hide",
			`{"do":{"inline":[{"contract":"vault","action":"hide",` +
				`"args":{"refuse":{"code":"no","message":"secret"}}}]}}`,
			"safe.args no", "sealed", "sealed"},
		{"unless: a public key", "vault/maybe", `{"name":"a"}`, "vault.args", "vault.args", "vault.args"},
		{"unless: a mistyped one", "vault/maybe", `{"name":"b"}`, "vault.args", "", ""},
		{"another contract reads only what is for it", "plain/show",
			`{"get":[{"contract":"vault","key":"k1"},{"contract":"vault","key":"k3"}],"scan":"vault"}`,
			read, read, read},
		{"a group's audience", "vault/hide", `{"to":"group:deal","do":{"writes":{"k9":9}}}`, "vault.args k9=9", "", ""},
		{"holds its contracts", "safe/hide", `{"scan":"vault"}`, `safe.args result="k0=0 k9=9"`, "", ""},
		{"and must exist", "vault/hide", `{"to":"group:none"}`, "vault.args invalid_effect", "sealed", "sealed"},
		{"so must an account", "vault/hide", `{"to":"bbo"}`, "vault.args invalid_effect", "sealed", "sealed"},
		{"a role's organisation", "vault/show", `{"do":{"events":[{"event":"did","audience":["acme/buyer"]}]}}`,
			"vault.args invalid_effect", "vault.args sealed", "vault.args sealed"},
		{"and a record's party", "books/hide", `{"do":{"writes":{"inv:1":{"buyer":"bbo"}}}}`,
			"books.args invalid_effect", "sealed", "sealed"},
		{"a bad name", "vault/hide", `{"do":{"audience":["Bob"]}}`, "vault.args invalid_effect", "sealed", "sealed"},
		{"a public inline action is refused", "vault/hide", `{"do":{"inline":[{"contract":"plain","action":"show"}]}}`,
			"vault.args would_disclose", "sealed", "sealed"},
		{"unless it is meant", "vault/hide", `{"do":{"disclose":true,"inline":[{"contract":"plain","action":"show"}]}}`,
			"vault.args plain.args", "plain.args", "plain.args"},
		{"so is a scheduled one", "vault/hide",
			`{"do":{"schedule":[{` + later + `,"contract":"plain","action":"show"}]}}`,
			"vault.args would_disclose", "sealed", "sealed"},
		{"a private one is sealed", "vault/hide",
			`{"do":{"schedule":[{` + later + `,"contract":"safe","action":"hide"}]}}`,
			`vault.args action:vault:n={"v":1,"sender":`, "", ""},
		{"a listener must be confidential", "vault/hide", `{"do":{"notify":["plain"]}}`,
			"vault.args plain.args not_confidential", "sealed", "sealed"},
		{"and its call is private", "vault/hide", `{"to":"bob","do":{"notify":["safe"]}}`,
			"vault.args safe.args notified=true", "vault.args safe.args notified=true", ""},
		{"no audience without a mark", "plain/show", `{"do":{"writes":{"k":1},"audiences":{"k":["bob"]}}}`,
			"plain.args not_confidential", "plain.args sealed", "plain.args sealed"},
		{"a collection's mark", "books/hide", `{"do":{"writes":{"inv:1":{"buyer":"bob"},"rate:1":{},"x":1}}}`,
			`books.args inv:1={"buyer":"bob"} rate:1={} x=1`, `inv:1={"buyer":"bob"} rate:1={}`, "rate:1={}"},
	} {
		receipt := &c.Add(c.Run(admitted(t, c, act(step.action, step.args)))).Receipt
		for name, want := range map[string]string{"admin": step.sender, "bob": step.bob, "eve": step.outsider} {
			if got := sees(as(name), receipt); got != want {
				t.Errorf("%s: %s sees %q, not %q (%v)", step.rule, name, got, want, receipt.Error)
			}
		}
	}

	due := c.Due("vault", "n")
	if leaf := due.Receipt.Append(nil); due.Receipt.Error != nil || bytes.Contains(leaf, []byte("vault:n")) ||
		due.Receipt.PublicBody(due.Transaction) != "" || len(due.Receipt.Writes) != 2 {
		t.Errorf("the scheduled action: %s", leaf)
	}
	aborted := c.Aborted(c.Begin(admitted(t, c, act("plain/show", `{}`), act("vault/hide", `{"to":"bob"}`))))
	if got := sees(as("bob"), &aborted.Receipt) + "|" + sees(as("admin"), &aborted.Receipt); got !=
		"sealed|plain.args vault.args timeout" {
		t.Errorf("an aborted call: %s", got)
	}
	for code, action := range map[string]ledger.Action{
		"not_confidential": system.Contracts("update",
			system.UpdateContract{Name: "safe", Definition: definition(playerABIs["plain"]), AllowBreaking: true}),
		"breaking_change": system.Contracts("update", system.UpdateContract{
			Name: "safe", Definition: definition(strings.Replace(playerABIs["safe"], "true", "false", 1))}),
		"would_disclose": system.Contracts("create", system.CreateContract{Name: "new", Init: jsonx.Raw(`{"a":1}`),
			Definition: definition(`{"abi":1,"private":true,"actions":{"init":{}}}`)}),
	} {
		if refusal := c.Signed("admin", action).Receipt.Error; refusal == nil || refusal.Code != code {
			t.Errorf("wanted %s, got %v", code, refusal)
		}
	}
}

func randomPlay(random *rand.Rand, depth int) ledger.Action {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	name := pick("vault/show", "vault/hide", "vault/hide", "vault/maybe", "safe/hide", "safe/show", "plain/show")
	key := func() string { return pick("k1", "k2", "k3", "k4", "known:a") }
	audience := func() string {
		if name == "plain/show" {
			return "null"
		}
		return pick("null", "null", "null", `"public"`, `"public"`, `["bob"]`, `["plain","bob"]`,
			`["group:deal"]`, `[]`)
	}
	args := play{To: pick("", "bob", "carol"), Name: "a", Scan: pick("", "", "", "vault", "safe")}
	for range random.IntN(3) {
		args.Get = append(args.Get, ledger.Key{Contract: pick("vault", "vault", "safe", "plain"), Key: key()})
	}
	written, more := key(), ""
	switch random.IntN(8) {
	case 0:
		args.Refuse = &ledger.Error{Code: "no", Message: "as asked"}
	case 1:
		more = fmt.Sprintf(`,"deletes":[%q]`, key())
	case 2:
		more = `,"notify":["safe"]`
	case 3:
		more = `,"cancel":["n"]`
	case 4:
		more = `,"schedule":[{"name":"n","at":"2030-01-01T00:00:00Z","contract":"safe","action":"hide"}]`
	case 5:
		if depth == 0 {
			more = fmt.Sprintf(`,"disclose":%s,"inline":[%s]`, pick("true", "false"),
				jsonx.MustMarshal(randomPlay(random, 1)))
		}
	}
	args.Do = fmt.Appendf(nil, `{"writes":{%q:%d},"audiences":{%[1]q:%[3]s},"result_audience":%s,"events":[`+
		`{"event":"did","args":{"n":1},"audience":%s},{"event":"did","args":{"n":2},"audience":%s}]%s}`,
		written, random.IntN(1000), audience(), audience(), audience(), audience(), more)
	return act(name, string(jsonx.MustMarshal(args)))
}

// replica is the state of somebody who is sent only their own parts.
type replica map[ledger.Key]jsonx.Raw

func (r replica) Get(_ context.Context, keys ...ledger.Key) (values []jsonx.Raw, _ error) {
	for _, key := range keys {
		values = append(values, r[key])
	}
	return values, nil
}

func (r replica) Range(_ context.Context, keys ledger.Range, limit int) ([]contract.Item, error) {
	return contract.ChangesIn(keys, r).Over(func(int) ([]contract.Item, error) { return nil, nil }, limit)
}

func (replica) Transaction(context.Context, ledger.Hash) (*ledger.Receipt, error) { return nil, nil }

func (replica) History(context.Context, ledger.Key, int64, int) ([]contract.Revision, error) {
	return nil, nil
}

func (r replica) follow(t *testing.T, entry ledger.Entry) *ledger.Receipt {
	var sent ledger.Entry
	if err := jsonx.Unmarshal(jsonx.MustMarshal(entry), &sent); err != nil {
		t.Fatal(err)
	}
	_, opened, err := sent.Open()
	if err != nil || !bytes.Equal(opened.Append(nil), entry.Receipt) {
		t.Fatalf("opening %s: %v", entry.Receipt, err)
	}
	for _, write := range opened.Writes {
		r[write.Key] = write.Stored()
	}
	return opened
}

func TestSealedReceiptsAreTheSameEverywhereAndEachReplicaHoldsItsOwnState(t *testing.T) {
	for seed := range uint64(6) {
		random, c := rand.New(rand.NewPCG(seed, 21)), withPlayers(t, player{vague: seed%2 == 1})
		viewers := []ledger.Viewer{{}, as("bob"), as("admin"), as("carol", "group:deal"), {All: true}}
		replicas := make([]replica, len(viewers))
		for i := range replicas {
			replicas[i] = replica{}
			for _, block := range c.Blocks {
				replicas[i].follow(t, block.Entries[0])
			}
		}
		var expected []ledger.Key
		for _, key := range []string{"k1", "k2", "k3"} {
			expected = append(expected, ledger.Key{Contract: "vault", Key: key}, ledger.Key{Contract: "safe", Key: key})
		}
		counts := map[string]int{}
		for range 25 {
			requests := make([]*interpret.Request, 1+random.IntN(6))
			for i := range requests {
				actions := []ledger.Action{randomPlay(random, 0), randomPlay(random, 0)}
				requests[i] = admitted(t, c, actions[:1+random.IntN(4)/3]...)
			}
			view := c.Snapshot()
			for i, inBatch := range together(t, c, requests, expected...) {
				if !view.Holds(&inBatch.Reads, &inBatch.Receipt) {
					counts["stale"]++
				}
				c.Now = inBatch.Receipt.Time.Add(-time.Millisecond)
				alone := c.Run(requests[i])
				inBatch.Receipt.CPUMicros, alone.Receipt.CPUMicros = 0, 0
				leaf := alone.Receipt.Append(nil)
				wantLeaf := func(where string, got *ledger.Receipt) {
					t.Helper()
					if got.CPUMicros = 0; !bytes.Equal(got.Append(nil), leaf) {
						t.Fatalf("seed %d, %s:\n%s\nalone:\n%s", seed, where, got.AppendOpen(nil),
							alone.Receipt.AppendOpen(nil))
					}
				}
				wantLeaf("in a batch", &inBatch.Receipt)
				entry := ledger.Entry{
					Body: alone.Receipt.PublicBody(alone.Transaction), Receipt: leaf, Parts: alone.Receipt.Parts,
				}
				rerun := func(on contract.Reader, runs bool) *ledger.Receipt {
					tx, recorded, _ := entry.Open()
					begin := func() *interpret.Attempt {
						return c.Interpreter.Attempt(on, ledger.NewestRules, interpret.RequestOf(tx, recorded), c.Now)
					}
					again := begin()
					_, err := again.Replay(t.Context(), recorded, c.Containers,
						func(*ledger.Contract) bool { return runs })
					if !runs && recorded.Error != nil {
						again = begin()
						err = again.Effectless(t.Context(), recorded)
					}
					if err != nil {
						t.Fatal(err)
					}
					if !runs {
						again.Receipt.Reads = recorded.Reads
					}
					return &again.Receipt
				}
				wantLeaf("run again", rerun(replicas[4], true))
				wantLeaf("played back", rerun(replicas[4], false))
				if !alone.Receipt.IsSealed() {
					wantLeaf("without any sealed state", rerun(replicas[0], true))
				}
				if ledger.IsSealedLeaf(leaf) != alone.Receipt.IsSealed() {
					t.Fatalf("IsSealedLeaf is wrong for %s", leaf)
				}
				counts[fmt.Sprintf("%s%t", alone.Receipt.Status, alone.Receipt.IsSealed())]++
				c.Add(alone)
				for i, viewer := range viewers {
					opened := replicas[i].follow(t, viewer.Entry(entry))
					shown, err := viewer.Show(leaf, entry.Parts)
					if own := viewer.View(opened).AppendOpen(nil); err != nil || !bytes.Equal(shown, own) {
						t.Fatalf("the executor shows %v\n%s\nand its replica\n%s\n%v", viewer, shown, own, err)
					}
				}
				for key, stored := range replicas[4] {
					for i, viewer := range viewers {
						want, _ := viewer.Value(stored)
						if held, _ := ledger.Unseal(replicas[i][key]); !bytes.Equal(held, want) {
							t.Fatalf("the replica of %v holds %s as %s, not %s", viewer, key, held, want)
						}
					}
				}
			}
		}
		if counts["executedtrue"] == 0 || counts["executedfalse"] == 0 || counts["failedtrue"] == 0 {
			t.Errorf("seed %d tried too little: %v", seed, counts)
		}
		t.Log(counts)
	}
}
