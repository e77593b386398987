package confidential_test

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/testkit/stacktest"
)

func TestSealedPartsReachOnlyTheirAudience(t *testing.T) {
	w := newWorld(t)
	w.noOracles(w.eve)
	w.noOracles(w.Admin)

	bobs := w.sweep(w.bob)
	bobsReplica := w.sweepReplica(bobs, w.bob)
	w.partiesFindTheirs(bobs)

	eves := w.sweep(w.eve)
	w.sweepReplica(eves, w.eve)
	for reader, found := range map[string]findings{
		"an outsider": eves, "an admin": w.sweep(w.Admin), "an operator": w.sweepOperations(),
	} {
		for way, secrets := range found {
			if len(secrets) > 0 {
				t.Errorf("%s finds by %s: %s", reader, way, strings.Join(secrets, ", "))
			}
		}
	}
	// Whoever could change a party's subscription would get its parts.
	w.Admin.Do(http.MethodPatch, "/v1/subscriptions/bob", `{"filter":{"event":["a"]}}`).Want(http.StatusForbidden)
	w.dryRunsGiveNoRights()
	w.repeatsTellOnlyTheSender()
	w.membershipCountsWhenOneReads()
	w.erasureLeavesNothing(bobsReplica)
}

// partiesFindTheirs also shows that the sweep can find anything at all.
func (w *world) partiesFindTheirs(bobs findings) {
	for secret, ways := range map[string]string{
		"deal text": "getState listState listHistory getTransaction listTransactions getBlock streamBlocks " +
			"streamEvents listMessages query dryRunCall call webhook export queryCollection CSV",
		"deal event":    "getTransaction streamEvents listMessages webhook",
		"deal result":   "getTransaction",
		"gone text":     "listHistory listState getState",
		"memo":          "listTransactions listMessages",
		"proposed note": "getProposal",
		"paid amount":   "getState query",
		"held amount":   "getCoordination",
	} {
		for _, way := range append(strings.Fields(ways), "live stream", "replica's database") {
			if !slices.Contains(bobs[way], secret) && (secret == "deal text" || !strings.Contains(way, " ")) {
				w.t.Errorf("bob does not find the %s by %s, but only %v", secret, way, bobs[way])
			}
		}
	}
	for way, secrets := range bobs {
		for _, secret := range secrets {
			if !slices.Contains(strings.Fields("deal gone signed proposed memo paid held"), strings.Fields(secret)[0]) {
				w.t.Errorf("bob finds the %s by %s", secret, way)
			}
		}
	}
	want := func(reader *stacktest.Client, answer []byte, secrets ...string) {
		w.t.Helper()
		for _, secret := range secrets {
			if !slices.Contains(w.in(answer), secret) {
				w.t.Errorf("%s does not find the %s in %.1500s", reader.Name, secret, answer)
			}
		}
	}
	for _, reader := range []*stacktest.Client{w.alice, w.audrey} {
		want(reader, reader.Get("/v1/transactions?contract=vault").Body,
			"club text", "refusal code", "refusal text", "abort text", "schedule args")
		want(reader, reader.Get("/v1/schedules").Body, "schedule name", "schedule args")
	}
	want(w.bob, w.bob.Get("/v1/transactions?party=bob").Body, "deal note", "memo")
	want(w.alice, w.alice.Get("/v1/transactions?party=bob&limit=1&contract=token").Body, "memo")
	want(w.bob, w.bob.Get("/v1/events/messages?arg=text:"+w.get("deal event")).Body, "deal note")
	replayed := w.audrey.Post("/v1/replays", object{"transaction": w.ids["deal"]}).Want(http.StatusOK).Body
	want(w.audrey, replayed, "deal text")
	if !bytes.Contains(replayed, []byte(`"replayed":1,"differing":0`)) {
		w.t.Errorf("the auditor's replay gives %s", replayed)
	}
	w.Admin.Do(http.MethodPut, "/v1/accounts/audrey/roles/admin", nil).Want(http.StatusOK)
	want(w.audrey, w.audrey.Get("/v1/logs/vault").Body, "deal note", "abort text")

	printed := w.run(w.bob, "transactions", w.ids["deal"])
	if !bytes.Contains(printed, []byte("sealed for alice, bob")) {
		w.t.Errorf("a party's command prints %s", printed)
	}
	if printed := w.run(w.eve, "transactions", w.ids["deal"]); !bytes.Contains(printed, []byte("vault put (sealed)")) {
		w.t.Errorf("an outsider's command prints %s", printed)
	}
}

// noOracles asks each question about something sealed and about something that never was, and wants one answer.
func (w *world) noOracles(reader *stacktest.Client) {
	const never = "cneverneverneverneverneverne"
	past := "at_block=" + w.blockOf("gone")
	for _, secret := range []string{w.get("deal key"), w.get("gone key"), w.get("deal event"), w.get("deal text")} {
		for _, question := range []string{
			"/v1/state/vault/deal:?", "/v1/state/vault/deal:?!" + past, "/v1/history/vault/deal:?!limit=1",
			"/v1/state/vault!limit=1&prefix=deal:?", "/v1/state/vault!limit=1&prefix=deal:?&" + past,
			"/v1/state/vault!limit=1&cursor=deal:?", "/v1/state/vault!limit=1&cursor=deal:?&" + past,
			"/v1/transactions!party=?", "/v1/events/messages!type=ApplyTrx,CommitBlock&arg=text:?",
			"/v1/events/messages!account=?", "/v1/collections/vault/deals!text=eq.?&select=count()",
			"/v1/collections/vault/deals!key=gte.deal:?&limit=1",
		} {
			ask := func(about string) string {
				answer := reader.Get(strings.NewReplacer("?", about, "!", "?").Replace(question))
				body, _, _ := strings.Cut(string(answer.Body), `,"cursor":"v1-`) // the ledger may move on
				if strings.HasPrefix(question, "/v1/collections") {
					body = answer.Field("items") + answer.Field("next")
				}
				return fmt.Sprint(answer.Status, strings.ReplaceAll(body, about, "?"))
			}
			if sealed, absent := ask(secret), ask(never); sealed != absent {
				w.t.Errorf("%s asks %s, and gets\n%s for what is sealed, but\n%s", reader.Name, question,
					sealed, absent)
			}
		}
	}
	for _, list := range []string{
		"/v1/transactions?party=bob&contract=vault&limit=1", "/v1/transactions?party=bob&action=transfer&limit=1",
		"/v1/events/messages?event=stored", "/v1/events/messages?account=bob&contract=vault,token",
		"/v1/schedules?limit=1&contract=vault", "/v1/state/vault?limit=1&prefix=deal:c",
		"/v1/state/vault?limit=1&prefix=deal:c&" + past,
	} {
		if answer := reader.Get(list); answer.Field("items") != "[]" || answer.Field("next") != "null" {
			w.t.Errorf("%s gets for %s: %.500s", reader.Name, list, answer.Body)
		}
	}
	if list := reader.Get("/v1/coordinations"); list.Field("items.0.participants.0.reason.code") != "sealed" {
		w.t.Errorf("%s learns why a private leg was refused: %s", reader.Name, list.Body)
	}
	if counted := reader.Get("/v1/collections/vault/deals?select=count()"); counted.Field("items.0.count") != "2" {
		w.t.Errorf("%s counts more than the public records: %s", reader.Name, counted.Body)
	}
	// Only sealed keys follow the first in this block, so nothing more does.
	if answer := reader.Get("/v1/state/vault?limit=1&" + past); answer.Field("items.0.key") != "deal:0first" ||
		answer.Field("next") != "null" {
		w.t.Errorf("%s gets the page %s", reader.Name, answer.Body)
	}
}

// dryRunsGiveNoRights has an admin ask for a balance as the auditor that it would become.
func (w *world) dryRunsGiveNoRights() {
	actions := object{"actions": []object{
		{"contract": "sys.accounts", "action": "grant_role", "args": object{"account": "admin", "role": "auditor"}},
		{"contract": "token", "action": "balance", "args": object{"account": "bob", "symbol": "PRIV"}},
	}}
	answer := w.Admin.Post("/v1/dry-runs", actions).Want(http.StatusOK)
	if found := w.in(answer.Body); found != nil || answer.Field("actions.1.version") == "0" {
		w.t.Errorf("a dry run shows %v in %s", found, answer.Body)
	}
	answer = w.Admin.Post("/v1/dry-runs/sys.schedule/cancel",
		object{"contract": "vault", "name": w.get("schedule name")})
	if answer.Field("error.code") != "unknown_schedule" || answer.Field("sealed") != "" {
		w.t.Errorf("a dry run confirms a scheduled action's name: %s", answer.Body)
	}
}

// repeatsTellOnlyTheSender copies a public signed transaction of alice's, and guesses her idempotency key.
func (w *world) repeatsTellOnlyTheSender() {
	headers := []string{"Idempotency-Key", "invoice-17", "Idempotency-Fingerprint", "17"}
	stranger := stacktest.NewClient(w.t, w.URL, "")
	public, private := w.sign("2", "post", object{"key": "1", "text": "a"}), w.sign("3", "put", w.deal("again", "bob"))
	stranger.Post("/v1/transactions", public.Body).Want(http.StatusOK)
	for range 2 {
		answer := stranger.Post("/v1/transactions", private.Body, headers...).Want(http.StatusOK)
		if answer.Field("result") != w.get("again result") {
			w.t.Errorf("the sender gets %s", answer.Body)
		}
	}
	for _, thief := range []*stacktest.Client{stranger, w.eve} {
		if found := w.in(thief.Post("/v1/transactions", public.Body, headers...).Body); found != nil {
			w.t.Errorf("a repeat under the sender's key shows %v", found)
		}
	}
	again := w.alice.Call("vault", "put", w.deal("deal", "bob"), "Idempotency-Key", "deal")
	if again.Header.Get("Idempotent-Replayed") != "true" || again.Field("result") != w.get("deal result") {
		w.t.Errorf("the sender's repeat gets %s", again.Body)
	}
	first, second := w.eve.Get("/v1/transactions/"+w.ids["deal"]), w.alice.Call("vault", "put", w.deal("deal", "bob"))
	if third := w.alice.Call("vault", "put", w.deal("deal", "bob")); strings.Trim(first.Field("seed"), "0") != "" ||
		second.Field("sealed") == third.Field("sealed") || second.Field("reads") == third.Field("reads") {
		w.t.Errorf("a hash would confirm a guess:\n%s\n%s\n%s", first.Body, second.Body, third.Body)
	}
}

func (w *world) membershipCountsWhenOneReads() {
	sees := func() (state, feed bool) {
		return w.carol.State("vault", "deal:"+w.get("club key")) != "",
			slices.Contains(w.in(w.carol.Get("/v1/events/messages?contract=vault").Body), "club event")
	}
	live := w.carol.Events("type=ApplyTrx&action=put")
	put := func(name string) bool {
		w.alice.Call("vault", "put", w.deal(name, "group:club")).Want(http.StatusOK)
		return w.in(live.Next().Data) != nil
	}
	if state, feed := sees(); !state || !feed || !put("before") {
		w.t.Errorf("a member sees the state: %t, the feed: %t, or not its open stream", state, feed)
	}
	w.alice.Do(http.MethodDelete, "/v1/groups/club/members/carol", nil).Want(http.StatusOK)
	if state, feed := sees(); state || feed || put("after") {
		w.t.Errorf("a former member sees the state: %t, the feed: %t, or its open stream", state, feed)
	}
}

func (w *world) erasureLeavesNothing(replicaURL string) {
	holding := func() (places []string) {
		texts := map[string][]byte{}
		for _, reader := range []*stacktest.Client{w.bob, w.audrey} {
			for _, target := range []string{
				"/v1/events/messages?writes=true&limit=1000", "/v1/transactions?limit=1000",
				"/v1/history/vault/deal:" + w.get("gone key"), "/v1/state/vault?at_block=" + w.blockOf("gone"),
			} {
				texts[reader.Name+"'s "+target] = reader.Get(target).Want(http.StatusOK).Body
			}
			texts[reader.Name+"'s block stream"] = w.blockStream(reader, "/v1/stream?bodies=true")
		}
		for database, url := range map[string]string{"the ledger's ": w.Postgres.URL(), "the replica's ": replicaURL} {
			for table, text := range dump(w.t, url) {
				texts[database+table] = text
			}
		}
		for place, text := range texts {
			if slices.ContainsFunc(w.in(text), func(secret string) bool {
				return strings.HasPrefix(secret, "gone ") && secret != "gone key"
			}) {
				places = append(places, place)
			}
		}
		return places
	}
	if before := holding(); !slices.Contains(before, "the ledger's executor.parts") ||
		!slices.Contains(before, "the replica's executor.parts") {
		w.t.Fatalf("before the erasure the secrets are only in %v", before)
	}
	erased := w.Admin.Post("/v1/erasures", object{"contract": "vault", "key": "deal:" + w.get("gone key")})
	if erased.Status >= http.StatusMultipleChoices {
		w.t.Fatalf("the erasure is refused: %s", erased.Body)
	}
	var left []string
	defer func() {
		if len(left) > 0 {
			w.t.Errorf("the erased secrets are still in %v", left)
		}
	}()
	stacktest.Eventually(w.t, "the erasure has reached everything", func() bool {
		left = holding()
		return len(left) == 0
	})
	if w.bob.State("vault", "deal:"+w.get("deal key")) == "" {
		w.t.Error("another key was erased too")
	}
	w.MustRun("verify", "--database-url", w.Postgres.URL())
}
