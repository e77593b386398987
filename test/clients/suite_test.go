package clients_test

import (
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/keyfile"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

type object = map[string]any

// ledgerUnderTest has a validator, and accounts that have only a key that signs.
type ledgerUnderTest struct {
	stack *stacktest.Stack
	info  *client.Info
	pems  map[string]string
}

func openLedger(t *testing.T, stack *stacktest.Stack) *ledgerUnderTest {
	info, err := stack.Admin.Ledger().Info(t.Context())
	must(t, err)
	l := &ledgerUnderTest{stack, info, map[string]string{}}
	_, edwards, _ := ed25519.GenerateKey(nil)
	nist, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	for name, key := range (object{"edwards": edwards, "nist": nist}) {
		path := filepath.Join(t.TempDir(), "key.pem")
		must(t, keyfile.WriteKey(path, key))
		stack.MustRun("account", "create", name, "--public-key", path, "--no-api-key")
		text, err := os.ReadFile(path)
		must(t, err)
		l.pems[name] = strings.ReplaceAll(string(text), "\n", "\r\n")
	}
	return l
}

// use is one test's use of one client, with a token of its own of which admin holds 100.
type use struct {
	*ledgerUnderTest
	t      *testing.T
	driver driver
	symbol string
}

type answer struct{ jsonx.Raw }

func (a answer) field(path string) string { return stacktest.Field(a.Raw, path) }

func (u use) try(op string, members ...object) answer {
	request := object{"op": op, "url": u.stack.URL, "api_key": u.stack.Admin.Key, "ledger": u.info.ID}
	for _, more := range members {
		maps.Copy(request, more)
	}
	return answer{u.driver(u.t, jsonx.MustMarshal(request))}
}

func (u use) do(op string, members ...object) answer {
	u.t.Helper()
	var outcome struct {
		OK    jsonx.Raw `json:"ok"`
		Error string    `json:"error"`
	}
	got := u.try(op, members...)
	if err := jsonx.Unmarshal(got.Raw, &outcome); err != nil || outcome.Error != "" {
		u.t.Fatalf("%s gave %s", op, got)
	}
	return answer{outcome.OK}
}

func (u use) want(got any, want string) {
	u.t.Helper()
	if fmt.Sprint(got) != want {
		u.t.Errorf("got %s, want %s", got, want)
	}
}

func (u use) fails(kind, code, op string, members ...object) answer {
	u.t.Helper()
	got := u.try(op, members...)
	if got.field("error") != kind || code != "" && got.field("code") != code {
		u.t.Errorf("%s gave %s, want %s %s", op, got, kind, code)
	}
	return got
}

func call(contract, action string, args any) object {
	return object{"actions": []object{{"contract": contract, "action": action, "args": args}}}
}

func (u use) pay(to, amount string) object {
	return call("token", "transfer", object{"to": to, "amount": amount, "symbol": u.symbol})
}

func (u use) wantBalance(account, want string) {
	u.t.Helper()
	u.want(u.do("state", call("token", "", nil), object{"key": "balance:" + u.symbol + ":" + account}), want)
}

func (u use) through(faults ...fault) object {
	return object{"url": troubled(u.t, u.stack.URL, false, faults...)}
}

func (u use) signedBy(account string) object {
	return object{"api_key": "", "account": account, "pem": u.pems[account]}
}

func runSuite(t *testing.T, l *ledgerUnderTest, language string, d driver) {
	for name, test := range suite {
		t.Run(name, func(t *testing.T) {
			symbol := language + rand.Text()[:8]
			l.stack.Admin.CreateToken(symbol, "100", "admin")
			test(use{l, t, d, symbol})
		})
	}
}

var suite = map[string]func(u use){
	"errors have kinds": func(u use) {
		u.fails("Refused", "insufficient_funds", "send", u.pay("nist", "101"))
		u.fails("LedgerError", "invalid_args", "send", u.pay("nist", "many"))
		u.fails("LedgerError", "unauthenticated", "send", u.pay("nist", "1"), object{"api_key": "wrong"})
		u.fails("Aborted", "expired", "send", u.pay("nist", "1"), u.through(expired))
		u.want(u.do("dry_run", u.pay("nist", "1")), `"executed"`)
		u.wantBalance("nist", "null")
	},
	"an account with only a key signs and reads": func(u use) {
		for account := range u.pems {
			u.do("send", u.pay(account, "5"))
			u.do("send", u.pay("admin", "2"), u.signedBy(account), u.through(loseAnswer, pass))
			key := object{"key": "balance:" + u.symbol + ":" + account}
			u.want(u.do("state", call("token", "", nil), key, u.signedBy(account)), `"3"`)
			u.want(u.do("dry_run", u.pay("admin", "1"), u.signedBy(account)), `"executed"`)
		}
	},
	"a call takes effect once through any trouble": func(u use) {
		u.do("send", u.pay("nist", "1"), u.through(overloaded, loseAnswer, badGateway, loseAnswer, pass))
		u.do("send", u.pay("nist", "1"), u.through(impatient))
		u.wantBalance("nist", `"2"`)
	},
	"a call whose outcome is unknown can be sent again": func(u use) {
		lost := u.fails("OutcomeUnknown", "", "send", u.pay("nist", "1"), u.through(loseAnswer, badGateway, revoked))
		again := object{"idempotency_key": lost.field("idempotency_key")}
		id := u.do("send", u.pay("nist", "1"), again)
		u.want(u.do("send", u.pay("nist", "1"), again), id.String())
		u.fails("LedgerError", "idempotency_key_reused", "send", u.pay("nist", "2"), again)
		u.wantBalance("nist", `"1"`)
		down := object{"url": troubled(u.t, u.stack.URL, true, badGateway), "timeout_ms": 200}
		u.fails("OutcomeUnknown", "", "send", u.pay("nist", "1"), down)
	},
	"only the ledger's answer is taken for the outcome": func(u use) {
		u.fails("OutcomeUnknown", "", "send", u.pay("nist", "1"), u.through(loseAnswer, badGateway, forbidden))
		u.fails("OutcomeUnknown", "", "send", u.pay("nist", "1"), u.through(loseAnswer, badGateway, keyExpired))
		u.do("send", u.pay("nist", "1"), u.through(cutShort, noReceipt, pass))
		u.fails("Refused", "busy", "send", u.pay("nist", "1"), u.through(busyRefusal))
		if got := u.try("send", u.pay("nist", "1"), object{"idempotency_key": " "}); got.field("error") == "" {
			u.t.Errorf("a blank key gave %s", got)
		}
		u.wantBalance("nist", `"3"`)
	},
	"an absurd number stops no reader": func(u use) {
		state := answerWith(http.StatusOK, "application/json",
			`{"value":"read","more":[1e9999999999999999999999,`+strings.Repeat("9", 5000)+`]}`)
		u.want(u.do("state", call("token", "", nil), object{"key": "k"}, u.through(state)), `"read"`)
	},
	"numbers and text stay exact": func(u use) {
		const value = `[123456789012345678901234567890,0.12345678901234567890123,-9007199254740993,0.5,"é\"n1\\","s"]`
		key := u.symbol + "/ä ?#%"
		u.do("send", call("sys.accounts", "set_data", object{"key": key, "value": jsonx.Raw(value)}))
		u.want(u.stack.Admin.State("sys.accounts", "data:admin:"+key), value)
		u.want(u.do("state", call("sys.accounts", "", nil), object{"key": "data:admin:" + key}), value)
	},
	"a collection is read in pages": func(u use) {
		u.do("send", u.pay("nist", "10"))
		u.do("send", u.pay("edwards", "9"))
		mine := []any{"symbol", "in", []string{u.symbol, `a,"b")\`}}
		all := u.do("collection", object{"where": []any{mine}, "order": []string{"amount.desc"}}, u.through(badGateway))
		u.want(all.field("0.value")+" "+all.field("1.value")+" "+all.field("2.value"), "81 10 9")
		u.want(u.do("collection", object{
			"where": []any{mine, []any{"amount", "lt", 11}}, "select": []string{"count()", "total:amount.sum()"},
		}), `[{"count":2,"total":"19"}]`)
		u.fails("LedgerError", "invalid_query", "collection", object{"where": []any{[]any{"colour", "eq", "red"}}})
	},
	"the feed resumes": func(u use) {
		u.do("send", u.pay("nist", "1"))
		u.do("send", u.pay("nist", "2"))
		first := u.do("events", object{"key": u.symbol, "count": 1}, u.through(loseAnswer, overloaded))
		rest := u.do("events", object{"key": u.symbol, "count": 2, "cursor": first.field("0.cursor")})
		u.want(first.field("0.balance")+" "+rest.field("0.balance")+" "+rest.field("1.balance"), "100 99 97")
		u.fails("LedgerError", "invalid_cursor", "events", object{"key": u.symbol, "count": 1, "cursor": "v1-0"})
	},
	"the generated client works": func(u use) {
		u.want(u.do("typed", object{"key": u.symbol + "2"}), `["7.25","7.25"]`)
	},
	"proofs verify offline":             testProofs,
	"a proof reveals sealed parts":      testRevealedParts,
	"proofs follow the executor's keys": testReplacedKeys,
}
