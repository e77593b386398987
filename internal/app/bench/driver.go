package bench

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/sleep"
)

const submitPath = "/v1/transactions?brief=true&wait=60s"

var executedMark = []byte(`"status":"executed"`)

// connection sends requests that are already encoded. The driver shares its cores with the ledger,
// as pgbench does with Postgres, and should take as little of them.
type connection struct {
	dial    func() (net.Conn, error)
	conn    net.Conn // nil before the first request, and once the server has ended it
	reader  *bufio.Reader
	body    bytes.Buffer
	request []byte
}

func (s *stack) appendRequest(request []byte, path, apiKey string, body []byte) []byte {
	request = fmt.Appendf(request, "POST %s HTTP/1.1\r\nHost: %s\r\nContent-Length: %d\r\n", path, s.address, len(body))
	if apiKey != "" {
		request = fmt.Appendf(request, "Authorization: Bearer %s\r\n", apiKey)
	}
	return append(append(request, "\r\n"...), body...)
}

// roundTrip returns a body that is good until the next.
func (c *connection) roundTrip(request []byte) (*http.Response, []byte, error) {
	if c.conn == nil {
		conn, err := c.dial()
		if err != nil {
			return nil, nil, err
		}
		c.conn, c.reader = conn, bufio.NewReader(conn)
	}
	if _, err := c.conn.Write(request); err != nil {
		return nil, nil, err
	}
	response, err := http.ReadResponse(c.reader, nil)
	if err != nil {
		return nil, nil, err
	}
	c.body.Reset()
	_, err = c.body.ReadFrom(response.Body)
	if err == nil && response.Close {
		c.conn, err = nil, c.conn.Close()
	}
	return response, c.body.Bytes(), err
}

// withClients runs work on that many connections at once.
func (s *stack) withClients(
	ctx context.Context, clients int, work func(ctx context.Context, client int, c *connection) error,
) error {
	group, ctx := errgroup.WithContext(ctx)
	dial := func() (net.Conn, error) {
		conn, err := (&net.Dialer{}).DialContext(ctx, "tcp", s.address)
		if err == nil {
			context.AfterFunc(ctx, func() { _ = conn.Close() })
		}
		return conn, err
	}
	for client := range clients {
		group.Go(func() error { return work(ctx, client, &connection{dial: dial}) })
	}
	return group.Wait()
}

// sendCalls has each client send its requests one after another.
func (s *stack) sendCalls(ctx context.Context, requests [][][]byte) (tally, error) {
	times := make([][]time.Duration, len(requests))
	err := s.withClients(ctx, len(requests), func(_ context.Context, client int, c *connection) error {
		for _, request := range requests[client] {
			started := time.Now()
			response, body, err := c.roundTrip(request)
			if err != nil {
				return err
			}
			if response.StatusCode != http.StatusOK || !bytes.Contains(body, executedMark) {
				return fmt.Errorf("a transfer was answered %s: %.500s", response.Status, body)
			}
			times[client] = append(times[client], time.Since(started))
		}
		return nil
	})
	if err != nil {
		return tally{}, err
	}
	return tally{medianCall: median(slices.Concat(times...))}, nil
}

// median sorts the values.
func median[T cmp.Ordered](values []T) T {
	slices.Sort(values)
	return values[len(values)/2]
}

// sendBatches returns once every transaction is executed. Those that meet 429 are sent again.
func (s *stack) sendBatches(ctx context.Context, transactions []string, size, clients int) (tally, error) {
	var next, refused atomic.Int64
	err := s.withClients(ctx, clients, func(ctx context.Context, _ int, c *connection) error {
		for {
			from := int(next.Add(int64(size))) - size
			if from >= len(transactions) {
				return nil
			}
			for batch := transactions[from:min(from+size, len(transactions))]; len(batch) > 0; {
				var err error
				batch, err = s.sendBatch(ctx, c, batch)
				if err != nil {
					return err
				}
				refused.Add(int64(len(batch)))
			}
		}
	})
	return tally{refused: int(refused.Load())}, err
}

// sendBatch returns the transactions to send again, after as long as the ledger asked it to wait.
func (s *stack) sendBatch(ctx context.Context, c *connection, batch []string) (again []string, err error) {
	c.body.Reset()
	for _, transaction := range batch {
		c.body.WriteString(transaction)
		c.body.WriteByte('\n')
	}
	c.request = s.appendRequest(c.request[:0], submitPath, "", c.body.Bytes())
	response, body, err := c.roundTrip(c.request)
	switch {
	case err != nil:
		return nil, err
	case response.StatusCode == http.StatusTooManyRequests:
		again = batch
	case response.StatusCode == http.StatusOK && bytes.Count(body, executedMark) == len(batch):
		return nil, nil
	default:
		var answer struct {
			Items []jsonx.Raw `json:"items"`
		}
		if jsonx.Unmarshal(body, &answer) != nil || len(answer.Items) != len(batch) {
			return nil, fmt.Errorf("a batch was answered %s: %.500s", response.Status, body)
		}
		for i, item := range answer.Items {
			if bytes.Contains(item, []byte(`"status":429`)) {
				again = append(again, batch[i])
			} else if !bytes.Contains(item, executedMark) {
				return nil, fmt.Errorf("a transaction was not executed: %.500s", item)
			}
		}
	}
	seconds, err := strconv.Atoi(response.Header.Get("Retry-After"))
	if err != nil {
		return nil, fmt.Errorf("a 429 came without Retry-After: %w", err)
	}
	sleep.For(ctx, time.Duration(seconds)*time.Second)
	return again, ctx.Err()
}
