package index

import (
	"errors"
	"testing"
)

func TestAPostingWithAnEmptyValueIsDamaged(t *testing.T) {
	for postings, want := range map[string]error{
		"\x02\x00k\x02": nil, "\x02\x00k\x03\x011": nil, "\x02\x00k\x03\x00": ErrDamaged,
	} {
		var r pageReader
		r.open(Page{Postings: []byte(postings)})
		if err := r.read(); !errors.Is(err, want) {
			t.Errorf("%q gives %v", postings, err)
		}
	}
}
