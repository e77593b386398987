package hyperliquid

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/indenture/indenture/internal/platform/decimal"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/copier/internal/rules"
)

// SavedAssets lists the markets of a replay. They come from a saved reply to meta or allPerpMetas, which
// may be empty. Those of any dex that it leaves out are guessed from the fills.
func SavedAssets(reply []byte, fills []rules.Fill) (map[string]Asset, error) {
	assets := guessMeta(fills).assets(0, builderDex{})
	if len(reply) == 0 {
		return assets, nil
	}
	const form = `the markets must be a reply to meta, {"universe": [...]}, or to allPerpMetas`
	metas := make([]Meta, 1)
	var into any = &metas[0]
	if bytes.HasPrefix(bytes.TrimSpace(reply), []byte("[")) {
		into = &metas
	}
	if err := jsonx.UnmarshalFile(reply, into, jsonx.Unmarshal); err != nil {
		return nil, fmt.Errorf("%s: %w", form, err)
	}
	metas = slices.DeleteFunc(metas, func(meta Meta) bool { return len(meta.Universe) == 0 })
	if len(metas) == 0 {
		return nil, errors.New(form)
	}
	for _, meta := range metas {
		maps.DeleteFunc(assets, func(coin string, _ Asset) bool { return dexOf(coin) == dexOf(meta.Universe[0].Name) })
		maps.Copy(assets, meta.assets(0, builderDex{}))
	}
	return assets, nil
}

// growthFeeBound is above a taker's fee in growth mode, and below a maker's in any other builder's market.
var growthFeeBound = decimal.Must("0.00015")

// guessMeta lists the coins of some fills. A coin's lot is the coarsest that fits every size seen and is
// worth less than the least order. A builder's market is in growth mode if a fee was low enough for that.
func guessMeta(fills []rules.Fill) *Meta {
	assets := map[string]Asset{}
	for i := range fills {
		fill, asset := &fills[i], assets[fills[i].Market]
		for asset.Name = fill.Market; asset.SzDecimals < PriceDecimals; asset.SzDecimals++ {
			lot := decimal.New(1, -asset.SzDecimals)
			if fill.Size.MultipleOf(lot) && fill.Start.MultipleOf(lot) && lot.Mul(fill.Price).Less(minValue) {
				break
			}
		}
		bound := fill.Size.Mul(fill.Price).Mul(growthFeeBound)
		if dexOf(fill.Market) != "" && fill.Fee.Sign() > 0 && fill.Fee.Less(bound) {
			asset.GrowthMode = growthMode
		}
		assets[fill.Market] = asset
	}
	return &Meta{Universe: slices.Collect(maps.Values(assets))}
}
