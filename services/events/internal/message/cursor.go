package message

import (
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	"github.com/indenture/indenture/internal/problem"
)

// MaxBlock keeps arithmetic on block numbers far from overflow.
const MaxBlock = 1<<53 - 1

const ledgerTagLength = 8

var cursorForm = regexp.MustCompile(`^v1-([0-9a-f]{8})-([1-9]\d{0,15})-(0|[1-9]\d{0,8})-(0|[1-9]\d{0,15})$`)

// Cursor is a place in the feed. It depends on the ledger alone, so it means the same on every
// replica, under every filter and after a rebuild.
type Cursor struct {
	// Ledger is the start of the ledger's id, so that another ledger's cursor is refused.
	Ledger string
	// Block is the block being read, of whose messages Index have been passed.
	Block int64
	Index int
	// Committed is the last block whose CommitBlock has been passed. It is below Block.
	Committed int64
}

// LedgerTag returns what a cursor keeps of a ledger's id.
func LedgerTag(ledgerID string) string { return ledgerID[:min(len(ledgerID), ledgerTagLength)] }

// Before returns the cursor from which a block's messages come first.
func Before(ledgerID string, block int64) Cursor {
	return Cursor{Ledger: LedgerTag(ledgerID), Block: block, Committed: block - 1}
}

// ParseCursor reads what String wrote. It fails with a 400 problem.
func ParseCursor(text string) (Cursor, error) {
	parts := cursorForm.FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if parts != nil {
		cursor := Cursor{Ledger: parts[1]}
		// The pattern admits only numbers that fit.
		cursor.Block, _ = strconv.ParseInt(parts[2], 10, 64)
		cursor.Index, _ = strconv.Atoi(parts[3])
		cursor.Committed, _ = strconv.ParseInt(parts[4], 10, 64)
		if cursor.Committed < cursor.Block && cursor.Block <= MaxBlock {
			return cursor, nil
		}
	}
	return Cursor{}, InvalidCursor("%.80q is not a cursor of this feed; one looks like v1-5d41402a-7-2-6, and from_block starts at a block", text)
}

// InvalidCursor makes the problem for a cursor that the feed never gave out.
func InvalidCursor(format string, args ...any) *problem.Problem {
	return problem.New(http.StatusBadRequest, "invalid_cursor", format, args...)
}

// Append adds the cursor's text to b.
func (c Cursor) Append(b []byte) []byte {
	b = append(append(b, "v1-"...), c.Ledger...)
	b = strconv.AppendInt(append(b, '-'), c.Block, 10)
	b = strconv.AppendInt(append(b, '-'), int64(c.Index), 10)
	return strconv.AppendInt(append(b, '-'), c.Committed, 10)
}

func (c Cursor) String() string { return string(c.Append(nil)) }

// MarshalText implements encoding.TextMarshaler.
func (c Cursor) MarshalText() ([]byte, error) { return c.Append(nil), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (c *Cursor) UnmarshalText(text []byte) (err error) {
	*c, err = ParseCursor(string(text))
	return err
}

// Scan implements sql.Scanner.
func (c *Cursor) Scan(value any) error { return c.UnmarshalText(fmt.Append(nil, value)) }

// Covers reports whether c has passed every message that other has.
func (c Cursor) Covers(other Cursor) bool {
	return c.Committed >= other.Committed && (c.Block > other.Block || c.Block == other.Block && c.Index >= other.Index)
}
