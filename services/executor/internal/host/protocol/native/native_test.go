package native

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/testkit/unruly"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/host"
	"github.com/indenture/indenture/services/executor/internal/host/hosttest"
	"github.com/indenture/indenture/services/executor/internal/host/protocol/protocoltest"
	"github.com/indenture/indenture/services/executor/internal/host/runtime"
)

func TestMain(m *testing.M) { hosttest.Main(m) }

var plain = hosttest.Child(unruly.Plain)

func newRig(t testing.TB) *hosttest.Rig {
	return hosttest.New(t, host.Config{}, Protocol{}, hosttest.Processes(t))
}

// say makes the plain contract post text to /v1/send so many times over, and return the status and answer.
func say(text string, repeat int) contract.Call {
	return hosttest.Call("say", string(jsonx.MustMarshal(map[string]any{"text": text, "repeat": repeat})))
}

// outcomeOf runs a call of the plain contract on a state.
func outcomeOf(t *testing.T, r *hosttest.Rig, state map[string]jsonx.Raw, call contract.Call) *contract.Outcome {
	t.Helper()
	session := &hosttest.Session{State: state}
	if err := r.Run(t.Context(), plain, contract.Run{Calls: []contract.Call{call}, Session: session}); err != nil {
		t.Fatal(err)
	}
	return session.Outcomes[0]
}

// answerTo returns what the executor answered to the text of a say.
func answerTo(t *testing.T, r *hosttest.Rig, state map[string]jsonx.Raw, call contract.Call) (text string) {
	t.Helper()
	if err := jsonx.Unmarshal(outcomeOf(t, r, state, call).Result, &text); err != nil {
		t.Fatal(err)
	}
	return text
}

func TestSuite(t *testing.T) {
	t.Parallel()
	protocoltest.Run(t, protocoltest.Subject{
		Protocol: Protocol{}, Prefetches: true,
		Runtime: func(t testing.TB) runtime.Runtime { return hosttest.Processes(t) },
		Read:    say(`{"token":"$TOKEN","get":[{"key":"n"}]}`, 1),
		Refuse: func(message string) contract.Call {
			quoted := string(jsonx.MustMarshal(message))
			return say(`{"token":"$TOKEN","error":{"kind":"refusal","message":`+quoted+`}}`, 1)
		},
		Breaches: map[string]contract.Call{
			"no JSON":                 say("hello", 1),
			"cut short":               say(`{"token":"$TOKEN","success":{`, 1),
			"no token":                say(`{"success":{}}`, 1),
			"no kind of message":      say(`{"token":"$TOKEN"}`, 1),
			"two kinds":               say(`{"token":"$TOKEN","success":{},"error":{"kind":"fatal"}}`, 1),
			"unknown error kind":      say(`{"token":"$TOKEN","error":{"kind":"odd"}}`, 1),
			"wrong type":              say(`{"success":{"writes":[]},"token":"$TOKEN"}`, 1),
			"repeated key":            say(`{"token":"$TOKEN","success":{"writes":{"a":1,"a":2}}}`, 1),
			"oversized body":          say(strings.Repeat(" ", 1024), maxSendBytes/1024+1),
			"flood of invalid tokens": say(`{"token":"x","get":[]}`+"\n", 10_000),
		},
	})
}

func TestReadsAreAnsweredAsSpecified(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	id := strings.Repeat("ab", 32)
	state := map[string]jsonx.Raw{"a:1": jsonx.Raw("9007199254740993"), "a:é": jsonx.Raw("2"), "b": jsonx.Raw("3")}
	for query, want := range map[string]string{
		`"get":[{"key":"a:1"},{"key":"none"}]`:  `{"values":[9007199254740993,null]}`,
		`"get":[]`:                              `{"values":[]}`,
		`"range":{"prefix":"a:","limit":1}`:     `{"items":[{"key":"a:1","value":9007199254740993}],"next":"a:1"}`,
		`"range":{"prefix":"a:","after":"a:1"}`: `{"items":[{"key":"a:é","value":2}],"next":null}`,
		`"range":{"start":"a:é","end":"b"}`:     `{"items":[{"key":"a:é","value":2}],"next":null}`,
		`"transaction":"nonsense"`:              `{"transaction":null}`,
		`"transaction":"` + id + `"`: `{"transaction":{"id":"` + id + `","sender":"bob","status":"executed",` +
			`"time":"1970-01-01T00:00:00.000005Z","actions":[{"contract":"shop","action":"buy","args":{}}],` +
			`"result":1}}`,
	} {
		got := answerTo(t, r, state, say("\r\n"+`{"token":"$TOKEN","unknown":1,`+query+"}\r\n", 1))
		if got != "200 "+want {
			t.Errorf("%s\n got %s\nwant %s", query, got, want)
		}
	}
}

func TestOneKeyNamedOverAndOverIsPastTheReadLimit(t *testing.T) {
	t.Parallel()
	state := map[string]jsonx.Raw{"k": jsonx.MustMarshal(strings.Repeat("x", 200_000))}
	get := say(`{"token":"$TOKEN","get":[`+strings.Repeat(`{"key":"k"},`, 5000)+`{"key":"k"}]}`, 1)
	outcome := outcomeOf(t, newRig(t), state, get)
	if outcome.Refusal == nil || outcome.Refusal.Code != "limit_exceeded" {
		t.Fatalf("%+v", outcome)
	}
}

func TestTokensOfAnotherContractOrAnEndedCallAreRefused(t *testing.T) {
	t.Parallel()
	r, other := newRig(t), hosttest.Child(unruly.Plain)
	other.Name = "other"
	var secrets map[string]string
	if err := jsonx.Unmarshal([]byte(r.Result(other, "secrets", "{}")), &secrets); err != nil {
		t.Fatal(err)
	}
	_, err := jwt.Parse(secrets["bearer"], func(*jwt.Token) (any, error) { return &hosttest.TokenKey().PublicKey, nil },
		jwt.WithValidMethods([]string{"RS256"}), jwt.WithSubject("other"), jwt.WithIssuer(hosttest.Issuer))
	if err != nil {
		t.Errorf("the connection token: %v", err)
	}
	borrowed := fmt.Sprintf(`{"text":"{\"token\":\"$TOKEN\",\"get\":[]}","bearer":%q}`, secrets["bearer"])
	if got := answerTo(t, r, nil, hosttest.Call("say", borrowed)); !strings.HasPrefix(got, "401 ") {
		t.Errorf("another contract's connection token: %s", got)
	}
	const invalid = `200 {"error":{"code":"invalid_token","message":"the token names no call`
	if got := answerTo(t, r, nil, say(`{"token":"$EARLIER","get":[]}`, 1)); !strings.HasPrefix(got, invalid) {
		t.Errorf("an ended call's token: %s", got)
	}

	ended := r.Background(other, "hang")
	live := strings.TrimPrefix(r.AwaitLines(other.Name, "token ", 1)[0].Text, "token ")
	if got := answerTo(t, r, nil, say(`{"token":"`+live+`","success":{}}`, 1)); !strings.HasPrefix(got, invalid) {
		t.Errorf("the token of another contract's call: %s", got)
	}
	r.Stop()
	if err := <-ended; !errors.Is(err, host.ErrClosed) {
		t.Errorf("the other contract's call ended with %v", err)
	}
}

func TestTimeHasSixDecimals(t *testing.T) {
	for _, nanoseconds := range []int{0, 1000, 120_000_000, 999_999_999} {
		at := time.Date(2026, 1, 2, 3, 4, 5, nanoseconds, time.FixedZone("", 3600))
		if got, want := string(appendTime(nil, at)), at.UTC().Format(`"2006-01-02T15:04:05.000000Z"`); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
