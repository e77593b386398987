package exchange

import indenture "github.com/indenture/indenture/sdk/go"

// workset holds the records that one call works on, so that each is read and written once however
// many orders touch it.
type workset struct {
	*indenture.Call
	accounts map[string]*Account
	markets  map[string]*Market // nil where there is none
	sides    map[string]*bookSide
	changed  map[string]any
	matches  int
}

func handler[Args any](handle func(w *workset, args Args) error) indenture.Handler {
	return indenture.Typed(func(c *indenture.Call, args Args) error {
		w := &workset{Call: c, accounts: map[string]*Account{}, markets: map[string]*Market{},
			sides: map[string]*bookSide{}, changed: map[string]any{}}
		if err := handle(w, args); err != nil {
			return err
		}
		for key, record := range w.changed { // writes are a set, so their order is of no account
			if account, ok := record.(*Account); ok {
				account.prune()
			}
			c.Put(key, record)
		}
		return nil
	})
}

// loadAccounts reads accounts in one round trip.
func (w *workset) loadAccounts(names ...string) {
	var keys []indenture.Key
	var records []*Account
	for _, name := range names {
		if w.accounts[name] == nil {
			w.accounts[name] = &Account{Version: formatVersion, Balances: map[string]*Balance{}}
			keys, records = append(keys, indenture.Key{Key: AccountKey(name)}), append(records, w.accounts[name])
		}
	}
	for i, item := range w.GetMany(keys...) {
		item.Decode(records[i])
	}
}

func (w *workset) account(name string) *Account {
	w.loadAccounts(name)
	return w.accounts[name]
}

// edit returns an account that will be written when the call ends.
func (w *workset) edit(name string) *Account {
	account := w.account(name)
	w.changed[AccountKey(name)] = account
	return account
}

// loadMarkets reads markets in one round trip.
func (w *workset) loadMarkets(names ...string) {
	var keys []indenture.Key
	var missing []string
	for _, name := range names {
		if _, known := w.markets[name]; !known {
			w.markets[name] = nil
			keys, missing = append(keys, indenture.Key{Key: MarketKey(name)}), append(missing, name)
		}
	}
	for i, item := range w.GetMany(keys...) {
		if market := new(Market); item.Decode(market) {
			w.markets[missing[i]] = market
		}
	}
}

func (w *workset) market(name string) (*Market, error) {
	w.loadMarkets(name)
	if w.markets[name] == nil {
		return nil, indenture.Refuse("unknown_market",
			"there is no market %s; a name is BASE/QUOTE, and letter case counts", name)
	}
	return w.markets[name], nil
}
