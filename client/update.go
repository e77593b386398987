package client

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// What a reader of the block stream may ask for in the header Prefer. An executor of release 1 ignores them.
const (
	// PreferLengths begins each entry with the member length, which counts the bytes of its receipt.
	PreferLengths = "lengths"
	// PreferSparse leaves out most of the blocks in which the prefix keeps no transaction.
	PreferSparse = "sparse"
)

// decodeUpdate reads a line of the block stream. If it may borrow, receipts that come with their lengths
// are not parsed, and stay parts of line.
func decodeUpdate(line []byte, borrow bool) (update ledger.Update, err error) {
	if borrow {
		if rest, entries, cut := cutEntries(line); cut {
			err = jsonx.Unmarshal(rest, &update)
			if update.Block != nil {
				update.Block.Entries = entries
			}
			return update, err
		}
	}
	err = jsonx.Unmarshal(line, &update)
	return update, err
}

// cutEntries returns a line without its entries, and those. It reports false unless all have lengths.
func cutEntries(line []byte) (rest []byte, entries []ledger.Entry, cut bool) {
	_, list, found := bytes.Cut(line, []byte(`"transactions":[`))
	before := line[:len(line)-len(list)]
	for opening := `{"length":`; found; opening = `,{"length":` {
		if bytes.HasPrefix(list, []byte("]")) {
			return slices.Concat(before, list), entries, len(entries) > 0
		}
		if !bytes.HasPrefix(list, []byte(opening)) {
			break
		}
		digits, receipt, _ := bytes.Cut(list[len(opening):], []byte(`,"receipt":`))
		length, err := strconv.Atoi(string(digits))
		if err != nil || length < 0 || length >= len(receipt) || receipt[length] != '}' {
			break
		}
		entries, list = append(entries, ledger.Entry{Receipt: receipt[:length:length]}), receipt[length+1:]
	}
	return nil, nil, false
}
