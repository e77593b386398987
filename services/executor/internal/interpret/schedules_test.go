package interpret

import (
	"testing"

	"github.com/indenture/indenture/internal/ledger"
)

func TestWhatAListenerSetsOffIsNotTheSenders(t *testing.T) {
	actions := []ledger.Trace{
		{Receiver: "token", Code: "token"},
		{Receiver: "trap", Code: "token", Depth: 1},
		{Receiver: "helper", Code: "helper", Depth: 2},
		{Receiver: "further", Code: "helper", Depth: 3},
		{Receiver: "shop", Code: "token", Depth: 1},
		{Receiver: "inline", Code: "inline", Depth: 1},
		{Receiver: "shop", Code: "shop"},
	}
	for name, want := range map[string]string{
		"token": "", "trap": "trap", "helper": "trap", "further": "trap", "inline": "", "shop": "",
	} {
		if got := listenerBehind(actions, name); got != want {
			t.Errorf("%s ran through %q, want %q", name, got, want)
		}
	}
}
