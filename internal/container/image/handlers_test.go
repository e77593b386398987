package image

import (
	"fmt"
	"testing"

	"github.com/indenture/indenture/internal/ledger/abi"
)

func TestHandlersMustCoverTheABI(t *testing.T) {
	const document = `{"abi":1,"actions":{"a":{}},"notifications":[{"contract":"token","action":"issue"}]}`
	declared, err := abi.Load([]byte(document))
	if err != nil {
		t.Fatal(err)
	}
	shown := []string{"token/issue"}
	for want, handled := range map[string]handlers{
		"<nil>": {[]string{"a", "unlisted"}, shown},
		"abi.json lists the action a, which has no handler":                      {nil, shown},
		"abi.json lists the notification token/issue, which has no handler":      {[]string{"a"}, nil},
		"abi.json does not list the action init, so its handler would never run": {[]string{"a", "init"}, shown},
	} {
		if got := fmt.Sprint(handled.cover(declared)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
