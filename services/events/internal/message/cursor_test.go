package message_test

import (
	"net/http"
	"testing"

	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/events/internal/message"
)

func TestACursorReadsAsItWasCopied(t *testing.T) {
	anchored := message.Cursor{Ledger: "5d41402a", Block: 7, Index: 2, Committed: 6, Anchor: 0x9f86d081}
	legacy := message.Cursor{Ledger: "5d41402a", Block: 7, Index: 2, Committed: 6, Legacy: true}
	for text, want := range map[string]message.Cursor{
		"v1-5d41402a9f86d081-7-2-6": anchored, " V1-5D41402A9F86D081-7-2-6\r\n": anchored, "v1-5d41402a-7-2-6": legacy,
	} {
		if got, err := message.ParseCursor(text); got != want || err != nil {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
}

func TestACursorThatTheFeedCannotHaveGivenIsRefused(t *testing.T) {
	for _, text := range []string{
		"", "7", "v2-5d41402a-7-2-6", "v1-5d41402a-0-0-0", "v1-5d41402a-7-2-7", "v1-5d41402a-07-2-6",
		"v1-5d41402a-7--2-6",
		"v1-5d41402a-9999999999999999-0-0", "v1-5d41402a-7-99999999999-6", "v1-5d41402a-7-2-6-1", "v1-5d41402a9f-7-2-6",
	} {
		if _, err := message.ParseCursor(text); problem.StatusOf(err) != http.StatusBadRequest {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func FuzzParseCursor(f *testing.F) {
	f.Add("v1-5d41402a9f86d081-7-2-6")
	f.Add("v1-5d41402a-9007199254740991-999999999-0")
	f.Fuzz(func(t *testing.T, text string) {
		cursor, err := message.ParseCursor(text)
		if problem.StatusOf(err) == http.StatusBadRequest {
			return
		} else if err != nil {
			t.Fatalf("the caller would get a 500: %v", err)
		}
		if again, err := message.ParseCursor(cursor.String()); again != cursor || err != nil {
			t.Errorf("%q became %v, and that %v, %v", text, cursor, again, err)
		}
	})
}
