// Package hyperliquid is the venue of Hyperliquid's perpetuals. It has been tested against recorded
// replies and the fake in hyperliquidtest, and never against the venue.
package hyperliquid

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/copier/internal/venue"
)

// Name is the venue's name in the API.
const Name = "hyperliquid"

// MinWeightPerMinute leaves room for the heaviest request above the reserves.
const MinWeightPerMinute = 400

const (
	mainnetURL     = "https://api.hyperliquid.xyz"
	testnetURL     = "https://api.hyperliquid-testnet.xyz"
	requestTimeout = 5 * time.Second
	maxReplyBytes  = 16 << 20
)

// Options choose the network.
type Options struct {
	Testnet bool
	// URL, if set, replaces the network's own.
	URL             string
	WeightPerMinute int
	Now             func() time.Time
}

// Venue implements venue.Venue, venue.Historian and venue.KeyChecker.
type Venue struct {
	options  Options
	http     *http.Client
	budget   *budget
	pace     pace
	catalog  catalog
	profiles profiles

	nonceMutex sync.Mutex
	lastNonce  int64
}

// New returns the venue. It sends nothing yet.
func New(options Options) *Venue {
	own := mainnetURL
	if options.Testnet {
		own = testnetURL
	}
	options.URL = strings.TrimRight(cmp.Or(options.URL, own), "/")
	noRedirects := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Venue{options: options, budget: newBudget(options.WeightPerMinute, options.Now),
		http: &http.Client{Timeout: requestTimeout, CheckRedirect: noRedirects}}
}

// Traits implements venue.Venue.
func (v *Venue) Traits() venue.Traits {
	network := "mainnet"
	if v.options.Testnet {
		network = "testnet"
	}
	return venue.Traits{Name: Name, NeedsAgentKey: true, Batch: 1,
		Description: "Hyperliquid perpetuals on " + network + ". Live ordering has not been run against the venue."}
}

type query = map[string]any

// on asks about one dex. The first has no name.
func on(dex string, request query) query {
	if dex != "" {
		request["dex"] = dex
	}
	return request
}

func (v *Venue) info(ctx context.Context, request query, weight int, priority venue.Priority, out any) error {
	if err := v.budget.take(weight, priority); err != nil {
		return err
	}
	reply, err := v.post(ctx, "/info", jsonx.MustMarshal(request))
	if err != nil {
		return err
	}
	if err := jsonx.Unmarshal(reply, out); err != nil {
		return problem.Unavailable("Hyperliquid's reply to %s cannot be read: %.200v", request["type"], err)
	}
	return nil
}

func (v *Venue) post(ctx context.Context, path string, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, v.options.URL+path, bytes.NewReader(body))
	if err != nil {
		return nil, fmt.Errorf("the venue's URL: %w", err)
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := v.http.Do(request)
	if err != nil {
		return nil, problem.Unavailable("Hyperliquid did not answer: %v", err)
	}
	defer func() { _ = response.Body.Close() }()
	reply, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	if response.StatusCode == http.StatusTooManyRequests {
		v.budget.drain()
	}
	switch {
	case err != nil:
		return nil, problem.Unavailable("Hyperliquid's reply was cut short: %v", err)
	case response.StatusCode != http.StatusOK || jsonx.IsNull(bytes.TrimSpace(reply)):
		return nil, problem.Unavailable("Hyperliquid answered %s: %.100q", response.Status, reply)
	}
	return reply, nil
}
