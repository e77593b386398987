package hyperliquid

import (
	"errors"
	"fmt"

	"github.com/indenture/indenture/internal/jsonx"
	"github.com/indenture/indenture/services/copier/internal/rules"
)

// ParseFills reads a saved reply to userFills or userFillsByTime, which may have been sorted or joined
// with others since. It returns the distinct fills, oldest first.
func ParseFills(reply []byte) ([]rules.Fill, error) {
	var rows []WireFill
	if err := jsonx.Unmarshal(reply, &rows); err != nil {
		return nil, jsonx.Explain(err)
	}
	if rows == nil {
		return nil, errors.New("it is null")
	}
	fills, seen := make([]rules.Fill, 0, len(rows)), map[rules.Key]bool{}
	for i := range rows {
		fill, err := rows[i].fill()
		if err != nil {
			return nil, fmt.Errorf("fill %d: %w", i+1, err)
		}
		if key := fill.Key(); !seen[key] {
			seen[key], fills = true, append(fills, fill)
		}
	}
	rules.SortFills(fills)
	restoreOrder(fills)
	return fills, nil
}

// restoreOrder finds the venue's order among a market's fills of one millisecond, which sorting by
// time cannot.
func restoreOrder(fills []rules.Fill) {
	type instant struct {
		market string
		millis int64
	}
	together := map[instant][]*rules.Fill{}
	for i := range fills {
		at := instant{fills[i].Market, fills[i].Time.UnixMilli()}
		together[at] = append(together[at], &fills[i])
	}
	for _, places := range together {
		if chained := chain(places); len(chained) == len(places) {
			for i, place := range places {
				*place = chained[i]
			}
		}
	}
}

// chain puts fills so that each starts at the position that the last one left, for as long as one does.
func chain(fills []*rules.Fill) (chained []rules.Fill) {
	starting, ending := map[string][]*rules.Fill{}, map[string]int{}
	for _, fill := range fills {
		start := fill.Start.String()
		starting[start] = append(starting[start], fill)
		ending[fill.End().String()]++
	}
	position := fills[0].Start.String() // where they go round in a circle, the file knows best
	for _, fill := range fills {
		if start := fill.Start.String(); len(starting[start]) > ending[start] {
			position = start
		}
	}
	for len(starting[position]) > 0 {
		next := starting[position][0]
		starting[position] = starting[position][1:]
		chained, position = append(chained, *next), next.End().String()
	}
	return chained
}
