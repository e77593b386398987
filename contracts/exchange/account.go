package exchange

import (
	"cmp"
	"maps"
	"slices"

	"github.com/indenture/indenture/contracts/token"
	indenture "github.com/indenture/indenture/sdk/go"
)

// Account is all that one name has at the exchange.
type Account struct {
	Version  int                 `json:"v"`
	Balances map[string]*Balance `json:"balances"`
	// Agents may place and cancel its orders, and do nothing else.
	Agents     []string `json:"agents,omitempty"`
	OpenOrders int      `json:"open_orders"`
	Fills      int64    `json:"fills"`
}

// Balance is an account's holding of one token.
type Balance struct {
	Free decimal `json:"free"`
	// Locked is set aside for open orders.
	Locked decimal `json:"locked"`
	// Position is the part that was bought here and not deposited. It is sold first and withdrawn last.
	Position decimal `json:"position"`
	// Cost is what the position cost in CostSymbol, which is empty if it was bought with several.
	Cost       decimal `json:"cost"`
	CostSymbol string  `json:"cost_symbol,omitempty"`
}

func (b *Balance) total() decimal { return b.Free.Add(b.Locked) }

// reduce takes up to size off the position, and returns how much that was and what it had cost.
func (b *Balance) reduce(size decimal) (taken, cost decimal) {
	taken = least(size, b.Position)
	if taken.Cmp(b.Position) < 0 {
		cost = b.Cost.Mul(taken).Div(b.Position, priceDigits)
	} else {
		cost = b.Cost
	}
	b.Position, b.Cost = b.Position.Sub(taken), b.Cost.Sub(cost)
	return taken, cost
}

// spend takes from the free balance.
func (b *Balance) spend(amount decimal) {
	b.Free = b.Free.Sub(amount)
	if gone := b.Position.Sub(b.total()); gone.Sign() > 0 {
		b.reduce(gone)
	}
}

func (a *Account) balance(symbol string) *Balance {
	if a.Balances[symbol] == nil {
		a.Balances[symbol] = &Balance{}
	}
	return a.Balances[symbol]
}

func (a *Account) checkRoom(symbol string) error {
	if a.Balances[symbol] == nil && len(a.Balances) >= MaxSymbols {
		return indenture.Refuse("too_many_symbols", "an account holds at most %d tokens here; withdraw one", MaxSymbols)
	}
	return nil
}

func (a *Account) checkFunds(name, symbol string, amount decimal) error {
	if free := cmp.Or(a.Balances[symbol], &Balance{}).Free; free.Cmp(amount) < 0 {
		return indenture.Refuse("insufficient_funds", "%s has %s %s free at the exchange, less than %s", name, free,
			symbol, amount)
	}
	return nil
}

// prune keeps empty balances while orders rest, so that filling one never needs more room.
func (a *Account) prune() {
	if a.OpenOrders == 0 {
		maps.DeleteFunc(a.Balances, func(_ string, b *Balance) bool { return b.total().Sign() == 0 })
	}
}

// equity values deposits and open orders in quote, at the last prices. A token that has never
// traded against quote counts for nothing.
func (w *workset) equity(account *Account, quote string) decimal {
	var names []string
	for symbol := range account.Balances {
		if symbol != quote {
			names = append(names, marketName(symbol, quote))
		}
	}
	slices.Sort(names)
	w.loadMarkets(names...)
	sum := cmp.Or(account.Balances[quote], &Balance{}).total()
	for _, name := range names {
		if market := w.markets[name]; market != nil {
			sum = sum.Add(account.Balances[market.Base].total().Mul(market.Last))
		}
	}
	return sum
}

type movementEvent struct {
	Account string  `json:"account"`
	Symbol  string  `json:"symbol"`
	Amount  decimal `json:"amount"`
}

// deposit credits the sender of a transfer, or the issuer, with what the exchange received.
func deposit(w *workset, args token.Movement) error {
	if args.To != w.Receiver || w.Sender == w.Receiver {
		return nil
	}
	account := w.edit(w.Sender)
	if err := account.checkRoom(args.Symbol); err != nil {
		return err
	}
	balance := account.balance(args.Symbol)
	balance.Free = balance.Free.Add(args.Amount)
	w.Emit("deposit", movementEvent{w.Sender, args.Symbol, args.Amount})
	return nil
}

type withdrawArgs struct {
	Amount decimal `json:"amount"`
	Symbol string  `json:"symbol"`
}

// withdraw takes no account's name, which is why an agent cannot use it. The token contract refuses
// an amount that is zero or too fine.
func withdraw(w *workset, args withdrawArgs) error {
	account := w.edit(w.Sender)
	if err := account.checkFunds(w.Sender, args.Symbol, args.Amount); err != nil {
		return err
	}
	account.balance(args.Symbol).spend(args.Amount)
	w.Emit("withdrawal", movementEvent{w.Sender, args.Symbol, args.Amount})
	w.Inline(tokenContract, "transfer", token.Movement{To: w.Sender, Amount: args.Amount, Symbol: args.Symbol})
	return nil
}

type agentArgs struct {
	Agent string `json:"agent"`
}

func grant(w *workset, args agentArgs) error {
	switch account := w.edit(w.Sender); {
	case slices.Contains(account.Agents, args.Agent):
	case !w.Exists(args.Agent):
		return indenture.Refuse("unknown_account", "there is no account or contract %q", args.Agent)
	case len(account.Agents) >= MaxAgents:
		return indenture.Refuse("too_many_agents", "an account has at most %d agents; revoke one", MaxAgents)
	default:
		account.Agents = append(account.Agents, args.Agent)
	}
	return nil
}

func revoke(w *workset, args agentArgs) error {
	account := w.edit(w.Sender)
	// A mistyped name must not look like a revocation.
	at := slices.Index(account.Agents, args.Agent)
	if at < 0 {
		return indenture.Refuse("not_agent", "%s is not an agent of %s", args.Agent, w.Sender)
	}
	account.Agents = slices.Delete(account.Agents, at, at+1)
	return nil
}

func (w *workset) checkAgent(name string) error {
	if name != w.Sender && !slices.Contains(w.account(name).Agents, w.Sender) {
		return indenture.Refuse("not_agent", "%s has not granted %s the right to trade", name, w.Sender)
	}
	return nil
}
