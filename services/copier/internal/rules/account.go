package rules

import "github.com/indenture/indenture/internal/platform/decimal"

// Account is the venue's word on one account.
type Account struct {
	Equity decimal.Decimal
	// Unreadable, if set, says why the equity is not known. The holdings still are.
	Unreadable string
	// Holdings are by market. An account holds nothing in a market that was asked about and is missing.
	Holdings map[string]Holding
	// NoAllowance, if set, says why the orders that the account may still send are kept for exits.
	NoAllowance string
}

// Holding is what an account has in one market.
type Holding struct {
	// Size is signed, and includes what is locked.
	Size decimal.Decimal
	// Locked is the part that the account's own orders have set aside, so that no other can sell it.
	Locked decimal.Decimal
	// Entry is the average price paid, or zero if the venue does not know it.
	Entry decimal.Decimal
	// Funding is what the position has paid since it was opened. It is negative if more was received.
	Funding decimal.Decimal

	// The rest is needed only for the market of a coming order.

	// Bid and Ask are the best prices of the account's own resting orders, or zero.
	Bid, Ask decimal.Decimal
	// Funds is the most that an entry may be worth at its limit price, or nil if that is not known.
	Funds *decimal.Decimal
}
