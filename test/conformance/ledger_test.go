package conformance

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/testkit/needs"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/internal/testkit/testimage"
)

func TestGoConformsInContainers(t *testing.T) { conformInContainers(t, "go") }

func conformInContainers(t *testing.T, language string) {
	t.Parallel()
	needs.Docker(t)
	folder, flags := "test/conformance/probe", testimage.BuildFlags(t, language)
	if language != "go" {
		folder = project(t, language)
	}
	// No case is about time-outs, and a busy machine must not bring one about.
	l := realLedger{
		Stack: stacktest.Dev(t, stacktest.WithEnv("INDENTURE_EXECUTION_TIMEOUT=2m", "INDENTURE_STARTUP_TIMEOUT=2m")),
	}
	for _, name := range []string{"probe", "peer"} {
		l.Deploy(folder, append(flags, "--name", name, "--init", initArgs)...)
	}
	l.alice, l.keys = l.Admin.CreateAccount("alice"), map[string]string{}
	l.furnish(t)
	runCases(t, l)
	runLedgerCases(t, l)
	t.Run("a re-run gives the same", func(t *testing.T) {
		for _, name := range []string{"probe", "peer"} {
			if output, err := l.Command("replay", name).CombinedOutput(); err != nil {
				t.Errorf("%v: %.4000s", err, output)
			}
		}
	})
	aMigrationConvertsEachKeyOnce(tester{t, l})
	l.awaitErasure(t, erasingDeletesUnlessTheCallWrites(tester{t, l}))
	// This restarts the ledger, whose processes belong to the test and not to a subtest.
	scheduledActionsRunOnceAcrossKills(tester{t, l}, l)
}

// realLedger is a dev whose probes run in containers.
type realLedger struct {
	*stacktest.Stack
	alice *stacktest.Client
	keys  map[string]string // the readers'
}

func (l realLedger) furnish(t *testing.T) {
	bob := l.Admin.CreateAccount("bob")
	l.Admin.Call(ledger.AccountsContract, "grant_role",
		`{"account":"alice","role":"contract_developer","until":"2999-01-01T00:00:00Z"}`).Want(http.StatusOK)
	var until time.Time
	stacktest.Eventually(t, "a brief role is granted before it ends", func() bool {
		until = time.Now().Add(time.Second)
		return l.Admin.Call(ledger.AccountsContract, "grant_role",
			map[string]any{"account": "alice", "role": "admin", "until": until}).Status == http.StatusOK
	})
	l.Admin.CreateToken("EUR", "12.5", "alice")
	l.alice.Call(ledger.AccountsContract, "set_data", `{"key":"größe","value":{"cm":170}}`).Want(http.StatusOK)
	l.alice.Call(ledger.LocksContract, "set", `{"key":"seat","value":"4A"}`).Want(http.StatusOK)
	l.alice.Call(ledger.GroupsContract, "create", `{"name":"board","members":["bob"]}`).Want(http.StatusOK)
	for _, action := range []string{"add_item", "erase_item"} {
		bob.Call(ledger.GroupsContract, action, `{"group":"board","hash":"`+itemHash+`"}`).Want(http.StatusOK)
	}
	l.furnishReaders(bob)
	stacktest.Eventually(t, "the brief role has ended", func() bool { return time.Now().After(until) })
}

func (l realLedger) furnishReaders(bob *stacktest.Client) {
	l.keys["alice"], l.keys["bob"] = l.alice.Key, bob.Key
	for _, name := range []string{"auditor", "signer", "eve"} {
		l.keys[name] = l.Admin.CreateAccount(name).Key
	}
	l.Admin.Call(ledger.AccountsContract, "grant_role", `{"account":"auditor","role":"auditor"}`).Want(http.StatusOK)
	l.Admin.Post("/v1/accounts", `{"name":"treasury","control":{"threshold":1,"accounts":["signer"]}}`).
		Want(http.StatusCreated)
	l.Admin.Post("/v1/organisations", `{"name":"acme"}`).Want(http.StatusCreated)
	for name, role := range map[string]string{"acme.carol": "approver", "acme.dan": "clerk"} {
		l.keys[name] = l.Admin.Post("/v1/accounts", map[string]any{
			"name": name, "organisation": "acme", "organisation_roles": []string{role},
		}).Want(http.StatusCreated).Field("api_key")
	}
}

func (l realLedger) upgrade(t *testing.T, abiPath string) {
	output, err := l.Command("contract", "update", "probe", "--abi", abiPath, "--migrate", "convert").CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, output)
	}
}

func (l realLedger) keysFor(t *testing.T, reader, contract, prefix string) (keys []string) {
	var page struct {
		Items []ledger.Key `json:"items"`
	}
	stacktest.NewClient(t, l.URL, l.keys[reader]).Get("/v1/state/" + contract + "?prefix=" + prefix).
		Want(http.StatusOK).Decode(&page)
	for _, item := range page.Items {
		keys = append(keys, item.Key)
	}
	return keys
}

func (l realLedger) awaitErasure(t *testing.T, secret string) {
	auditor := stacktest.NewClient(t, l.URL, l.keys["auditor"])
	stacktest.Eventually(t, "the past values are erased", func() bool {
		history := func(key string) []byte { return auditor.Get("/v1/history/probe/" + key).Want(http.StatusOK).Body }
		return !bytes.Contains(append(history("contact:1"), history("contact:2")...), []byte(secret))
	})
}

func (l realLedger) client(t *testing.T) *stacktest.Client {
	return stacktest.NewClient(t, l.URL, l.alice.Key)
}

func (l realLedger) call(t *testing.T, contract, action, args string) outcome {
	t.Helper()
	answer := l.client(t).Call(contract, action, args)
	if answer.Field("id") == "" {
		t.Fatalf("no transaction was made: %s", answer.Body)
	}
	return outcomeOnLedger(l.receipt(t, answer.Field("id")))
}

func (l realLedger) receiptFor(t *testing.T, reader, id string) outcome {
	var receipt ledger.Receipt
	stacktest.NewClient(t, l.URL, l.keys[reader]).Get("/v1/transactions/" + id).Want(http.StatusOK).Decode(&receipt)
	return outcomeOnLedger(receipt)
}

func outcomeOnLedger(receipt ledger.Receipt) outcome {
	got := outcome{ID: receipt.ID.String(), Status: string(receipt.Status), Time: receipt.Time,
		Args: json.RawMessage(receipt.Actions[0].Args), Result: json.RawMessage(receipt.Result)}
	if receipt.Error != nil {
		got.Code = receipt.Error.Code
	}
	for _, action := range receipt.Actions {
		for _, event := range action.Events {
			got.Events = append(got.Events, json.RawMessage(event.Args))
		}
	}
	return got
}

func (l realLedger) receipt(t *testing.T, id string) (receipt ledger.Receipt) {
	t.Helper()
	stacktest.Eventually(t, fmt.Sprintf("transaction %s has ended", id), func() bool {
		l.client(t).Get("/v1/transactions/" + id).Decode(&receipt)
		return receipt.Status != ledger.StatusPending
	})
	return receipt
}

func (l realLedger) settle(t *testing.T) {
	t.Helper()
	horizon := time.Now().Add(time.Minute)
	stacktest.Eventually(t, "the near scheduled actions have run", func() bool {
		return !slices.ContainsFunc(l.scheduled(t), func(action ledger.Scheduled) bool {
			return action.At.Before(horizon)
		})
	})
}

func (l realLedger) scheduled(t *testing.T) (actions []ledger.Scheduled) {
	t.Helper()
	var page struct {
		Items []struct {
			Value ledger.Scheduled `json:"value"`
		} `json:"items"`
	}
	l.client(t).Get("/v1/state/" + ledger.ScheduleContract + "?prefix=action:").Want(http.StatusOK).Decode(&page)
	for _, item := range page.Items {
		actions = append(actions, item.Value)
	}
	return actions
}
