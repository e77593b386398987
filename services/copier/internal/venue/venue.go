// Package venue is what the copier needs of a place to trade. venuetest holds the suite that every
// implementation passes.
package venue

import (
	"context"
	"crypto/ed25519"
	"net/http"
	"time"

	"github.com/indenture/indenture/internal/platform/decimal"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/copier/internal/rules"
)

// Priority decides which reads go first when a venue rations requests.
type Priority int

// The priorities, lowest first.
const (
	Background Priority = iota
	Polling
	Entry
	Exit
)

// Traits are the fixed facts about a venue.
type Traits struct {
	Name, Description string
	// NeedsAgentKey means that a follow starts on paper, and goes live only when armed with a key.
	NeedsAgentKey bool
	// Agent is the account that followers let trade for them, where there is one, and AgentKey its key.
	Agent    string
	AgentKey ed25519.PublicKey
	// Batch is how many accounts one call of Accounts should ask about.
	Batch int
	// RoundOrders, if set, is how many orders are decided and signed before any is stored and sent.
	RoundOrders int
	rules.Timing
}

// Parties are who a follow is about.
type Parties struct {
	Owner, Leader, Follower, Quote string
	Mode                           rules.Mode
	// OwnEquity is set for a paper follow that needs no follower's balance.
	OwnEquity bool
}

// Venue is safe for concurrent use. Errors that a user can mend are problems with a 4xx status.
type Venue interface {
	Traits() Traits
	// PollInterval returns the shortest interval at which so many leaders can be polled.
	PollInterval(leaders int) time.Duration
	// Admit checks the parties of a follow that is made or changes its mode, fills in their defaults
	// and puts their names in one form. It returns the venue's time.
	Admit(ctx context.Context, parties *Parties, agentKey string) (time.Time, error)
	Watch(leader string) Feed

	Market(ctx context.Context, name string, priority Priority) (rules.Market, error)
	Book(ctx context.Context, market string, priority Priority) (*rules.Book, error)
	// Prices returns the present price of those markets that have one.
	Prices(ctx context.Context, markets []string, priority Priority) (map[string]decimal.Decimal, error)
	// Accounts answers for each name in turn, from no cache. The answer must show every order whose
	// outcome has been returned: a position that it lacks is taken for sold.
	Accounts(ctx context.Context, query AccountQuery) ([]rules.Account, error)

	// Prepare signs an order, where that must be done only once. It may read from the venue, and sends
	// nothing: the order is stored first, or dropped. A problem with a 4xx status refuses the order. After
	// any other error the order is decided afresh. Several orders are prepared at once.
	Prepare(ctx context.Context, order *rules.Order, agentKey string) error
	// Send places prepared orders for the first time. An order that is missing from the outcomes is
	// not final. The error says why, unless the order only needs time.
	Send(ctx context.Context, orders []rules.Order) (Outcomes, error)
	// Resolve finds out what became of orders that may have been sent, and places those that were
	// not, if there is still time. However often it is called, an order trades at most once.
	Resolve(ctx context.Context, orders []rules.Order) (Outcomes, error)
}

// AccountQuery asks for the venue's word on some accounts.
type AccountQuery struct {
	Names []string
	// Quote is the currency of the equity, which need not be read at the priority Exit.
	Quote string
	// Markets are those whose holdings are wanted.
	Markets []string
	// Trading, if set, is the one of Markets in which the accounts are about to send orders. Only then
	// are their own resting orders, their funds and their allowance wanted.
	Trading  string
	Priority Priority
}

// Refuse makes the problem for parties that a venue does not admit.
func Refuse(code, format string, args ...any) *problem.Problem {
	return problem.New(http.StatusUnprocessableEntity, code, format, args...)
}

// Outcomes are found by an order's client id.
type Outcomes map[string]rules.Outcome

// Feed reads one leader's fills, from one goroutine.
type Feed interface {
	// Poll returns the final fills from a time on, in order. It may leave out those that it has
	// returned before. A reply that comes with an error is good as far as it goes.
	Poll(ctx context.Context, query PollQuery) (Reply, error)
}

// PollQuery is what a poll asks for.
type PollQuery struct {
	From time.Time
	// Checkpoint is the last that a reply gave, also before a restart. The fills up to it are stored.
	Checkpoint string
	// Markets are those in which some follow has a position.
	Markets []string
	// Entries is set if some follow joins open positions, and so wants all holdings with their entry prices.
	Entries bool
	// Copies are the recent orders of the leader's follows, for a venue whose fills do not say who met
	// a resting order. They have no Signed.
	Copies []rules.Order
}

// Reply is what one poll found.
type Reply struct {
	Fills []rules.Fill
	// Holdings are the leader's after all fills returned so far, and before any other. They are nil if
	// the feed cannot vouch for that just now. They cover the query's Markets, where one that is missing
	// is flat, and any other market that the venue can list.
	Holdings map[string]rules.Holding
	// Checkpoint, if set, is the feed's own note of how far it has read, in at most 4 KiB of UTF-8.
	Checkpoint string
	// More is set if the reply was cut short.
	More bool
	// Gap, if set, says why fills must be missing, or why some that were returned have been undone.
	Gap string
}

// Historian is a venue that can say at what prices a position went that the copier did not close.
// Elsewhere such a position is booked at the market's price.
type Historian interface {
	// Fills returns an account's fills in a market from a time on, oldest first.
	Fills(ctx context.Context, account, market string, from time.Time, priority Priority) ([]rules.Fill, error)
}

// KeyChecker is a venue whose agent keys can expire or be revoked.
type KeyChecker interface {
	// CheckKey says why a key can no longer trade for an account, or nothing if it can.
	CheckKey(ctx context.Context, account, agentKey string) (invalid string, err error)
}

// Announcer is a venue that can say when an account has traded, so that its poll need not wait.
type Announcer interface {
	// Announce calls traded until ctx ends or the connection breaks.
	Announce(ctx context.Context, traded func(account string)) error
}
