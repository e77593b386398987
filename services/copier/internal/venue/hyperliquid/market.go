package hyperliquid

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/indenture/indenture/internal/decimal"
	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/venue"
)

// Quote is the currency of every market that can be traded.
const Quote = "USDC"

const (
	// PriceDecimals is shared out between a market's sizes and its prices.
	PriceDecimals = 6
	priceFigures  = 5
	assetsMaxAge  = time.Hour
	// relistAfter is how soon the list is read again for a coin that it lacked.
	relistAfter = time.Minute
)

var (
	minValue = decimal.Int(10)
	takerFee = decimal.Must("0.00045") // the lowest tier's
)

// Asset is one perpetual.
type Asset struct {
	Name       string `json:"name"`
	SzDecimals int    `json:"szDecimals"`
	IsDelisted bool   `json:"isDelisted"`
	id         int
}

// Meta is the reply that lists the assets.
type Meta struct {
	Universe []Asset `json:"universe"`
}

// Assets returns the list by name.
func (m *Meta) Assets() map[string]Asset {
	assets := map[string]Asset{}
	for id, asset := range m.Universe {
		asset.id = id
		assets[asset.Name] = asset
	}
	return assets
}

// GuessMeta lists the coins of some fills, for when the venue's own list is not at hand. A coin's lot
// is the coarsest that fits every size seen and is worth less than the least order.
func GuessMeta(fills []rules.Fill) *Meta {
	decimals := map[string]int{}
	for i := range fills {
		fill, places := &fills[i], decimals[fills[i].Market]
		for ; places < PriceDecimals; places++ {
			if lot := decimal.New(1, -places); fill.Size.MultipleOf(lot) && fill.Start.MultipleOf(lot) && lot.Mul(fill.Price).Less(minValue) {
				break
			}
		}
		decimals[fill.Market] = places
	}
	var meta Meta
	for coin, places := range decimals {
		meta.Universe = append(meta.Universe, Asset{Name: coin, SzDecimals: places})
	}
	return &meta
}

func isSpot(coin string) bool    { return strings.HasPrefix(coin, "@") || strings.Contains(coin, "/") }
func isBuilder(coin string) bool { return strings.Contains(coin, ":") }

// MarketOf returns the rules of a coin's market.
func MarketOf(coin string, assets map[string]Asset) rules.Market {
	switch asset, listed := assets[coin]; {
	case isSpot(coin):
		return rules.Market{Untradable: "spot markets are not traded"}
	case isBuilder(coin):
		return rules.Market{Untradable: "markets of builder exchanges are not traded"}
	case !listed || asset.SzDecimals < 0 || asset.SzDecimals > PriceDecimals:
		return rules.Market{Untradable: "it is not among the venue's perpetuals"}
	case asset.IsDelisted:
		return rules.Market{Untradable: "it is delisted"}
	default:
		return rules.Market{Quote: Quote, Lot: decimal.New(1, -asset.SzDecimals), Tick: decimal.New(1, asset.SzDecimals-PriceDecimals),
			Figures: priceFigures, MinValue: minValue, FeeRate: takerFee}
	}
}

// Market implements venue.Venue.
func (v *Venue) Market(ctx context.Context, coin string, priority venue.Priority) (rules.Market, error) {
	v.mutex.Lock()
	assets, age := v.assets, v.options.Now().Sub(v.assetsAt)
	v.mutex.Unlock()
	_, listed := assets[coin]
	if isSpot(coin) || isBuilder(coin) || age < relistAfter || listed && age < assetsMaxAge {
		return MarketOf(coin, assets), nil
	}
	var meta Meta
	if err := v.info(ctx, query{"type": "meta"}, heavyWeight, priority, &meta); err != nil {
		if listed { // an asset's id and decimals do not change
			return MarketOf(coin, assets), nil
		}
		return rules.Market{}, err
	}
	if len(meta.Universe) == 0 {
		return rules.Market{}, errors.New("the venue lists no perpetuals")
	}
	v.mutex.Lock()
	defer v.mutex.Unlock()
	v.assets, v.assetsAt = meta.Assets(), v.options.Now()
	return MarketOf(coin, v.assets), nil
}

type bookReply struct {
	Levels [2][]struct {
		Price decimal.Decimal `json:"px"`
		Size  decimal.Decimal `json:"sz"`
	} `json:"levels"`
}

func (r *bookReply) book() (*rules.Book, error) {
	var sides [2][]rules.Level
	for i, levels := range r.Levels {
		for _, level := range levels {
			if level.Price.Sign() <= 0 || level.Size.Sign() <= 0 {
				return nil, errors.New("the venue's book has a level without a price or a size")
			}
			sides[i] = append(sides[i], rules.Level(level))
		}
	}
	return rules.NewBook(sides[0], sides[1]), nil
}

// Book implements venue.Venue.
func (v *Venue) Book(ctx context.Context, coin string, priority venue.Priority) (*rules.Book, error) {
	var reply bookReply
	if err := v.info(ctx, query{"type": "l2Book", "coin": coin}, lightWeight, priority, &reply); err != nil {
		return nil, err
	}
	return reply.book()
}

// Prices implements venue.Venue.
func (v *Venue) Prices(ctx context.Context, _ []string, priority venue.Priority) (prices map[string]decimal.Decimal, err error) {
	err = v.info(ctx, query{"type": "allMids"}, lightWeight, priority, &prices)
	return prices, err
}
