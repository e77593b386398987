package exchange

import (
	"cmp"
	"encoding/json"
	"time"

	indenture "github.com/indenture/indenture/sdk/go"
)

const (
	defaultDepth = 50
	// maxBookOrders bounds the orders that one side of the query book adds up.
	maxBookOrders = 5000
)

// Level is all that rests at one price.
type Level struct {
	Price decimal `json:"price"`
	Size  decimal `json:"size"`
}

// Book is a market's levels, best first.
type Book struct {
	Bids []Level `json:"bids"`
	Asks []Level `json:"asks"`
	Last decimal `json:"last"`
}

type bookArgs struct {
	Market string `json:"market"`
	Depth  int    `json:"depth,omitempty"`
}

func queryBook(w *workset, args bookArgs) error {
	market, err := w.market(args.Market)
	if err != nil {
		return err
	}
	depth := cmp.Or(args.Depth, defaultDepth)
	w.Return(Book{w.levels(market, Buy, depth), w.levels(market, Sell, depth), market.Last})
	return nil
}

func (w *workset) levels(market *Market, side string, depth int) []Level {
	levels, read := []Level{}, 0
	for item := range w.Scan(indenture.Range{Prefix: bookPrefix(market.Name, side), Limit: min(4*depth, 1000)}) {
		var order Level
		item.Decode(&order)
		switch last := len(levels) - 1; {
		case last >= 0 && levels[last].Price.Cmp(order.Price) == 0:
			levels[last].Size = levels[last].Size.Add(order.Size)
		case len(levels) == depth:
			return levels
		default:
			levels = append(levels, order)
		}
		read++
		if read == maxBookOrders {
			break
		}
	}
	return levels
}

// Standing is the result of the query account.
type Standing struct {
	Account    string              `json:"account"`
	Balances   map[string]*Balance `json:"balances"`
	Agents     []string            `json:"agents"`
	OpenOrders int                 `json:"open_orders"`
	// Equity is there if the query named a quote token.
	Equity *decimal `json:"equity,omitempty"`
}

type standingArgs struct {
	Account string `json:"account,omitempty"`
	Quote   string `json:"quote,omitempty"`
}

func (w *workset) standing(name, quote string) Standing {
	account := w.account(name)
	standing := Standing{Account: name, Balances: account.Balances, Agents: append([]string{}, account.Agents...),
		OpenOrders: account.OpenOrders}
	if quote != "" {
		standing.Equity = new(w.equity(account, quote))
	}
	return standing
}

func queryAccount(w *workset, args standingArgs) error {
	w.Return(w.standing(cmp.Or(args.Account, w.Sender), args.Quote))
	return nil
}

// Summary is one account in the result of the query accounts, which is short so that many fit.
type Summary struct {
	Equity decimal `json:"equity"`
	// Free is the free balance of the base token that the query named.
	Free decimal `json:"free"`
}

type summaryArgs struct {
	Accounts []string `json:"accounts"`
	Quote    string   `json:"quote"`
	Base     string   `json:"base,omitempty"`
}

func queryAccounts(w *workset, args summaryArgs) error {
	w.loadAccounts(args.Accounts...)
	summaries := make([]Summary, len(args.Accounts))
	for i, name := range args.Accounts {
		account := w.account(name)
		summaries[i] = Summary{w.equity(account, args.Quote), cmp.Or(account.Balances[args.Base], &Balance{}).Free}
	}
	w.Return(summaries)
	return nil
}

type pageArgs struct {
	Cursor string `json:"cursor,omitempty"`
	Limit  int    `json:"limit,omitempty"`
}

type listArgs struct {
	pageArgs
	Account string `json:"account,omitempty"`
}

type fillsArgs struct {
	listArgs
	Since time.Time `json:"since,omitzero"`
}

func queryMarkets(w *workset, args pageArgs) error {
	return w.returnPage(w.Page(indenture.Range{Prefix: MarketKey(""), After: args.Cursor, Limit: args.Limit}))
}

func queryFills(w *workset, args fillsArgs) error {
	name := cmp.Or(args.Account, w.Sender)
	return w.returnPage(w.Page(indenture.Range{
		Prefix: FillPrefix(name), Start: FillsFrom(name, args.Since), After: args.Cursor, Limit: args.Limit,
	}))
}

func queryOrders(w *workset, args listArgs) error {
	page := w.Page(indenture.Range{
		Prefix: orderPrefix(cmp.Or(args.Account, w.Sender)), After: args.Cursor, Limit: args.Limit,
	})
	keys := make([]indenture.Key, len(page.Items))
	for i, item := range page.Items {
		item.Decode(&keys[i].Key)
	}
	page.Items = w.GetMany(keys...)
	return w.returnPage(page)
}

func (w *workset) returnPage(page indenture.Page) error {
	list := struct {
		Items []json.RawMessage `json:"items"`
		Next  *string           `json:"next"`
	}{Items: []json.RawMessage{}}
	for _, item := range page.Items {
		list.Items = append(list.Items, item.Value)
	}
	if page.Next != "" {
		list.Next = &page.Next
	}
	w.Return(list)
	return nil
}
