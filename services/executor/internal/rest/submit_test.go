package rest

import (
	"net/http"
	"slices"
	"testing"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/problem"
)

func FuzzParseSubmission(f *testing.F) {
	for _, body := range []string{
		"", "a.b.c", "a.b.c\r\n\r\nd.e.f\r\n", "\uFEFFa.b.c", `"a.b.c"`, `["a.b.c",""]`, `[]`, `{"transaction":" "}`,
		`{"transactions":null}`,
		`{"actions":[{"contract":"token","action":"transfer","args":{"n":[1e9]},"version":1}]}`,
		`{"actions":[null],"transaction":"a"}`,
	} {
		f.Add([]byte(body))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		sent, err := parseSubmission(body)
		status := problem.StatusOf(err)
		if err != nil && status != http.StatusBadRequest && status != http.StatusRequestEntityTooLarge {
			t.Fatalf("the caller would get a 500: %v", err)
		}
		if err == nil && sent.Actions != nil && ledger.NormalizeActions(sent.Actions) == nil {
			// Validators and audits read what the executor vouches for.
			vouched := ledger.Vouch(ledger.Claims{Sender: "alice", Nonce: "1", Actions: sent.Actions})
			_, err := ledger.ParseTransaction(vouched.Body)
			if err != nil && len(vouched.Body) <= ledger.MaxTransactionBytes {
				t.Errorf("the transaction cannot be read back: %v", err)
			}
		}
	})
}

func TestSavedFilesOfTransactionsReadTheSame(t *testing.T) {
	for _, body := range []string{
		"a\nb", "a\r\nb\r\n", "\uFEFFa\r\nb\r\n", "\xff\xfea\x00\r\x00\n\x00b\x00", "\uFEFF[\"a\",\r\n\"b\"]\r\n",
		"\uFEFF{\"transactions\":[\"a\",\"b\"]}",
	} {
		sent, err := parseSubmission([]byte(body))
		if err != nil || !slices.Equal(sent.Transactions, []string{"a", "b"}) {
			t.Errorf("%q reads as %+v: %v", body, sent, err)
		}
	}
}
