// Package validators tests policies, finality, forgeries and failover with real processes.
package validators

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

var names = []string{"v1", "v2", "v3", "v4"}

const payment = `{"to":"alice","amount":"1","symbol":"EUR"}`

// set is a ledger with four validators, and token's code under three policies: token has majority,
// open has any, and named needs v4 too. Admin holds EUR in each.
type set struct {
	*stacktest.Stack
	members map[string]*stacktest.Process
	// withheld keeps v3's votes from the executor, though v3 goes on asking for ballots.
	withheld atomic.Bool
}

func newSet(t *testing.T) *set {
	s := &set{Stack: stacktest.Dev(t), members: map[string]*stacktest.Process{}}
	forward := proxyTo(s.URL)
	slow := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !s.withheld.Load() || !strings.HasSuffix(r.URL.Path, "/votes") {
			forward.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(slow.Close)
	s.EnrolValidators(names...)
	for _, name := range names {
		executor := s.URL
		if name == "v3" {
			executor = slow.URL
		}
		s.members[name] = s.ServeValidator(name, "--executor-url", executor)
	}
	deployPolicies(t, s.Stack)
	return s
}

func proxyTo(address string) http.Handler {
	target, _ := url.Parse(address)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.FlushInterval, proxy.ErrorLog = -1, log.New(io.Discard, "", 0)
	return proxy
}

func deployPolicies(t *testing.T, stack *stacktest.Stack) {
	stack.MustRun("bundled", "deploy", "--bundled", "processes")
	stack.Admin.CreateAccount("alice")
	for _, err := range []error{deployToken(t, stack, "open", system.Definition{Policy: ledger.PolicyAny}),
		deployToken(t, stack, "named",
			system.Definition{Policy: ledger.PolicyMajorityWithOneOf, Validators: []string{"v4"}})} {
		if err != nil {
			t.Fatal(err)
		}
	}
	for _, contract := range []string{"token", "open", "named"} {
		stack.Admin.Call(contract, "create", `{"symbol":"EUR","decimals":0}`).Want(200)
		stack.Admin.Call(contract, "issue", `{"to":"admin","amount":"1000000","symbol":"EUR"}`).Want(200)
	}
}

// deployToken registers token's image under another name.
func deployToken(t *testing.T, stack *stacktest.Stack, name string, terms system.Definition) error {
	token := stack.Admin.Get("/v1/contracts/token").Want(200)
	terms.Image, terms.ImageHash, terms.ABI = token.Field("image"), token.Field("image_hash"),
		jsonx.Raw(token.Field("abi"))
	_, err := stack.AdminSigner().Execute(t.Context(), ledger.ContractsContract, "create",
		system.CreateContract{Name: name, Definition: terms})
	return err
}

func adminOf(t *testing.T, stack *stacktest.Stack) *stacktest.Client {
	return stacktest.NewClient(t, stack.URL, stack.Admin.Key)
}

func TestFourValidators(t *testing.T) {
	t.Parallel()
	s := newSet(t)
	for _, test := range []struct {
		name string
		run  func(*testing.T, *set)
	}{
		{"votes are stored with the block, and cosignatures make it irreversible", testVotes},
		{"governance needs the sender's signature", testGovernance},
		{"a policy that cannot be met is refused, and a contract can insist on signatures", testTerms},
		{"a validator serves reads and takes no writes", testReads},
		{"a slow validator delays nothing", testSlow},
		{"a two-phase commit gets its votes", testCoordination},
		{"guarded calls wait for a quorum, and others go on", testOutage},
		{"an executor that lies gets no signature", testForgeries},
		{"validators join and leave, and a lost set is replaced", testMembership},
	} {
		if !t.Run(test.name, func(t *testing.T) { test.run(t, s) }) {
			return // the next would start from a broken set
		}
	}
	s.MustRun("verify", "--data", s.Dir, "--execute", "--bundled", "processes", "--execution-timeout", "1m")
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func holds(t testing.TB, got any, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(fmt.Sprint(got), want) {
			t.Errorf("no %q in %v", want, got)
		}
	}
}

func number(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64)
	return n
}

func pay(admin *stacktest.Client, contract string) *stacktest.Response {
	return admin.Call(contract, "transfer", payment).Want(http.StatusOK)
}

// payLater returns the id of a payment that is seen to wait for validators, with what it lacks.
func payLater(t *testing.T, admin *stacktest.Client, contract, lacks string) string {
	t.Helper()
	id := admin.Post("/v1/calls/"+contract+"/transfer?wait=0s", payment).Want(http.StatusAccepted).Field("id")
	stacktest.Eventually(t, "the call says that "+lacks, func() bool {
		shown := admin.Get("/v1/transactions/" + id).Want(200)
		if shown.Field("status") != "pending" {
			t.Fatalf("it did not wait: %s", shown.Body)
		}
		return shown.Field("reason") == "awaiting_quorum" && strings.Contains(shown.Field("detail"), lacks)
	})
	return id
}

func outcomeOf(t *testing.T, admin *stacktest.Client, id string) (outcome *stacktest.Response) {
	t.Helper()
	stacktest.Eventually(t, id+" is in a block", func() bool {
		outcome = admin.Get("/v1/transactions/" + id + "?wait=5s").Want(200)
		return outcome.Field("status") != "pending"
	})
	return outcome
}

// awaitSameState waits until a validator has the executor's newest block, and compares their states.
func awaitSameState(t *testing.T, admin *stacktest.Client, address string) {
	t.Helper()
	own, head := admin.At(address), admin.Get("/v1/ledger").Field("head.block_num")
	stacktest.Eventually(t, address+" has caught up", func() bool {
		shown, err := own.Try(http.MethodGet, "/v1/ledger", nil)
		return err == nil && number(shown.Field("head.block_num")) >= number(head)
	})
	for _, path := range []string{
		"/v1/blocks/" + head, "/v1/state/token", "/v1/state/open", "/v1/state/named", "/v1/state/sys.accounts",
	} {
		equal(t, address+path, string(own.Get(path).Want(200).Body), string(admin.Get(path).Body))
	}
}
