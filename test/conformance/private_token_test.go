package conformance

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/indenture/indenture/internal/testkit/stacktest"
)

// privateSymbolsAreForTheirParties runs on a real ledger what token's own tests run in a harness. eve is the creator.
func privateSymbolsAreForTheirParties(t tester, l realLedger) {
	as := func(name string) *stacktest.Client { return stacktest.NewClient(t.T, l.URL, l.keys[name]) }
	payment := func(to, amount string) string {
		return fmt.Sprintf(`{"to":%q,"amount":%q,"symbol":"SEC"}`, to, amount)
	}
	as("eve").Call("token", "create", `{"symbol":"SEC","decimals":2,"private":true}`).Want(http.StatusOK)
	for _, name := range []string{"alice", "probe"} {
		as("eve").Call("token", "issue", payment(name, "100")).Want(http.StatusOK)
	}
	paid := t.call(t.T, "token", "transfer", payment("acme.dan", "10"))
	t.partsAreFor(paid, "alice acme.dan auditor eve", "", "alice acme.dan auditor eve")
	t.keyIsFor("token", "balance:SEC:acme.dan", "acme.dan auditor eve")
	t.keyIsFor("token", "supply:SEC", "auditor eve")
	t.keyIsFor("token", "recipient:acme.dan", "")
	t.partsAreFor(t.call(t.T, "token", "transfer", payment("bob", "1000")), "alice auditor", "alice auditor", "")
	t.ends(t.call(t.T, "token", "transfer", payment("exchange", "1")), "failed", "not_confidential")

	pay := fmt.Sprintf(`["call","token","transfer",%s]`, payment("treasury", "7"))
	t.ends(t.whisper(`%s,["disclose"],["schedule","pay",0,[%[1]s]]`, pay), "executed", "")
	t.settle(t.T)
	t.keyIsFor("token", "balance:SEC:treasury", "signer auditor eve")
	t.reads(t.whisper(`["balance","probe","SEC"],["balance","alice","SEC"]`), `"86","0"`)
	t.shownTo("a query's answer", "signer auditor eve", func(reader string) bool {
		answer := as(reader).Post("/v1/queries/token/balance", `{"symbol":"SEC","account":"treasury"}`)
		if answer.Field("result") != "14" && answer.Field("code") != "not_in_audience" {
			t.Errorf("%s gets %s", reader, answer.Body)
		}
		return answer.Field("result") == "14"
	})

	const leg = `"to":"acme","amount":"5","symbol":"SEC"`
	t.ends(t.call(t.T, "token", "hold", `{"global_id":"g","coordinator":"bob",`+leg+`}`), "executed", "")
	as("bob").Call("token", "prepare", `{"global_id":"g","changes":[{"from":"alice",`+leg+`}]}`).Want(http.StatusOK)
	t.keyIsFor("token", "hold:alice:bob:SEC:acme:g", "alice bob acme.carol acme.dan auditor eve")
	as("bob").Call("token", "commit_prepared", `{"global_id":"g"}`).Want(http.StatusOK)
	t.keyIsFor("token", "global:bob:g", "bob auditor")
	t.keyIsFor("token", "balance:SEC:acme", "acme.carol acme.dan auditor eve")

	// A memo moves a transfer across any boundary of rounding, so no size may depend on the recipient's balance.
	dryRuns := func() (answers []string) {
		for memo := 0; memo <= 256; memo += 16 {
			answer := as("alice").Post("/v1/dry-runs/token/transfer", map[string]string{
				"to": "acme.dan", "amount": "1", "symbol": "SEC", "memo": strings.Repeat("m", memo),
			}).Want(http.StatusOK)
			answers = append(answers,
				answer.Field("size_bytes")+answer.Field("writes")+answer.Field("actions.0.events"))
		}
		return answers
	}
	before := dryRuns()
	as("eve").Call("token", "issue", payment("acme.dan", strings.Repeat("7", 36)+".25")).Want(http.StatusOK)
	if after := dryRuns(); !slices.Equal(before, after) {
		t.Errorf("dry runs tell of the recipient's balance:\n%s\n%s", before, after)
	}
}
