package hyperliquid

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/unicode/norm"

	"github.com/indenture/indenture/internal/platform/decimal"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/copier/internal/rules"
)

// savedFill takes whole numbers as other programs save them too: "17" and 17.0.
type savedFill struct {
	WireFill
	Time decimal.Decimal  `json:"time"`
	OID  decimal.Decimal  `json:"oid"`
	TID  *decimal.Decimal `json:"tid"`
}

func (s *savedFill) fill() (rules.Fill, error) {
	var err error
	whole := func(name string, number decimal.Decimal, bits int) uint64 {
		n, parseErr := strconv.ParseUint(number.String(), 10, bits)
		if parseErr != nil {
			err = fmt.Errorf("%s must be a whole number of up to %d bits, not %.40s", name, bits, number)
		}
		return n
	}
	wire := s.WireFill
	wire.Time, wire.OID = int64(whole("time", s.Time.Truncate(0), 63)), whole("oid", s.OID, 64)
	if s.TID != nil {
		wire.TID = new(whole("tid", *s.TID, 64))
	}
	if err != nil {
		return rules.Fill{}, err
	}
	return wire.fill()
}

// readSaved also takes several replies in a row, and one fill a line.
func readSaved(content []byte) (rows []savedFill, err error) {
	for decoder := jsontext.NewDecoder(bytes.NewReader(content)); ; {
		value, err := decoder.ReadValue()
		if errors.Is(err, io.EOF) {
			return rows, nil
		}
		more := make([]savedFill, 1)
		switch {
		case err != nil:
			return nil, jsonx.Locate(content, err)
		case value.Kind() == '{':
			err = jsonx.Unmarshal(value, &more[0])
		default:
			err = jsonx.Unmarshal(value, &more)
		}
		if err != nil {
			return nil, jsonx.Explain(err)
		}
		rows = append(rows, more...)
	}
}

// UnifyCoins gives each coin of a saved file one spelling, its commonest, so that a row that was
// edited to read "eth" does not make a second market.
func UnifyCoins(coins []*string) {
	counts, chosen := map[string]int{}, map[string]string{}
	for _, coin := range coins {
		*coin = strings.TrimRight(strings.TrimSpace(norm.NFKC.String(*coin)), ".")
		counts[*coin]++
	}
	for spelling := range counts {
		folded := strings.ToLower(spelling)
		other, found := chosen[folded]
		if !found || cmp.Or(cmp.Compare(counts[other], counts[spelling]), cmp.Compare(spelling, other)) < 0 {
			chosen[folded] = spelling
		}
	}
	for _, coin := range coins {
		*coin = chosen[strings.ToLower(*coin)]
	}
}

// ParseFills reads a saved reply to userFills or userFillsByTime, which may have been sorted or joined
// with others since. It returns the distinct fills, oldest first.
func ParseFills(reply []byte) ([]rules.Fill, error) {
	rows, err := readSaved(reply)
	if err != nil {
		return nil, err
	}
	coins := make([]*string, len(rows))
	for i := range rows {
		coins[i] = &rows[i].Coin
	}
	UnifyCoins(coins)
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
