package eth

import (
	"cmp"
	"context"
	"slices"
)

const (
	// maxLogs is the most results that providers commonly give. A reply of so many may have been cut
	// short without a word.
	maxLogs = 10_000
	// growAfter is how many full ranges must succeed before a wider one is tried.
	growAfter = 8
)

// Scanner reads logs in ranges as wide as a provider allows. Providers limit ranges and results with
// all kinds of errors, so any refusal halves the range.
type Scanner struct {
	widest, width Number
	successes     int
}

// NewScanner returns a scanner whose ranges have at most so many blocks.
func NewScanner(widest Number) *Scanner { return &Scanner{widest: widest, width: widest} }

// Scan returns the logs that match any of the filters, from the first block up to end, which is last
// or earlier. They are in the chain's order. A filter lists topics by position, with nil for any.
func (s *Scanner) Scan(
	ctx context.Context, c *Client, first, last Number, filters ...[]*Hash,
) (logs []Log, end Number, err error) {
	for {
		end = min(last, first+s.width-1)
		logs, err = readLogs(ctx, c, first, end, filters)
		if !Refused(err) || end == first {
			break
		}
		s.width, s.successes = (end-first+1)/2, 0
	}
	if err != nil {
		return nil, 0, err
	}
	if end-first+1 == s.width {
		s.successes++
	}
	if s.successes == growAfter {
		s.width, s.successes = min(s.widest, 2*s.width), 0
	}
	return logs, end, nil
}

func readLogs(ctx context.Context, c *Client, first, last Number, filters [][]*Hash) ([]Log, error) {
	const method = "eth_getLogs"
	var all []Log
	for _, topics := range filters {
		logs, err := required[[]Log](ctx, c, method, map[string]any{
			"fromBlock": first, "toBlock": last, "topics": topics,
		})
		if err != nil {
			return nil, err
		}
		if len(logs) >= maxLogs && first < last {
			return nil, &Refusal{method, "too many results"}
		}
		all = append(all, logs...)
	}
	order := func(a, b Log) int {
		return cmp.Or(cmp.Compare(a.BlockNumber, b.BlockNumber), cmp.Compare(a.TxIndex, b.TxIndex),
			cmp.Compare(a.Index, b.Index))
	}
	slices.SortFunc(all, order)
	return slices.CompactFunc(all, func(a, b Log) bool { return order(a, b) == 0 && a.BlockHash == b.BlockHash }), nil
}
