package conformance

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/app/scaffold"
)

// world is a ledger or a harness, on which the probe is deployed as "probe" and as "peer".
type world interface {
	// call sends as alice.
	call(t *testing.T, contract, action, args string) outcome
	// settle returns when every action scheduled for up to a second ahead has run.
	settle(t *testing.T)
	// upgrade gives the probe the ABI in a file, and runs its migration.
	upgrade(t *testing.T, abiPath string)
	// keysFor and receiptFor return what a reader sees.
	keysFor(t *testing.T, reader, contract, prefix string) []string
	receiptFor(t *testing.T, reader, id string) outcome
}

type outcome struct {
	ID, Status, Code string
	Time             time.Time
	Args, Result     json.RawMessage
	Events           []json.RawMessage // their args
}

// tester sends the probe's steps, written as JSON without the outer brackets.
type tester struct {
	*testing.T
	world
}

func (t tester) run(contract, steps string, values ...any) outcome {
	t.Helper()
	return t.call(t.T, contract, "run", `{"steps":[`+fmt.Sprintf(steps, values...)+`]}`)
}

func (t tester) reads(got outcome, want string, values ...any) {
	t.Helper()
	want = "[" + fmt.Sprintf(want, values...) + "]"
	if got.Status != "executed" || !sameJSON(got.Result, []byte(want)) {
		t.Errorf("%s %s\n got %.2000s\nwant %.2000s", got.Status, got.Code, got.Result, want)
	}
}

func (t tester) ends(got outcome, status, code string) {
	t.Helper()
	if got.Status != status || got.Code != code {
		t.Errorf("ended as %s %q, want %s %q", got.Status, got.Code, status, code)
	}
}

func (t tester) says(got outcome, want string) {
	t.Helper()
	if events, _ := json.Marshal(got.Events); !sameJSON(events, []byte("["+want+"]")) {
		t.Errorf("%s %s\n got %s\nwant [%s]", got.Status, got.Code, events, want)
	}
}

// sameJSON compares numbers digit for digit, and ignores the order of members and escapes.
func sameJSON(a, b []byte) bool {
	var values [2]any
	for i, text := range [][]byte{a, b} {
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.UseNumber()
		if decoder.Decode(&values[i]) != nil {
			return false
		}
	}
	return reflect.DeepEqual(values[0], values[1])
}

// project writes the probe of the folder "python" or "js" as `indenture init` would, and returns where.
func project(t *testing.T, language string) string {
	dir := t.TempDir()
	around, err := scaffold.Around(os.DirFS(language))
	must(t, err)
	must(t, around.Write(dir))
	document, err := os.ReadFile("probe/abi.json")
	must(t, err)
	must(t, os.WriteFile(dir+"/abi.json", document, 0o644))
	return dir
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
