package rules

import (
	"crypto/rand"
	"encoding/hex"
	"strings"
	"time"

	"github.com/indenture/indenture/internal/platform/decimal"
)

// clientIDPrefix marks the copier's orders among an account's others.
const clientIDPrefix = "0xc091ed00"

// NewClientID returns 16 bytes in hexadecimal that no other order has.
func NewClientID() string {
	var id [12]byte
	_, _ = rand.Read(id[:]) // it cannot fail
	return clientIDPrefix + hex.EncodeToString(id[:])
}

// IsCopy reports whether a client id has the copier's mark. Anybody can give that to an order.
func IsCopy(clientID string) bool { return strings.HasPrefix(clientID, clientIDPrefix) }

// Order is an immediate-or-cancel limit order.
type Order struct {
	ClientID string          `json:"client_id"`
	Account  string          `json:"account"`
	Market   string          `json:"market"`
	Side     Side            `json:"side"`
	Size     decimal.Decimal `json:"size"`
	Limit    decimal.Decimal `json:"limit"`
	// Reference is the price that slippage is measured from.
	Reference decimal.Decimal `json:"reference,omitzero"`
	// Value is what the book gave for the size when the order was decided.
	Value   decimal.Decimal `json:"value,omitzero"`
	Exit    bool            `json:"exit,omitzero"`
	Created time.Time       `json:"created"`
	// Deadline is when the venue stops accepting it.
	Deadline time.Time `json:"deadline"`
	// Overdue, if set, is when its outcome should be known, on a venue where that takes time.
	Overdue time.Time `json:"overdue,omitzero"`
	// Signed holds the exact bytes to send, where signing again would make a second order.
	Signed []byte `json:"signed,omitzero"`
	// Unknown is set once the order may or may not have reached the venue.
	Unknown bool `json:"unknown,omitzero"`

	// Carry and Cap take effect only if the order reaches the book.
	Carry decimal.Decimal `json:"carry,omitzero"`
	Cap   *Shortfall      `json:"cap,omitzero"`
}

// Bare returns the order's terms alone.
func (o *Order) Bare() Order {
	return Order{
		ClientID: o.ClientID, Account: o.Account, Market: o.Market, Side: o.Side, Size: o.Size, Limit: o.Limit,
		Exit: o.Exit, Created: o.Created, Deadline: o.Deadline,
	}
}

// Outcome is the final word on an order.
type Outcome struct {
	// Size was filled, for Value in all. Fee is booked even if nothing was filled.
	Size, Value, Fee decimal.Decimal
	// Whole means that the order is complete although Size differs from its own, as when a swap of a
	// fixed payment buys a little more or less.
	Whole bool
	// Refusal is the venue's reason for not taking the order.
	Refusal string
	// KeyInvalid is set with a Refusal that means that the copier may no longer trade for the account.
	KeyInvalid bool
	// Lapsed means that the order never reached the book, and now never can.
	Lapsed bool
}
