// Package rules decides what following a leader does: which fills are new, how large each copy is,
// and whether it may be sent. It takes values and a time, and does no I/O.
package rules

import (
	"cmp"
	"crypto/sha256"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/indenture/indenture/internal/platform/decimal"
)

// Side is the direction of a trade.
type Side string

// The sides.
const (
	Buy  Side = "buy"
	Sell Side = "sell"
)

// Signed returns size as a change of position.
func (s Side) Signed(size decimal.Decimal) decimal.Decimal {
	if s == Sell {
		return size.Neg()
	}
	return size
}

// closing returns the side that reduces a position.
func closing(position decimal.Decimal) Side {
	if position.Sign() > 0 {
		return Sell
	}
	return Buy
}

// Fill is one final trade of a leader.
type Fill struct {
	// Seq numbers a leader's distinct fills from 1, in the order in which they are handled.
	Seq  int64  `json:"seq"`
	Hash string `json:"hash"`
	// Part tells the fill from the others under its hash.
	Part string `json:"part"`
	// TID is the venue's trade id, where it gives one.
	TID    *uint64         `json:"tid"`
	Time   time.Time       `json:"time"`
	Market string          `json:"market"`
	Side   Side            `json:"side"`
	Price  decimal.Decimal `json:"price"`
	Size   decimal.Decimal `json:"size"`
	Fee    decimal.Decimal `json:"fee"`
	Profit decimal.Decimal `json:"profit"`
	// Start is the leader's signed position before the fill, and Equity its equity then.
	Start  decimal.Decimal `json:"start"`
	Equity decimal.Decimal `json:"equity"`
	// Order is the same for all fills of one order. If it is empty, the hash stands in for it.
	Order string `json:"order,omitzero"`
	// Caused is set if the account's resting order was met by a copy.
	Caused bool `json:"caused,omitzero"`
	// Copy is set if the copier placed the account's order, and Liquidation if the venue did.
	Copy        bool `json:"copy,omitzero"`
	Liquidation bool `json:"liquidation,omitzero"`
	// Movable is set where a reorganisation can give the same trade another time.
	Movable bool `json:"movable,omitzero"`
	// Unusable, if set, says why nothing can be made of the fill, which is still accounted for.
	Unusable string `json:"unusable,omitzero"`
}

// Key identifies a fill among all of its leader's.
type Key [16]byte

// Key ignores the letter case of the hash.
func (f *Fill) Key() Key {
	micros := f.Time.UnixMicro()
	if f.Movable {
		micros = 0
	}
	sum := sha256.Sum256([]byte("indenture/fill/v1\n" + strings.ToLower(f.Hash) + "\n" +
		strconv.FormatInt(micros, 10) + "\n" + f.Market + "\n" + string(f.Side) + "\n" + f.Part))
	return Key(sum[:])
}

// End returns the leader's position after the fill.
func (f *Fill) End() decimal.Decimal { return f.Start.Add(f.Side.Signed(f.Size)) }

// parts splits the fill into what it took off the leader's position and what it put on.
func (f *Fill) parts() (reduced, added decimal.Decimal) {
	if !f.Start.IsZero() && closing(f.Start) == f.Side {
		reduced = decimal.Min(f.Size, f.Start.Abs())
	}
	return reduced, f.Size.Sub(reduced)
}

func (f *Fill) kind() Kind {
	switch reduced, added := f.parts(); {
	case reduced.IsZero():
		return KindEntry
	case added.IsZero():
		return KindExit
	}
	return KindFlip
}

func (f *Fill) orderID() string { return cmp.Or(f.Order, strings.ToLower(f.Hash)) }

// SortFills puts a reply in the order of time, and keeps the venue's order within one instant.
func SortFills(fills []Fill) {
	slices.SortStableFunc(fills, func(a, b Fill) int { return a.Time.Compare(b.Time) })
}
