package replay

import (
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

func TestListsStayInStep(t *testing.T) {
	items := func(text string) (list []jsonx.Raw) {
		for _, letter := range text {
			list = append(list, jsonx.Raw(string(letter)))
		}
		return list
	}
	for _, c := range []struct{ a, b, want string }{
		{"abc", "abc", "a=a b=b c=c"},
		{"abc", "axc", "a=a b=x c=c"},
		{"abc", "xabc", "=x a=a b=b c=c"},
		{"abc", "c", "a= b= c=c"},
		{"aab", "ab", "a=a a= b=b"},
		{"ab", "ba", "a=b b=a"},
		{"", "a", "=a"},
	} {
		var pairs []string
		for left, right := range pairLists(items(c.a), items(c.b)) {
			pairs = append(pairs, string(left)+"="+string(right))
		}
		if got := strings.Join(pairs, " "); got != c.want {
			t.Errorf("%s and %s: got %s, want %s", c.a, c.b, got, c.want)
		}
	}
}

func TestDeletingDiffersFromNotWriting(t *testing.T) {
	write := func(key, value string) ledger.Write {
		return ledger.Write{Key: ledger.Key{Contract: "c", Key: key}, Value: jsonx.Raw(value)}
	}
	// A decoded receipt spells a deletion as null, and a fresh one leaves the value out.
	recorded := &ledger.Receipt{
		Result: jsonx.Raw("null"), Writes: []ledger.Write{write("a", "null"), write("b", "null"), write("d", "1")},
	}
	replayed := &ledger.Receipt{Writes: []ledger.Write{{Key: write("a", "").Key}, write("c", "2"), write("d", "1")}}
	want := `[{"kind":"write","recorded":{"contract":"c","key":"b","value":null},"replayed":null},` +
		`{"kind":"write","recorded":null,"replayed":{"contract":"c","key":"c","value":2}}]`
	if got := string(jsonx.MustMarshal(differences(recorded, replayed))); got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}
