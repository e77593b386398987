// Package evm is the venue of Uniswap v2 pools on any EVM chain. A market is a token's address, and
// trades against the one quote token. It has been tested on go-ethereum, and never on a public network.
package evm

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/venue"
	"github.com/indenture/indenture/services/copier/internal/venue/evm/eth"
)

// Name is the venue's name in the API.
const Name = "evm"

const (
	// accountBatch is small, since each wallet costs requests of its own.
	accountBatch = 4
	// concurrency bounds the wallets or orders that one call works on at once.
	concurrency = 8
	// requestsPerPoll are the two newest blocks, the checkpoint's, and the logs from and to the leader.
	requestsPerPoll = 5
)

// patience is how long a request may wait for its turn. Under load, exits are the last to be refused.
var patience = [...]time.Duration{
	venue.Background: time.Second, venue.Polling: 3 * time.Second,
	venue.Entry: 6 * time.Second, venue.Exit: 20 * time.Second,
}

// Venue implements venue.Venue.
type Venue struct {
	config   config
	now      func() time.Time
	client   *eth.Client
	finality *finality
	exchange atomic.Pointer[exchange]
	cache    cache
	nonces   nonces
}

// New checks the settings and returns the venue. It sends nothing yet.
func New(settings Settings, now func() time.Time) (*Venue, error) {
	config, err := settings.parse()
	if err != nil {
		return nil, err
	}
	client, err := eth.NewClient(settings.URL, settings.Rate)
	if err != nil {
		return nil, fmt.Errorf("--evm-url: %w", err)
	}
	return &Venue{
		config: config, now: now, client: client, finality: &finality{tag: config.tag, depth: config.depth},
	}, nil
}

// Traits implements venue.Venue.
func (v *Venue) Traits() venue.Traits {
	return venue.Traits{
		Name: Name, NeedsAgentKey: true, Batch: accountBatch, RoundOrders: v.config.rate,
		Timing: rules.Timing{Finality: v.finality.delay(), OrderLifetime: swapLifetime},
		Description: "Uniswap v2 pools of the router " + v.config.router.String() +
			". Live swaps have not been run on a public network.",
	}
}

// PollInterval implements venue.Venue. Watching idle leaders may take half of the requests.
func (v *Venue) PollInterval(leaders int) time.Duration {
	interval := time.Duration(2*leaders*requestsPerPoll) * time.Second / time.Duration(v.config.rate)
	return interval.Round(100 * time.Millisecond)
}

// Admit implements venue.Venue.
func (v *Venue) Admit(ctx context.Context, parties *venue.Parties, agentKey string) (time.Time, error) {
	follower, err := checkWallets(parties, agentKey)
	if err != nil {
		return time.Time{}, err
	}
	chain, err := v.connect(ctx, venue.Entry)
	if err != nil {
		return time.Time{}, err
	}
	quote := chain.quote.address.String()
	if parties.Quote != "" && !strings.EqualFold(parties.Quote, quote) {
		return time.Time{}, problem.Invalid("all follows here count in the token %s; leave the quote out", quote)
	}
	parties.Quote = quote
	head, final, err := v.finality.blocks(ctx, chain.Client)
	if err != nil {
		return time.Time{}, err
	}
	if _, err := chain.at(final.Hash).native(ctx, follower); err != nil {
		return time.Time{}, fmt.Errorf("the node must keep the state of final blocks: %w", err)
	}
	if parties.Mode != rules.Live {
		return head.Time(), nil
	}
	gas, err := chain.at(head.Hash).native(ctx, follower)
	if err == nil && gas.Sign() == 0 {
		err = venue.Refuse("no_gas", "the wallet %s has none of the chain's own coin to pay for gas", follower)
	}
	return head.Time(), err
}

// checkWallets puts the addresses in lower case, and returns the follower's if there is one.
func checkWallets(parties *venue.Parties, agentKey string) (follower eth.Address, err error) {
	leader, err := eth.ParseAddress(parties.Leader)
	if err != nil {
		return follower, problem.Invalid("the leader: %v", err)
	}
	if leader == (eth.Address{}) {
		return follower, problem.Invalid("the zero address is nobody's wallet")
	}
	parties.Leader = leader.String()
	if parties.Follower == "" {
		if !parties.OwnEquity {
			return follower, problem.Invalid("name the follower's wallet, or make a paper follow with paper_equity")
		}
		return follower, nil
	}
	follower, err = eth.ParseAddress(parties.Follower)
	if err != nil {
		return follower, problem.Invalid("the follower: %v", err)
	}
	parties.Follower = follower.String()
	if follower == leader {
		return follower, problem.Invalid("a wallet cannot follow itself")
	}
	if parties.Mode == rules.Live {
		_, err = keyOf(follower, agentKey)
	}
	return follower, err
}

func keyOf(wallet eth.Address, text string) (eth.Key, error) {
	key, err := eth.ParseKey(text)
	if err != nil {
		return key, problem.Invalid("%v", err)
	}
	if key.Address() != wallet {
		return key, venue.Refuse("wrong_key", "this is the key of %s, and the follower is %s", key.Address(), wallet)
	}
	return key, nil
}
