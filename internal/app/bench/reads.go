package bench

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/indenture/indenture/internal/ledger"
)

const readsEach = 1000

// Read is one kind of read, by one client.
type Read struct {
	Name   string  `json:"name"`
	Millis float64 `json:"ms"`
}

// measureReads writes a fixed number of transfers, and reads them back at random. Each read names what its
// answer must hold.
func (r *run) measureReads(ctx context.Context, b *bank) error {
	start, err := b.admin.Info(ctx)
	if err != nil {
		return err
	}
	sent := b.signAll(b.transfers(len(b.balances), 1), 2*len(b.balances))
	sent = append(sent, b.signAll(b.transfers(hotAccounts, 1), len(b.balances)/5)...)
	if _, err := b.sendBatches(ctx, sent, batchSize, batchClients); err != nil {
		return err
	}
	if err := b.awaitFollowers(ctx); err != nil {
		return err
	}
	id := func() ledger.Hash {
		tx, _ := ledger.ParseTransaction(sent[b.random.IntN(len(sent))]) // the ledger has taken it
		return tx.ID
	}
	history := func(among int) func() string {
		return func() string {
			return fmt.Sprintf("/v1/history/token/balance:%s:%s?limit=50", symbol, accountName(b.random.IntN(among)))
		}
	}
	list := func(among int) func() string {
		return func() string { return "/v1/transactions?limit=50&account=" + accountName(b.random.IntN(among)) }
	}
	for _, read := range []struct {
		name, holds string
		path        func() string
	}{
		{"a receipt by id", `"executed"`, func() string { return fmt.Sprint("/v1/transactions/", id()) }},
		{"a proof", `"checkpoint"`, func() string { return fmt.Sprint("/v1/transactions/", id(), "/proof") }},
		{"a key's history", `"value"`, history(len(b.balances))},
		{"a hot key's history", `"value"`, history(hotAccounts)},
		{"an account's transactions", `"items"`, list(len(b.balances))},
		{"a hot account's transactions", `"executed"`, list(hotAccounts)},
	} {
		took, err := b.medianRead(ctx, read.path, read.holds)
		if err != nil {
			return fmt.Errorf("%s: %w", read.name, err)
		}
		r.report.Reads = append(r.report.Reads, Read{read.name, took.Seconds() * 1000})
	}
	took, err := b.replayFeed(ctx, start.Head.Num+1, len(sent))
	r.report.Reads = append(r.report.Reads,
		Read{"the feed's replay of 1,000 transfers", took.Seconds() * 1000 * 1000 / float64(len(sent))})
	return err
}

func (s *stack) medianRead(ctx context.Context, path func() string, holds string) (time.Duration, error) {
	times := make([]time.Duration, readsEach)
	err := s.withClients(ctx, 1, func(_ context.Context, _ int, c *connection) error {
		for i := range times {
			request := fmt.Appendf(nil, "GET %s HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer %s\r\n\r\n",
				path(), s.address, s.apiKey)
			started := time.Now()
			response, body, err := c.roundTrip(request)
			times[i] = time.Since(started)
			if err != nil {
				return err
			}
			if response.StatusCode != http.StatusOK || !bytes.Contains(body, []byte(holds)) {
				return fmt.Errorf("answered %s: %.500s", response.Status, body)
			}
		}
		return nil
	})
	return median(times), err
}

// replayFeed returns how long it takes to stream that many transactions from a block on.
func (s *stack) replayFeed(ctx context.Context, fromBlock int64, transactions int) (time.Duration, error) {
	started := time.Now()
	response, err := s.admin.Open(ctx, http.MethodGet, fmt.Sprint("/v1/events?from_block=", fromBlock), nil, nil)
	if err != nil {
		return 0, err
	}
	defer func() { _ = response.Body.Close() }()
	lines := bufio.NewScanner(response.Body)
	lines.Buffer(make([]byte, 64<<10), 16<<20) // a block's message lists all its transactions
	for lines.Scan() {
		if string(lines.Bytes()) == "event: ApplyTrx" {
			transactions--
		}
		if transactions == 0 {
			return time.Since(started), nil
		}
	}
	return 0, errors.Join(errors.New("the feed ended before the last transfer"), lines.Err())
}
