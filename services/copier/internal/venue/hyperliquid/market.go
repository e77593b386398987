package hyperliquid

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/indenture/indenture/internal/platform/decimal"
	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/venue"
)

// Quote is the currency of every market that can be traded.
const Quote = "USDC"

const (
	// PriceDecimals is shared out between a market's sizes and its prices.
	PriceDecimals = 6
	priceFigures  = 5
	// The ids of a builder's assets begin at firstBuilderID + idsPerDex × its place among the dexes.
	firstBuilderID = 100_000
	idsPerDex      = 10_000
	growthMode     = "enabled"
)

var (
	one      = decimal.Int(1)
	minValue = decimal.Int(10)
	takerFee = decimal.Must("0.00045") // the lowest tier's
)

// Asset is one perpetual.
type Asset struct {
	Name       string `json:"name"`
	SzDecimals int    `json:"szDecimals"`
	IsDelisted bool   `json:"isDelisted,omitzero"`
	// GrowthMode, if enabled, cuts the fees of a builder's market to a tenth.
	GrowthMode string `json:"growthMode,omitzero"`

	id, collateral int
	feeRate        decimal.Decimal
}

// Meta is the reply that lists the assets of one dex.
type Meta struct {
	Universe []Asset `json:"universe"`
	// Collateral is the token in which the dex keeps margin. USDC is 0.
	Collateral int `json:"collateralToken"`
}

// builderDex is an exchange that a builder runs on the venue, with markets and margin of its own.
type builderDex struct {
	Name     string           `json:"name"`
	FeeScale *decimal.Decimal `json:"deployerFeeScale"`
}

// feeFactor is what the builder's share makes of the venue's fee.
func (d *builderDex) feeFactor() decimal.Decimal {
	scale := one
	if d.FeeScale != nil {
		scale = *d.FeeScale
	}
	return scale.Add(decimal.Max(scale, one))
}

// assets returns the list by name, for the dex at a place among them.
func (m *Meta) assets(place int, dex builderDex) map[string]Asset {
	assets := map[string]Asset{}
	for id, asset := range m.Universe {
		asset.id, asset.collateral, asset.feeRate = id, m.Collateral, takerFee
		if dexOf(asset.Name) != "" {
			asset.id, asset.feeRate = firstBuilderID+place*idsPerDex+id, takerFee.Mul(dex.feeFactor())
		}
		if asset.GrowthMode == growthMode {
			asset.feeRate = asset.feeRate.Mul(decimal.New(1, -1))
		}
		assets[asset.Name] = asset
	}
	return assets
}

// IsSpot knows the names of spot pairs, @107 and PURR/USDC, and of outcomes, #10, which trade like them.
func IsSpot(coin string) bool {
	return strings.HasPrefix(coin, "@") || strings.HasPrefix(coin, "#") || strings.Contains(coin, "/")
}

// dexOf returns the xyz of xyz:CL, and nothing for a market of the venue's own.
func dexOf(coin string) string {
	if dex, _, found := strings.Cut(coin, ":"); found {
		return dex
	}
	return ""
}

// MarketOf returns the rules of a coin's market.
func MarketOf(coin string, assets map[string]Asset) rules.Market {
	switch asset, listed := assets[coin]; {
	case IsSpot(coin):
		return rules.Market{Untradable: "spot markets are not traded"}
	case !listed || asset.SzDecimals < 0 || asset.SzDecimals > PriceDecimals:
		return rules.Market{Untradable: "it is not among the venue's perpetuals"}
	case asset.IsDelisted:
		return rules.Market{Untradable: "it is delisted", Delisted: true}
	case asset.collateral != 0:
		return rules.Market{Untradable: "its margin is in another token than " + Quote}
	default:
		return rules.Market{Quote: Quote, Figures: priceFigures, MinValue: minValue, FeeRate: asset.feeRate,
			Lot: decimal.New(1, -asset.SzDecimals), Tick: decimal.New(1, asset.SzDecimals-PriceDecimals)}
	}
}

// Market implements venue.Venue.
func (v *Venue) Market(ctx context.Context, coin string, priority venue.Priority) (rules.Market, error) {
	if IsSpot(coin) {
		return MarketOf(coin, nil), nil
	}
	assets, err := v.assets(ctx, coin, priority)
	if err != nil {
		return rules.Market{}, err
	}
	return MarketOf(coin, assets), nil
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
	err := v.info(ctx, query{"type": "l2Book", "coin": coin}, lightWeight, priority, &reply)
	if len(reply.Levels[0])+len(reply.Levels[1]) == 0 && !errors.Is(err, errBudgetSpent) {
		v.catalog.expire(dexOf(coin), v.options.Now().Add(-relistAfter)) // it may have been delisted
	}
	if err != nil {
		return nil, err
	}
	return reply.book()
}

// Prices implements venue.Venue.
func (v *Venue) Prices(
	ctx context.Context, markets []string, priority venue.Priority,
) (map[string]decimal.Decimal, error) {
	prices := map[string]decimal.Decimal{}
	for _, dex := range dexesOf(markets) {
		var mids map[string]decimal.Decimal
		if err := v.info(ctx, on(dex, query{"type": "allMids"}), lightWeight, priority, &mids); err != nil {
			return nil, err
		}
		maps.Copy(prices, mids)
	}
	return prices, nil
}

// dexesOf names each dex of some markets once.
func dexesOf(markets []string) (dexes []string) {
	for _, market := range markets {
		dexes = append(dexes, dexOf(market))
	}
	slices.Sort(dexes)
	return slices.Compact(dexes)
}
