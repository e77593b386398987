package client

import (
	"fmt"
	"strings"
	"testing"
)

func TestBorrowedReceiptsAreThoseThatADecoderFinds(t *testing.T) {
	entry := func(receipt string) string { return fmt.Sprintf(`{"length":%d,"receipt":%s}`, len(receipt), receipt) }
	const tricky = `{"args":[{"transactions":[]},{"length":1,"receipt":2}]}`
	for entries, wantCut := range map[string]bool{
		entry(`{}`) + "," + entry(tricky): true,
		``:                                false,
		`{"receipt":` + tricky + `}`:      false, // from an executor of release 1
		entry(`{}`) + `,{"receipt":{}}`:   false,
		`{"length":9999,"receipt":{}}`:    false,
		`{"length":-1,"receipt":{}}`:      false,
	} {
		line := []byte(`{"block":{"block_num":7,"transactions":[` + entries + `]},"irreversible":6,"head":8}`)
		describe := func(borrow bool) string {
			update, err := decodeUpdate(line, borrow)
			if err != nil {
				t.Fatal(err)
			}
			return fmt.Sprintf("%d %d %d %v", update.Block.Num, update.Irreversible, update.Head, update.Block.Entries)
		}
		_, _, cut := cutEntries(line)
		if got := describe(true); got != describe(false) || !strings.HasPrefix(got, "7 6 8") || cut != wantCut {
			t.Errorf("%s: got %s; cut: %v", entries, got, cut)
		}
	}
}
