package system

import (
	"bytes"
	_ "embed"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// TokenContract keeps the tokens that payments are made in.
const TokenContract = "token"

// TokenKey locates the record of a symbol.
func TokenKey(symbol string) ledger.Key {
	return ledger.Key{Contract: TokenContract, Key: "token:" + symbol}
}

// SupplyKey locates how much there is of a symbol, as a decimal string.
func SupplyKey(symbol string) ledger.Key {
	return ledger.Key{Contract: TokenContract, Key: "supply:" + symbol}
}

// BalanceKey locates what an account or a contract holds of a symbol, as a decimal string.
func BalanceKey(symbol, holder string) ledger.Key {
	return ledger.Key{Contract: TokenContract, Key: "balance:" + symbol + ":" + holder}
}

// wavesABI is stored by hash, so a change to it is a change of the rules.
//
//go:embed waves.json
var wavesABI []byte

// FixedABI returns the ABI of every contract that speaks a protocol, or nil if each brings its own.
func FixedABI(protocol ledger.Protocol) jsonx.Raw {
	if protocol != ledger.ProtocolWaves {
		return nil
	}
	document, _ := jsonx.Tidy(bytes.Clone(wavesABI)) // a test reads it
	return document
}

// SeesBlocks reports whether a protocol shows its contracts the ledger's height and block headers.
func SeesBlocks(protocol ledger.Protocol) bool { return protocol == ledger.ProtocolWaves }

// Payment is an amount of a token that the sender of a call attaches to it.
type Payment struct {
	Symbol string `json:"symbol"`
	Amount string `json:"amount"`
}

// Transfer returns the action that makes the payment.
func (p Payment) Transfer(to string) ledger.Action {
	return ledger.Action{Contract: TokenContract, Action: "transfer", Args: jsonx.MustMarshal(struct {
		To string `json:"to"`
		Payment
	}{to, p})}
}

// TakesPayments reports whether a protocol's contracts are paid by attaching payments to a call, and in no other way.
func TakesPayments(protocol ledger.Protocol) bool { return protocol == ledger.ProtocolWaves }

// Payments returns what is attached to args that have passed the fixed ABI of such a protocol.
func Payments(args jsonx.Raw) []Payment {
	var call struct {
		Payments []Payment `json:"payments"`
	}
	if len(args) == 0 || args[0] != '{' || jsonx.Unmarshal(args, &call) != nil {
		return nil
	}
	return call.Payments
}
