package message

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	"github.com/indenture/indenture/internal/platform/problem"
)

// MaxBlock keeps arithmetic on block numbers far from overflow.
const MaxBlock = 1<<53 - 1

const ledgerTagLength = 8

var cursorForm = regexp.MustCompile(
	`^v1-([0-9a-f]{8})([0-9a-f]{8})?-([1-9]\d{0,15})-(0|[1-9]\d{0,8})-(0|[1-9]\d{0,15})$`)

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
	// Anchor is that of LastBlock, so that a cursor from another history of the ledger is refused.
	// It is zero in a cursor that was made from a block's number and has not been read from.
	Anchor Anchor
	// Legacy marks a cursor of release 1, which had no anchors.
	Legacy bool
}

// Anchor is the start of a block's id, which depends on every block before it.
type Anchor uint32

// AnchorOf returns the anchor of the block with that id.
func AnchorOf(blockID []byte) Anchor { return Anchor(binary.BigEndian.Uint32(blockID)) }

func (a Anchor) append(b []byte) []byte {
	var start [4]byte
	binary.BigEndian.PutUint32(start[:], uint32(a))
	return hex.AppendEncode(b, start[:])
}

// LastBlock is the newest block of which the cursor has passed a message.
func (c Cursor) LastBlock() int64 {
	if c.Index == 0 {
		return c.Block - 1
	}
	return c.Block
}

// HasPast reports whether the cursor's holder may have read up to it, and did not just pick the place.
func (c Cursor) HasPast() bool { return c.Anchor != 0 || c.Legacy }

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
		cursor := Cursor{Ledger: parts[1], Legacy: parts[2] == ""}
		// The pattern admits only numbers that fit.
		anchor, _ := strconv.ParseUint("0"+parts[2], 16, 32)
		cursor.Anchor = Anchor(anchor)
		cursor.Block, _ = strconv.ParseInt(parts[3], 10, 64)
		cursor.Index, _ = strconv.Atoi(parts[4])
		cursor.Committed, _ = strconv.ParseInt(parts[5], 10, 64)
		if cursor.Committed < cursor.Block && cursor.Block <= MaxBlock {
			return cursor, nil
		}
	}
	return Cursor{}, InvalidCursor("%.80q is not a cursor of this feed; one looks like v1-5d41402a9f86d081-7-2-6, "+
		"and from_block starts at a block", text)
}

// InvalidCursor makes the problem for a cursor that the feed never gave out.
func InvalidCursor(format string, args ...any) *problem.Problem {
	return problem.New(http.StatusBadRequest, "invalid_cursor", format, args...)
}

// Append adds the cursor's text to b.
func (c Cursor) Append(b []byte) []byte {
	b = append(append(b, "v1-"...), c.Ledger...)
	if !c.Legacy {
		b = c.Anchor.append(b)
	}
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
