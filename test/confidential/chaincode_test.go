//go:build full

package confidential_test

import (
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/internal/testkit/fabricca"
	"github.com/indenture/indenture/internal/testkit/fabriccontract"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

// Alice and bob are of the two organisations that share a collection. Eve is of a third.
func TestAChaincodesPrivateDataReachesOnlyItsMembers(t *testing.T) {
	w := newWorld(t)
	for _, member := range []*stacktest.Client{w.alice, w.bob, w.eve} {
		organisation := member.Name + "-org"
		w.MustRun("organisation", "create", organisation)
		w.MustRun("organisation", "add-member", organisation, member.Name)
		set := fabricca.New(strings.ToUpper(member.Name)).Action(organisation)
		w.Admin.Call(set.Contract, set.Action, []byte(set.Args)).Want(http.StatusOK)
	}
	const config = `[{"name": "deals", "policy": "OR('ALICE.member', 'BOB.member')", "blockToLive": 1000}]`
	if err := os.WriteFile(w.path("collections.json"), []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	const folder = "internal/testkit/fabriccontract/cmd"
	w.Deploy(folder, "--name", "cc", "--protocol", "fabric", "--collections-config", w.path("collections.json"))
	w.Deploy(folder, "--name", "plain", "--protocol", "fabric")
	w.plantInChaincode()

	bobs := w.sweep(w.bob)
	for _, way := range []string{"getState", "listState", "listHistory", "getTransaction", "streamEvents", "query"} {
		if !slices.Contains(bobs[way], "shared value") {
			t.Errorf("a member does not find the value by %s, but only %v", way, bobs[way])
		}
	}
	for way, secrets := range bobs {
		if at := slices.IndexFunc(secrets, func(name string) bool { return strings.HasPrefix(name, "own ") }); at >= 0 {
			t.Errorf("the other member finds the %s by %s", secrets[at], way)
		}
	}
	eves := w.sweep(w.eve)
	w.sweepReplica(eves, w.eve)
	for reader, found := range map[string]findings{
		"another organisation": eves, "the owner": w.sweep(w.Admin), "an operator": w.sweepOperations(),
	} {
		for way, secrets := range found {
			if len(secrets) > 0 {
				t.Errorf("%s finds by %s: %s", reader, way, strings.Join(secrets, ", "))
			}
		}
	}
}

func (w *world) plantInChaincode() {
	step := fabriccontract.Step
	send := func(name, contract string, status int, transient object, steps ...string) {
		w.t.Helper()
		function, args := "do", steps
		if status != http.StatusOK {
			function, args = "end", append([]string{"500", w.get("own refusal")}, steps...)
		}
		body := object{"args": args}
		if transient != nil {
			body["transient"] = transient
		}
		w.send(name, contract, function, body, status)
	}
	key, own := w.get("shared key"), "_implicit_org_ALICE"
	send("shared", "cc", http.StatusOK, object{"v": w.get("shared value"), w.get("own name"): w.get("own datum")},
		step("putTransient", "deals", key, "v"), step("put", "public", "1"), step("event", "made", "public"),
		step("print", w.get("own log")))
	send("by args", "cc", http.StatusOK, nil, step("putPrivate", own, w.get("own key"), w.get("own value")),
		step("getPrivate", "deals", key))
	send("deleted", "cc", http.StatusOK, nil, step("deletePrivate", own, w.get("own absent key")))
	send("refused call", "cc", http.StatusUnprocessableEntity, nil, step("getPrivate", "deals", key))
	// A chaincode without collections reads private data in calls that began as public ones.
	send("implicit", "plain", http.StatusOK, object{"v": w.get("own implicit value")},
		step("putTransient", own, "k", "v"))
	send("read", "plain", http.StatusOK, nil, step("getPrivate", own, "k"))
	send("nested", "plain", http.StatusOK, nil, step("invoke", "cc", "", "rangePrivate", "deals", "", ""))

	w.more.contracts = []string{"cc", "plain"}
	w.more.keys = []string{
		fabric.PrivatePrefix("deals") + key, fabric.PrivatePrefix(own) + "k", fabric.HashKey("deals", key).Key(),
		fabric.HashKey("deals", key).NameKey(),
	}
	w.more.probes = map[string][]probe{}
	for _, contract := range w.more.contracts {
		reads := []string{
			step("rangePrivate", "deals", "", ""), step("getPrivate", own, "k"), step("rangePrivate", own, "", ""),
			step("queryPrivate", own, `{"selector":{}}`), step("range", "", ""),
			step("history", fabric.PrivatePrefix(own)+"k"), step("invoke", "cc", "", "rangePrivate", "deals", "", ""),
		}
		for id, route := range map[string]string{"call": "calls", "dryRunCall": "dry-runs", "query": "queries"} {
			steps := reads
			if id != "call" { // its sender would find the key in its own args from then on
				steps = append(slices.Clip(reads), step("getPrivate", "deals", key))
			}
			w.more.probes[id] = append(w.more.probes[id], probe{"/v1/" + route + "/" + contract + "/do", steps})
		}
		w.more.probes["replay"] = append(w.more.probes["replay"], probe{"/v1/replays", object{"contract": contract}})
	}
	w.mark()
}
