package waves

import (
	"errors"
	"math/big"
	"strings"

	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/wavesid"
	"github.com/indenture/indenture/internal/wavespb"
)

const (
	maxDecimals = 18
	// issuePrefix begins the keys of a contract's issues. No Waves contract can write a key with this character.
	issuePrefix = "§asset:"
)

// asset is a token as Waves contracts know it.
type asset struct {
	Creator  string `json:"creator"`
	Decimals int    `json:"decimals"`

	id, symbol string
	// issue is nil unless a Waves contract issued the asset.
	issue *issue
}

// issue is what the token contract does not keep of an asset. It lies in its issuer's state.
type issue struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	Description string `json:"description"`
	Reissuable  bool   `json:"reissuable"`
}

// assetOfSymbol returns nil if there is no such token.
func (v view) assetOfSymbol(symbol string) (*asset, error) {
	a := &asset{id: wavesid.Asset(symbol), symbol: symbol}
	found, err := v.decode(system.TokenKey(symbol), a)
	if err != nil || !found || a.Decimals < 0 || a.Decimals > maxDecimals {
		return nil, err
	}
	if len(symbol) < wavesid.AssetSize || ledger.CheckName(a.Creator) != nil {
		return a, nil
	}
	var issued issue
	found, err = v.decode(ledger.Key{Contract: a.Creator, Key: issuePrefix + symbol}, &issued)
	// A native contract can write such a record too, but not claim the id of another token with it.
	if own, _ := wavesid.Symbol(issued.ID); found && own == symbol && len(issued.ID) > len(symbol) {
		a.id, a.issue = issued.ID, &issued
	}
	return a, err
}

// findAsset takes only the id that a payment shows, which is none for the system token. With a second
// spelling, a caller could get past what a contract has recorded under the first.
func (v view) findAsset(id string) (*asset, error) {
	symbol, valid := wavesid.Symbol(id)
	if id == "" {
		symbol, valid = v.target.SystemToken, true
	}
	if symbol == "" {
		return nil, ledger.Refuse("no_system_token", v.Receiver)
	}
	if valid {
		a, err := v.assetOfSymbol(symbol)
		if err != nil || a != nil && id == v.shownID(a) {
			return a, err
		}
	}
	return nil, ledger.Refuse("unknown_asset", id)
}

func (v view) shownID(a *asset) string {
	if a.symbol == v.target.SystemToken {
		return ""
	}
	return a.id
}

// units counts an amount in the asset's smallest unit. It returns nil if that cannot be done.
func (a *asset) units(amount string) *big.Int {
	whole, fraction, _ := strings.Cut(amount, ".")
	fraction = strings.TrimRight(fraction, "0")
	if len(fraction) > a.Decimals {
		return nil
	}
	units, _ := new(big.Int).SetString(whole+fraction+strings.Repeat("0", a.Decimals-len(fraction)), 10)
	return units
}

// amount is the reverse of units.
func (a *asset) amount(units *big.Int) string {
	one := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(a.Decimals)), nil)
	return new(big.Rat).SetFrac(units, one).FloatString(a.Decimals)
}

func (v view) balance(a *asset, account string) (*big.Int, error) {
	return v.unitsAt(a, system.BalanceKey(a.symbol, account))
}

func (v view) unitsAt(a *asset, key ledger.Key) (*big.Int, error) {
	var amount string
	_, err := v.decode(key, &amount)
	if units := a.units(amount); units != nil {
		return units, err
	}
	return new(big.Int), err
}

// payments describes what is attached to the call. The transfers follow the call, so this first
// makes sure that they are covered.
func (v view) payments(attached []system.Payment) (payments []*wavespb.Amount, err error) {
	totals := map[string]*big.Int{}
	for _, payment := range attached {
		a, err := v.assetOfSymbol(payment.Symbol)
		if err != nil {
			return nil, err
		}
		if a == nil {
			return nil, ledger.Refuse("unknown_symbol/payment", payment.Symbol)
		}
		units := a.units(payment.Amount)
		if units == nil || units.Sign() <= 0 {
			return nil, ledger.Refuse("invalid_amount/payment", payment.Amount, a.symbol, a.Decimals)
		}
		if totals[a.symbol] == nil {
			totals[a.symbol] = new(big.Int)
		}
		if err := v.checkCovered(a, totals[a.symbol].Add(totals[a.symbol], units)); err != nil {
			return nil, err
		}
		described := &wavespb.Amount{Amount: units.Int64()}
		if id := v.shownID(a); id != "" {
			described.Asset = wrapperspb.String(id)
		}
		payments = append(payments, described)
	}
	return payments, nil
}

func (v view) checkCovered(a *asset, total *big.Int) error {
	held, err := v.balance(a, v.Sender)
	switch {
	case err != nil:
		return err
	case held.Cmp(total) < 0:
		return ledger.Refuse("insufficient_funds/payment", v.Sender, a.amount(held), a.symbol, a.amount(total))
	}
	// A contract that could no longer read its balance might never pay it out.
	held, err = v.balance(a, v.Receiver)
	if err == nil && !held.Add(held, total).IsInt64() {
		err = ledger.Refuse("amount_too_large", a.amount(held), a.symbol)
	}
	return err
}

func (v view) balanceOf(account, id string) (amount int64, decimals int32, err error) {
	a, err := v.findAsset(id)
	if refusal, ok := errors.AsType[*ledger.Error](err); ok && refusal.Code == "unknown_asset" {
		err = invalid(invalidAsset, "there is no asset %.100q", id)
	}
	if err != nil {
		return 0, 0, err
	}
	held, err := v.balance(a, account)
	if err == nil && !held.IsInt64() {
		err = ledger.Refuse("amount_too_large", a.amount(held), a.symbol)
	}
	return held.Int64(), int32(a.Decimals), err
}

func (v view) contractBalances(query *wavespb.BalancesQuery) (*wavespb.Balances, error) {
	answer := &wavespb.Balances{}
	for _, id := range query.GetAssets() {
		amount, decimals, err := v.balanceOf(v.Receiver, id.GetValue())
		if err != nil {
			return nil, err
		}
		if id.GetValue() == "" {
			id = nil
		}
		answer.Balances = append(answer.Balances, &wavespb.Balance{Asset: id, Amount: amount, Decimals: decimals})
	}
	return answer, nil
}

func (v view) addressBalance(query *wavespb.RawBalanceQuery) (*wavespb.RawBalance, error) {
	name, ok := wavesid.Address.NameOfBytes(query.GetAddress())
	if !ok {
		return nil, invalid(invalidAddress, "these bytes are not an address of this ledger")
	}
	id := query.GetAsset().GetValue()
	if query.GetAsset() != nil && len(id) != wavesid.AssetSize {
		return nil, invalid(invalidAsset, "an asset's id has %d bytes, not %d", wavesid.AssetSize, len(id))
	}
	amount, decimals, err := v.balanceOf(name, wavesid.Encode(id))
	return &wavespb.RawBalance{Asset: query.GetAsset(), Amount: amount, Decimals: decimals}, err
}

func (v view) calculateAssetID(nonce *wavespb.Nonce) (*wavespb.Id, error) {
	return &wavespb.Id{Value: wavesid.NewAsset(wavesid.Decode(v.id), nonce.GetNonce())}, nil
}
