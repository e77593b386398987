// Package venue is what the copier needs of a place to trade. venuetest holds the suite that every
// implementation passes.
package venue

import (
	"context"
	"crypto/ed25519"
	"net/http"
	"time"

	"github.com/indenture/indenture/internal/decimal"
	"github.com/indenture/indenture/internal/problem"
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
	Prices(ctx context.Context, markets []string) (map[string]decimal.Decimal, error)
	// Accounts answers for each name in turn. The market may be empty.
	Accounts(ctx context.Context, names []string, quote, market string, priority Priority) ([]rules.Account, error)

	// Prepare signs an order, where that must be done only once. It does no I/O.
	Prepare(order *rules.Order, agentKey string) error
	// Send places prepared orders for the first time. An order that is missing from the outcomes is
	// unknown, and the error says why.
	Send(ctx context.Context, orders []rules.Order) (Outcomes, error)
	// Resolve finds out what became of orders that may have been sent, and places those that were
	// not, if there is still time. However often it is called, an order trades at most once.
	Resolve(ctx context.Context, orders []rules.Order) (Outcomes, error)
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
	Poll(ctx context.Context, from time.Time) (Reply, error)
}

// Reply is what one poll found.
type Reply struct {
	Fills []rules.Fill
	// More is set if the reply was cut short.
	More bool
	// Gap, if set, says why fills must be missing.
	Gap string
}

// Announcer is a venue that can say when an account has traded, so that its poll need not wait.
type Announcer interface {
	// Announce calls traded until ctx ends or the connection breaks.
	Announce(ctx context.Context, traded func(account string)) error
}
