package host

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/indenture/indenture/internal/jsonx"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/test/unruly"
)

func saying(text string, repeat int) string {
	return string(jsonx.MustMarshal(map[string]any{"text": text, "repeat": repeat}))
}

func unquote(t *testing.T, result string) (text string) {
	t.Helper()
	if err := jsonx.Unmarshal([]byte(result), &text); err != nil {
		t.Fatal(err)
	}
	return text
}

func TestRunsExecuteInOrderOnPrefetchedValues(t *testing.T) {
	t.Parallel()
	r := newRig(t, Config{})
	var callers sync.WaitGroup
	for range 2 * maxLines {
		callers.Go(func() {
			b := newBook()
			run := contract.Run{Calls: slices.Repeat([]contract.Call{call("add", `{"key":"n"}`)}, 12), Values: []contract.Item{{Key: "n", Value: jsonx.Raw("30")}}, Session: b}
			if err := r.Run(t.Context(), child(unruly.SDK), run); err != nil {
				t.Error(err)
			} else if string(b.state["n"]) != "42" || b.reads != 0 || len(b.outcomes) != 12 || !slices.Equal(b.outcomes[11].Used, []string{"n"}) {
				t.Errorf("n is %s after %d calls and %d reads", b.state["n"], len(b.outcomes), b.reads)
			}
		})
	}
	callers.Wait()
}

func TestRunTooLargeForOneLineGoesOnWithFreshValues(t *testing.T) {
	t.Parallel()
	b, large := newBook(), call("add", fmt.Sprintf(`{"key":"n","text":%q}`, strings.Repeat("x", 700_000)))
	run := contract.Run{Calls: slices.Repeat([]contract.Call{large}, 5), Values: []contract.Item{{Key: "n"}}, Session: b}
	if err := newRig(t, Config{}).Run(t.Context(), child(unruly.SDK), run); err != nil || string(b.state["n"]) != "5" {
		t.Fatalf("n is %s: %v", b.state["n"], err)
	}
}

func TestContractWithoutFeaturesGetsOneCallALineAndNoValues(t *testing.T) {
	t.Parallel()
	b := newBook()
	run := contract.Run{Calls: slices.Repeat([]contract.Call{call("init", "{}")}, 3), Values: []contract.Item{{Key: "n"}}, Session: b}
	if err := newRig(t, Config{}).Run(t.Context(), child(unruly.Plain), run); err != nil || len(b.outcomes) != 3 {
		t.Fatalf("%d calls ended: %v", len(b.outcomes), err)
	}
}

func TestReadsAreAnsweredAsSpecified(t *testing.T) {
	t.Parallel()
	r := newRig(t, Config{})
	id := strings.Repeat("ab", 32)
	for query, want := range map[string]string{
		`"get":[{"key":"a:1"},{"key":"none"}]`:  `{"values":[9007199254740993,null]}`,
		`"get":[]`:                              `{"values":[]}`,
		`"range":{"prefix":"a:","limit":1}`:     `{"items":[{"key":"a:1","value":9007199254740993}],"next":"a:1"}`,
		`"range":{"prefix":"a:","after":"a:1"}`: `{"items":[{"key":"a:é","value":2}],"next":null}`,
		`"range":{"start":"a:é","end":"b"}`:     `{"items":[{"key":"a:é","value":2}],"next":null}`,
		`"transaction":"nonsense"`:              `{"transaction":null}`,
		`"transaction":"` + id + `"`: `{"transaction":{"id":"` + id + `","sender":"bob","status":"executed","time":"1970-01-01T00:00:00.000005Z",` +
			`"actions":[{"contract":"shop","action":"buy","args":{}}],"result":1}}`,
	} {
		b := &book{state: map[string]jsonx.Raw{"a:1": jsonx.Raw("9007199254740993"), "a:é": jsonx.Raw("2"), "b": jsonx.Raw("3")}}
		say := call("say", saying("\r\n"+`{"token":"$TOKEN","unknown":1,`+query+"}\r\n", 1))
		if err := r.Run(t.Context(), child(unruly.Plain), contract.Run{Calls: []contract.Call{say}, Session: b}); err != nil {
			t.Fatal(err)
		}
		if got := unquote(t, string(b.outcomes[0].Result)); got != "200 "+want {
			t.Errorf("%s\n got %s\nwant %s", query, got, want)
		}
	}
}

func TestContractsOwnErrorsAreOutcomes(t *testing.T) {
	t.Parallel()
	r := newRig(t, Config{})
	for action, holds := range map[string]func(*contract.Outcome) bool{
		"refuse":  func(o *contract.Outcome) bool { return o.Refusal.Code == "not_today" && o.Failure == nil },
		"fatal":   func(o *contract.Outcome) bool { return o.Failure.Code == "corrupt" && o.Failure.Fatal },
		"panic":   func(o *contract.Outcome) bool { return o.Failure.Code == "unexpected_error" && o.Failure.Fatal },
		"fragile": func(o *contract.Outcome) bool { return o.Failure.Code == "not_yet" && !o.Failure.Fatal },
	} {
		if outcome, err := r.try(child(unruly.SDK), action, `{"account":"bob"}`); err != nil || !holds(outcome) {
			t.Errorf("%s: %+v, %v", action, outcome, err)
		}
	}
	outcome, err := r.try(child(unruly.Plain), "say", saying(`{"token":"$TOKEN","error":{"kind":"refusal","message":"a\u0000`+strings.Repeat("é", 5000)+`"}}`, 1))
	if err != nil || outcome.Refusal.Code != "refused" || len(outcome.Refusal.Message) > ledger.MaxMessageBytes || strings.Contains(outcome.Refusal.Message, "\x00") {
		t.Errorf("a refusal was not made fit to store: %+v, %v", outcome, err)
	}
}

func TestRefusedReadEndsItsCallAndTheRunGoesOn(t *testing.T) {
	t.Parallel()
	b := newBook()
	b.readErr = &ledger.Error{Code: "invalid_key"}
	run := contract.Run{Calls: []contract.Call{call("add", `{"key":"other"}`), call("add", `{"key":"n"}`)}, Values: []contract.Item{{Key: "n"}}, Session: b}
	err := newRig(t, Config{}).Run(t.Context(), child(unruly.SDK), run)
	if err != nil || b.outcomes[0].Refusal.Code != "invalid_key" || string(b.state["n"]) != "1" {
		t.Fatalf("%+v, %v", b.outcomes, err)
	}
}

func TestDatabaseErrorIsNotTheContractsFault(t *testing.T) {
	t.Parallel()
	r, b := newRig(t, Config{ContractContainers: 1}), newBook()
	b.readErr = errors.New("the database is away")
	run := contract.Run{Calls: []contract.Call{call("say", saying(`{"token":"$TOKEN","get":[{"key":"n"}]}`, 1))}, Session: b}
	if err := r.Run(t.Context(), child(unruly.Plain), run); !errors.Is(err, b.readErr) || len(b.outcomes) > 0 {
		t.Fatalf("%+v, %v", b.outcomes, err)
	}
	r.result(child(unruly.Plain), "init", "{}")
	if started := r.incidents.Load(); started != 1 {
		t.Errorf("%d instances were started", started)
	}
}

func TestBreachesOfTheProtocolAreFatal(t *testing.T) {
	t.Parallel()
	r := newRig(t, Config{})
	for name, args := range map[string]string{
		"no JSON":             saying("hello", 1),
		"cut short":           saying(`{"token":"$TOKEN","success":{`, 1),
		"no token":            saying(`{"success":{}}`, 1),
		"no kind of message":  saying(`{"token":"$TOKEN"}`, 1),
		"two kinds":           saying(`{"token":"$TOKEN","success":{},"error":{"kind":"fatal"}}`, 1),
		"unknown error kind":  saying(`{"token":"$TOKEN","error":{"kind":"odd"}}`, 1),
		"wrong type":          saying(`{"success":{"writes":[]},"token":"$TOKEN"}`, 1),
		"repeated key":        saying(`{"token":"$TOKEN","success":{"writes":{"a":1,"a":2}}}`, 1),
		"oversized body":      saying(strings.Repeat(" ", 1024), maxSendBytes/1024+1),
		"flood of void token": saying(`{"token":"x","get":[]}`+"\n", maxVoidMessages),
	} {
		_, err := r.try(child(unruly.Plain), "say", args)
		if failed, _ := errors.AsType[*contract.Failure](err); failed == nil || failed.Code != codeViolation || !failed.Fatal || failed.Shared {
			t.Errorf("%s: %v", name, err)
		}
	}
	r.result(child(unruly.Plain), "init", "{}")
}

func TestOneKeyNamedOverAndOverIsPastTheReadLimit(t *testing.T) {
	t.Parallel()
	b := &book{state: map[string]jsonx.Raw{"k": jsonx.MustMarshal(strings.Repeat("x", 200_000))}}
	say := call("say", saying(`{"token":"$TOKEN","get":[`+strings.Repeat(`{"key":"k"},`, 5000)+`{"key":"k"}]}`, 1))
	err := newRig(t, Config{}).Run(t.Context(), child(unruly.Plain), contract.Run{Calls: []contract.Call{say}, Session: b})
	if err != nil || b.outcomes[0].Refusal == nil || b.outcomes[0].Refusal.Code != "limit_exceeded" {
		t.Fatalf("%+v, %v", b.outcomes, err)
	}
}

func TestTokensOfAnotherContractOrAnEndedCallAreRefused(t *testing.T) {
	t.Parallel()
	r, own, other := newRig(t, Config{}), child(unruly.Plain), child(unruly.Plain)
	other.Name = "other"
	var secrets map[string]string
	if err := jsonx.Unmarshal([]byte(r.result(other, "secrets", "{}")), &secrets); err != nil {
		t.Fatal(err)
	}
	_, err := jwt.Parse(secrets["bearer"], func(*jwt.Token) (any, error) { return &tokenKey().PublicKey, nil },
		jwt.WithValidMethods([]string{"RS256"}), jwt.WithSubject("other"), jwt.WithIssuer(r.owner.Ledger))
	if err != nil {
		t.Errorf("the connection token: %v", err)
	}
	borrowed := fmt.Sprintf(`{"text":"{\"token\":\"$TOKEN\",\"get\":[]}","bearer":%q}`, secrets["bearer"])
	if got := unquote(t, r.result(own, "say", borrowed)); !strings.HasPrefix(got, "401 ") {
		t.Errorf("another contract's connection token: %s", got)
	}
	if got := r.result(own, "say", saying(`{"token":"$EARLIER","get":[]}`, 1)); !strings.Contains(got, codeVoidToken) {
		t.Errorf("an ended call's token: %s", got)
	}

	ended := r.background(other, "hang")
	r.awaitExchanges(other, 1)
	p, live := r.livePool(other), ""
	p.mu.Lock()
	for live = range p.ready[0].exchanges {
		break
	}
	p.mu.Unlock()
	if got := r.result(own, "say", saying(`{"token":"`+live+`0","success":{}}`, 1)); !strings.Contains(got, codeVoidToken) {
		t.Errorf("the token of another contract's call: %s", got)
	}
	r.stop()
	if err := <-ended; !errors.Is(err, ErrClosed) {
		t.Errorf("the other contract's call ended with %v", err)
	}
}

func (r *rig) awaitExchanges(target *ledger.Contract, count int) {
	eventually(r.t, "the calls are under way", func() bool {
		p, seated := r.livePool(target), 0
		p.mu.Lock()
		defer p.mu.Unlock()
		for _, in := range p.ready {
			seated += len(in.exchanges)
		}
		return seated == count
	})
}

func TestTimeHasSixDecimals(t *testing.T) {
	for _, nanoseconds := range []int{0, 1000, 120_000_000, 999_999_999} {
		at := time.Date(2026, 1, 2, 3, 4, 5, nanoseconds, time.FixedZone("", 3600))
		if got, want := string(appendTime(nil, at)), at.UTC().Format(`"2006-01-02T15:04:05.000000Z"`); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func BenchmarkRun(b *testing.B) {
	r := newRig(b, Config{})
	r.result(child(unruly.SDK), "init", "{}")
	for _, size := range []int{1, 50} {
		b.Run(fmt.Sprint("calls=", size), func(b *testing.B) {
			calls, target := slices.Repeat([]contract.Call{call("add", `{"key":"n"}`)}, size), child(unruly.SDK)
			b.ReportAllocs()
			b.SetParallelism(16)
			b.RunParallel(func(pb *testing.PB) {
				for session := newBook(); pb.Next(); session.outcomes = session.outcomes[:0] {
					if err := r.Run(context.Background(), target, contract.Run{Calls: calls, Values: []contract.Item{{Key: "n"}}, Session: session}); err != nil {
						b.Error(err)
					}
				}
			})
			b.ReportMetric(float64(b.N*size)/b.Elapsed().Seconds(), "calls/s")
		})
	}
}
