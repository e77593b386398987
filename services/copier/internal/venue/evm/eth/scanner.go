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
	logs, blocks, err := s.fit(last-first+1, func(blocks Number) ([]Log, error) {
		return readLogs(ctx, c, first, first+blocks-1, filters)
	})
	return logs, first + blocks - 1, err
}

// ScanBack is Scan from the other end: it reads from start, which is first or later, up to the last block.
func (s *Scanner) ScanBack(
	ctx context.Context, c *Client, first, last Number, filters ...[]*Hash,
) (logs []Log, start Number, err error) {
	logs, blocks, err := s.fit(last-first+1, func(blocks Number) ([]Log, error) {
		return readLogs(ctx, c, last+1-blocks, last, filters)
	})
	return logs, last + 1 - blocks, err
}

// fit reads as many blocks as the provider allows, and says how many.
func (s *Scanner) fit(most Number, read func(blocks Number) ([]Log, error)) (logs []Log, blocks Number, err error) {
	for {
		blocks = min(most, s.width)
		logs, err = read(blocks)
		if !Refused(err) || blocks == 1 {
			break
		}
		s.width, s.successes = blocks/2, 0
	}
	if err != nil {
		return nil, 0, err
	}
	if blocks == s.width {
		s.successes++
	}
	if s.successes == growAfter {
		s.width, s.successes = min(s.widest, 2*s.width), 0
	}
	return logs, blocks, nil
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
