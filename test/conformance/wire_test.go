package conformance

import (
	"bufio"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/testkit/needs"
	indenture "github.com/indenture/indenture/sdk/go"
	"github.com/indenture/indenture/test/conformance/probe"
)

const (
	patience       = 2 * time.Minute
	beProbeSetting = "CONFORMANCE_BE_PROBE"
)

func TestMain(m *testing.M) {
	if os.Getenv(beProbeSetting) != "" {
		indenture.Main(probe.Contract)
		return
	}
	m.Run()
}

// The executor decides when it sends runs and values, so only a script can pin down what an SDK does with them.
func TestSDKsSpeakTheProtocol(t *testing.T) {
	for language, words := range map[string][]string{
		"go": {os.Args[0]}, "python": {"python3", "contract.py"}, "js": {"node", "main.js"},
	} {
		for _, network := range []string{"unix", "tcp"} {
			t.Run(language+" over "+network, func(t *testing.T) {
				t.Parallel()
				w := listen(t, network)
				command := exec.CommandContext(t.Context(), needs.Program(t, words[0]), words[1:]...)
				if language != "go" {
					command.Dir = project(t, language)
				}
				command.Env = append(os.Environ(), beProbeSetting+"=1", "INDENTURE_ADDRESS="+w.address,
					"INDENTURE_TOKEN=secret", "INDENTURE_CONTRACT=probe")
				start(t, command)

				w.runSharesValuesAndWrites()
				w.readFollowsEarlierEndings()
				w.waitingReadHoldsUpNoOtherLine()
				w.randomStreamIsTheSpecifiedOne()
				w.longLinesSurviveBeingCut()
				w.unexpectedErrorKeepsItsTextOutOfTheBlock()
				w.hugeEndingFailsOnlyItsOwnCall()
				close(w.lines)
				if err := command.Wait(); err != nil {
					t.Errorf("at the end of the stream: %v", err)
				}
			})
		}
	}
}

func (w *wire) runSharesValuesAndWrites() {
	w.send(`{"n":"1","absent":null,"object":{"a":1},"unused":1}`, `["add","n","1"],["get","absent"]`,
		`["add","n","50"],["tamper","object"],["refuse","no"]`,
		`["add","n","1"],["put","new",1],["get","new"],["get","object"]`, `["get","new"],["delete","n"]`, `["get","n"]`)
	w.expectEnding(0, `["2",null]`, "absent", "n")
	w.expectEnding(1, "no", "n", "object")
	w.expectEnding(2, `["3",1,{"a":1}]`, "n", "object")
	w.expectEnding(3, `[1]`, "new")
	w.expectEnding(4, `[null]`, "n")
}

func (w *wire) readFollowsEarlierEndings() {
	// Enough calls that the SDK no longer waits for each ending to be delivered.
	calls := slices.Repeat([]string{`["add","n","1"]`}, 600)
	w.send(`{"n":null}`, append(calls, `["get","far"]`, `["put","n","0"],["get","dropped"]`, `["get","n"]`)...)
	for i := range calls {
		w.expectEnding(i, fmt.Sprintf(`["%d"]`, i+1), "n")
	}
	w.expectGet(600, "far") <- `{"values":[7],"new_member":1}`
	w.expectEnding(600, `[7]`)
	w.expectGet(601, "dropped") <- `{"error":{"code":"call_ended","message":"no more"}}`
	w.expectEnding(602, `["600"]`, "n")
}

func (w *wire) waitingReadHoldsUpNoOtherLine() {
	w.send(`{}`, `["get","slow"]`)
	slow := w.expectGet(0, "slow")
	w.send(`{}`, `["get","quick"]`)
	w.expectGet(0, "quick") <- `{"values":[1]}`
	w.expectEnding(0, `[1]`)
	slow <- `{"values":[2]}`
	w.expectEnding(0, `[2]`)
}

func (w *wire) randomStreamIsTheSpecifiedOne() {
	var stream []byte
	for block := range uint64(2) {
		sum := sha256.Sum256(binary.BigEndian.AppendUint64([]byte("indenture-random-1"+strings.Repeat("\xab", 32)),
			block))
		stream = append(stream, sum[:]...)
	}
	w.send(`{}`, `["random_bytes",3],["random_bytes",0],["random_bytes",40],["random_below",1000]`)
	w.expectEnding(0, fmt.Sprintf(`["%x","","%x",%d]`, stream[:3], stream[3:43],
		binary.BigEndian.Uint64(stream[43:])%1000))
}

func (w *wire) longLinesSurviveBeingCut() {
	text := strings.Repeat("é😀x", 35_000)
	w.send(`{"long":"`+text+`"}`, slices.Repeat([]string{`["get","long"]`}, 12)...)
	for i := range 12 {
		w.expectEnding(i, `["`+text+`"]`, "long")
	}
}

func (w *wire) unexpectedErrorKeepsItsTextOutOfTheBlock() {
	w.send(`{}`, `["s3cret"]`)
	want := indenture.Error{
		Kind: indenture.KindFatal, Code: "unexpected_error", Message: "run failed; the cause is in the contract's log",
	}
	if got := w.next(0).Error; got == nil || *got != want {
		w.t.Fatalf("ended with %v", got)
	}
	w.send(`{}`, `["fatal","broken"]`, `["recoverable","busy"]`)
	for i, want := range []indenture.Error{
		{Kind: indenture.KindFatal, Code: "broken", Message: "give up"},
		{Kind: indenture.KindRecoverable, Code: "busy", Message: "try again"},
	} {
		if got := w.next(i).Error; got == nil || *got != want {
			w.t.Fatalf("ended with %v, want %v", got, want)
		}
	}
}

func (w *wire) hugeEndingFailsOnlyItsOwnCall() {
	huge := `["put","n",2]` + strings.Repeat(`,["get","long"]`, 90)
	w.send(`{"n":1,"long":"`+strings.Repeat("x", 200_000)+`"}`, huge, `["get","n"]`)
	w.expectEnding(0, "limit_exceeded", "long")
	w.expectEnding(1, `[1]`, "n")
}

// wire plays the executor's side.
type wire struct {
	t        *testing.T
	address  string
	lines    chan string
	messages chan message
}

type message struct {
	Token   string
	Get     []indenture.Key
	Success *struct{ Result json.RawMessage }
	Error   *indenture.Error
	Used    []string
	answer  chan string
}

func listen(t *testing.T, network string) *wire {
	w := &wire{t: t, lines: make(chan string, 8), messages: make(chan message, 1024)}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /v1/connect", w.stream)
	routes.HandleFunc("POST /v1/send", w.receive)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer secret" {
			t.Errorf("%s came without the token", r.URL)
		}
		routes.ServeHTTP(out, r)
	}))
	w.address = "http://" + server.Listener.Addr().String()
	if network == "unix" {
		dir, err := os.MkdirTemp("", "wire") // a socket's path is short, unlike the test's folder
		must(t, err)
		t.Cleanup(func() { _ = os.RemoveAll(dir) })
		must(t, server.Listener.Close())
		server.Listener, err = new(net.ListenConfig).Listen(t.Context(), "unix", filepath.Join(dir, "s"))
		must(t, err)
		w.address = "unix://" + filepath.Join(dir, "s")
	}
	server.Start()
	t.Cleanup(server.Close)
	return w
}

func (w *wire) stream(out http.ResponseWriter, r *http.Request) {
	if r.URL.Query().Get("features") != "prefetch,runs" {
		w.t.Errorf("connected as %s", r.URL)
	}
	for {
		select {
		case line, open := <-w.lines:
			if !open {
				return
			}
			_, _ = io.WriteString(out, "\n"+line+"\n") // after a heartbeat
			_ = http.NewResponseController(out).Flush()
		case <-r.Context().Done():
			return
		}
	}
}

func (w *wire) receive(out http.ResponseWriter, r *http.Request) {
	var answers strings.Builder
	for lines := bufio.NewReader(r.Body); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			break
		}
		m := message{answer: make(chan string, 1)}
		if err := json.Unmarshal(line, &m); err != nil {
			w.t.Errorf("%v: %s", err, line)
		}
		if m.Get == nil {
			m.answer <- "{}"
		}
		w.messages <- m
		select {
		case answer := <-m.answer:
			answers.WriteString(answer + "\n")
		case <-w.t.Context().Done():
		}
	}
	_, _ = io.WriteString(out, answers.String())
}

// send sends one line, whose calls have their positions as tokens.
func (w *wire) send(values string, steps ...string) {
	calls := make([]string, len(steps))
	for i := range steps {
		calls[i] = fmt.Sprintf(`{"token":"%d","id":%q,"code":"probe","action":"run","sender":"alice",`+
			`"args":{"steps":[%s]},"time":"2030-01-02T03:04:05.6789Z","seed":%[2]q,"new_member":[]}`, i, itemHash,
			steps[i])
	}
	w.lines <- `{"calls":[` + strings.Join(calls, ",") + `],"values":` + values + `,"new_member":{}}`
}

func (w *wire) next(call int) (m message) {
	w.t.Helper()
	select {
	case m = <-w.messages:
	case <-time.After(patience):
	}
	if m.Token != fmt.Sprint(call) {
		w.t.Fatalf("waited for call %d, and got %+v", call, m)
	}
	return m
}

func (w *wire) expectGet(call int, key string) chan<- string {
	w.t.Helper()
	m := w.next(call)
	if len(m.Get) != 1 || m.Get[0].Key != key {
		w.t.Fatalf("waited for a read of %s, and got %+v", key, m)
	}
	return m.answer
}

// expectEnding wants a result, or else a refusal's code.
func (w *wire) expectEnding(call int, want string, used ...string) {
	w.t.Helper()
	m := w.next(call)
	right := m.Success != nil && sameJSON(m.Success.Result, []byte(want)) ||
		m.Error != nil && m.Error.Kind == indenture.KindRefusal && m.Error.Code == want
	slices.Sort(m.Used)
	if !right || !slices.Equal(m.Used, used) {
		w.t.Fatalf("call %d ended with %.200s %v using %v, want %.200s using %v", call, m.Success, m.Error, m.Used,
			want, used)
	}
}
