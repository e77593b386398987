package textfile_test

import (
	"testing"

	"github.com/indenture/indenture/internal/platform/textfile"
)

func TestDecode(t *testing.T) {
	for saved, want := range map[string]string{
		"":                        "",
		"é\r\n":                   "é\r\n",
		"\xef\xbb\xbfé":           "é",
		"\xff\xfe\xe9\x00!\x00":   "é!",
		"\xfe\xff\x00\xe9\x00!":   "é!",
		"\xfcber":                 "\xfcber",
		"\xef\xbb\xbfcaf\xe9 au ": "caf\xe9 au ",
	} {
		if got := string(textfile.Decode([]byte(saved))); got != want {
			t.Errorf("%q reads as %q, not %q", saved, got, want)
		}
	}
}
