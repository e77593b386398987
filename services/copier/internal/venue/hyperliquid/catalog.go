package hyperliquid

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/indenture/indenture/internal/platform/decimal"
	"github.com/indenture/indenture/services/copier/internal/venue"
)

const (
	listMaxAge = time.Hour
	// relistAfter is how soon a list is read again for a name that it lacked.
	relistAfter = time.Minute
)

// catalog remembers the dexes and their markets, which are heavy to read and seldom change.
type catalog struct {
	mutex sync.Mutex
	// dexes are in the venue's order. The first, the venue's own, has no name.
	dexes    []builderDex
	dexesAt  time.Time
	listings map[string]listing // by dex
}

type listing struct {
	assets map[string]Asset
	at     time.Time
}

func (c *catalog) listing(dex string) listing {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.listings[dex]
}

func (c *catalog) store(dex string, l listing) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.listings == nil {
		c.listings = map[string]listing{}
	}
	c.listings[dex] = l
}

// expire has a dex's markets read again, if they were last read before a time.
func (c *catalog) expire(dex string, before time.Time) {
	if known := c.listing(dex); known.assets != nil && !known.at.After(before) {
		c.store(dex, listing{assets: known.assets})
	}
}

func (c *catalog) feeRate(coin string) decimal.Decimal {
	if asset, listed := c.listing(dexOf(coin)).assets[coin]; listed {
		return asset.feeRate
	}
	return takerFee
}

func current(age time.Duration, listed bool) bool {
	return age < relistAfter || listed && age < listMaxAge
}

// dexes lists all dexes, and gives the place of the wanted one, or -1.
func (v *Venue) dexes(ctx context.Context, wanted string, priority venue.Priority) ([]builderDex, int, error) {
	isWanted := func(dex builderDex) bool { return dex.Name == wanted }
	v.catalog.mutex.Lock()
	known, age := v.catalog.dexes, v.options.Now().Sub(v.catalog.dexesAt)
	v.catalog.mutex.Unlock()
	place := slices.IndexFunc(known, isWanted)
	if current(age, place >= 0) {
		return known, place, nil
	}
	var fresh []builderDex
	if err := v.info(ctx, query{"type": "perpDexs"}, heavyWeight, priority, &fresh); err != nil {
		if place >= 0 { // a dex keeps its place
			return known, place, nil
		}
		return nil, -1, err
	}
	v.catalog.mutex.Lock()
	defer v.catalog.mutex.Unlock()
	v.catalog.dexes, v.catalog.dexesAt = fresh, v.options.Now()
	return fresh, slices.IndexFunc(fresh, isWanted), nil
}

// assets returns the markets of a coin's dex.
func (v *Venue) assets(ctx context.Context, coin string, priority venue.Priority) (map[string]Asset, error) {
	known := v.catalog.listing(dexOf(coin))
	_, listed := known.assets[coin]
	if current(v.options.Now().Sub(known.at), listed) {
		return known.assets, nil
	}
	assets, err := v.readAssets(ctx, dexOf(coin), priority)
	if err != nil && listed { // an asset's id and decimals do not change
		return known.assets, nil
	}
	return assets, err
}

func (v *Venue) readAssets(ctx context.Context, name string, priority venue.Priority) (map[string]Asset, error) {
	place, dex := 0, builderDex{}
	if name != "" {
		dexes, at, err := v.dexes(ctx, name, priority)
		if err != nil || at < 0 {
			return nil, err
		}
		place, dex = at, dexes[at]
	}
	var meta Meta
	if err := v.info(ctx, on(name, query{"type": "meta"}), heavyWeight, priority, &meta); err != nil {
		return nil, err
	}
	// An order names its market by a number, so another dex's list would trade another market.
	foreign := func(asset Asset) bool { return dexOf(asset.Name) != name }
	if len(meta.Universe) == 0 || slices.ContainsFunc(meta.Universe, foreign) {
		return nil, errors.New("the venue's list of perpetuals is empty, or is not the one that was asked for")
	}
	assets := meta.assets(place, dex)
	v.catalog.store(name, listing{assets, v.options.Now()})
	return assets, nil
}
