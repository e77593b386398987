// Package exchange is the contract for a price-time limit order book on deposits of the contract
// token. It has no special rights. docs/reference/exchange.md lists its keys.
package exchange

import (
	_ "embed"
	"fmt"
	"strings"
	"time"

	indenture "github.com/indenture/indenture/sdk/go"
)

// ABI is the contract's abi.json.
//
//go:embed abi.json
var ABI []byte

// Contract is the contract's code.
var Contract = indenture.Contract{
	ABI: ABI,
	Actions: indenture.Handlers{
		"create_market": handler(createMarket),
		"withdraw":      handler(withdraw),
		"grant":         handler(grant),
		"revoke":        handler(revoke),
		"place":         handler(place),
		"place_many":    handler(placeMany),
		"cancel":        handler(cancel),
		"markets":       handler(queryMarkets),
		"book":          handler(queryBook),
		"account":       handler(queryAccount),
		"accounts":      handler(queryAccounts),
		"holdings":      handler(queryHoldings),
		"orders":        handler(queryOrders),
		"fills":         handler(queryFills),
	},
	Notifications: indenture.Handlers{
		tokenContract + "/transfer": handler(deposit),
		tokenContract + "/issue":    handler(deposit),
	},
}

const (
	tokenContract = "token"
	formatVersion = 1
)

// Limits. Together they keep one call within the writes and events that the ledger allows.
const (
	MaxBatchOrders = 250
	MaxOpenOrders  = 1000 // of one account
	MaxSymbols     = 64   // of one account
	MaxAgents      = 16
	// An order may meet at least minOrderMatches resting orders, and a call maxCallMatches.
	minOrderMatches = 250
	maxCallMatches  = 750
	// priceDigits bounds a price on each side of its point, so that keys sort by price.
	priceDigits = 18
)

// The sides of an order.
const (
	Buy  = "buy"
	Sell = "sell"
)

type decimal = indenture.Decimal

var priceBound = indenture.MustDecimal("1" + strings.Repeat("0", priceDigits))

// MarketKey holds a [Market].
func MarketKey(market string) string { return "market:" + market }

// AccountKey holds an [Account].
func AccountKey(account string) string { return "account:" + account }

// FillPrefix begins the keys of an account's fills, which sort by time.
func FillPrefix(account string) string { return "fill:" + account + ":" }

// FillsFrom sorts just before an account's fills of a time or later.
func FillsFrom(account string, at time.Time) string {
	return fmt.Sprintf("%s%018d", FillPrefix(account), max(at.UnixMicro(), 0))
}

func bookPrefix(market, side string) string { return "book:" + market + ":" + side + ":" }

// bookKey sorts the best price first, and within a price the oldest order.
func bookKey(order *Resting) string {
	rank := order.Price
	if order.Side == Buy {
		rank = priceBound.Sub(rank)
	}
	whole, fraction, _ := strings.Cut(rank.String(), ".")
	digits := strings.Repeat("0", priceDigits-len(whole)) + whole + fraction +
		strings.Repeat("0", priceDigits-len(fraction))
	return fmt.Sprintf("%s%s:%018d", bookPrefix(order.Market, order.Side), digits, order.ID)
}

func orderPrefix(account string) string { return "order:" + account + ":" }

func orderKey(account, market string, id int64) string {
	return fmt.Sprintf("%s%s:%018d", orderPrefix(account), market, id)
}

func clientKey(sender string, order *Order) string {
	return "client:" + sender + ":" + order.Account + ":" + order.ClientID
}

func opposite(side string) string {
	if side == Buy {
		return Sell
	}
	return Buy
}

func least(a, b decimal) decimal {
	if b.Cmp(a) < 0 {
		return b
	}
	return a
}

func isMultiple(amount, step decimal) bool { return amount.Div(step, 0).Mul(step).Cmp(amount) == 0 }
