package exchange

import indenture "github.com/indenture/indenture/sdk/go"

// desk holds the records that one call works on, so that each is read and written once however
// many orders touch it.
type desk struct {
	*indenture.Call
	accounts map[string]*Account
	markets  map[string]*Market // nil where there is none
	sides    map[string]*bookSide
	changed  map[string]any
	matches  int
}

func handler[Args any](handle func(d *desk, args Args) error) indenture.Handler {
	return indenture.Typed(func(c *indenture.Call, args Args) error {
		d := &desk{Call: c, accounts: map[string]*Account{}, markets: map[string]*Market{},
			sides: map[string]*bookSide{}, changed: map[string]any{}}
		if err := handle(d, args); err != nil {
			return err
		}
		for key, record := range d.changed { // writes are a set, so their order is of no account
			if account, ok := record.(*Account); ok {
				account.prune()
			}
			c.Put(key, record)
		}
		return nil
	})
}

// loadAccounts reads accounts in one round trip.
func (d *desk) loadAccounts(names ...string) {
	var keys []indenture.Key
	var records []*Account
	for _, name := range names {
		if d.accounts[name] == nil {
			d.accounts[name] = &Account{Version: formatVersion, Balances: map[string]*Balance{}}
			keys, records = append(keys, indenture.Key{Key: AccountKey(name)}), append(records, d.accounts[name])
		}
	}
	for i, item := range d.GetMany(keys...) {
		item.Decode(records[i])
	}
}

func (d *desk) account(name string) *Account {
	d.loadAccounts(name)
	return d.accounts[name]
}

// edit returns an account that will be written when the call ends.
func (d *desk) edit(name string) *Account {
	account := d.account(name)
	d.changed[AccountKey(name)] = account
	return account
}

// loadMarkets reads markets in one round trip.
func (d *desk) loadMarkets(names ...string) {
	var keys []indenture.Key
	var missing []string
	for _, name := range names {
		if _, known := d.markets[name]; !known {
			d.markets[name] = nil
			keys, missing = append(keys, indenture.Key{Key: MarketKey(name)}), append(missing, name)
		}
	}
	for i, item := range d.GetMany(keys...) {
		if market := new(Market); item.Decode(market) {
			d.markets[missing[i]] = market
		}
	}
}

func (d *desk) market(name string) (*Market, error) {
	d.loadMarkets(name)
	if d.markets[name] == nil {
		return nil, indenture.Refuse("unknown_market",
			"there is no market %s; a name is BASE/QUOTE, and letter case counts", name)
	}
	return d.markets[name], nil
}
