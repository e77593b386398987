package fabric

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/indenture/indenture/internal/ledger"
)

// White space after the first bracket changes no meaning, and makes a shortcut give up.
func TestShortcutsAgreeWithTheGeneralPath(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{
		`"a"`, `"a"`, `"é"`, `""`, `"\u0000\""`, `"\ud800"`, "\"\xff\"", `"a`, `1`, `null`, `{"base64":"AA=="}`,
		`"x","payload":"y"`, `"a" `, ``, `",\"payload\":"`,
	}
	piece := func() string { return pieces[random.IntN(len(pieces))] }
	inputs, events := 0, 0
	for range 2000 {
		rest := piece() + "," + piece() + "]"
		if got, plain := plainInput("f", []byte("["+rest)); plain {
			inputs++
			if want, err := ParseInput("f", []byte("[ "+rest)); err != nil ||
				!slices.EqualFunc(got.Args, want.Args, bytes.Equal) {
				t.Fatalf("[%s: got %q, want %q, %v", rest, got.Args, want.Args, err)
			}
		}
		rest = `"name":` + piece() + `,"payload":` + piece() + "}"
		if got := plainEvent([]byte("{" + rest)); got != nil {
			events++
			want := EventOf(ledger.Event{Event: EventName, Args: []byte("{ " + rest)})
			if want == nil || got.Name != want.Name || !bytes.Equal(got.Payload, want.Payload) {
				t.Fatalf("{%s: got %q, want %q", rest, got, want)
			}
		}
	}
	if inputs < 50 || events < 50 {
		t.Errorf("only %d inputs and %d events took a shortcut", inputs, events)
	}
}
