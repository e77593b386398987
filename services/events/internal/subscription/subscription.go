// Package subscription holds durable subscriptions, and the leases by which replicas share them.
package subscription

import (
	"crypto/rand"
	"net/http"
	"regexp"
	"time"

	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/internal/platform/webhook"
	"github.com/indenture/indenture/services/events/internal/feed"
	"github.com/indenture/indenture/services/events/internal/message"
	"github.com/indenture/indenture/services/events/internal/sink"
)

// The limits of subscriptions.
const (
	MaxPerAccount = 100
	MaxInAll      = 1000
)

// State says how a subscription's delivery is going.
type State string

// The states.
const (
	Active  State = "active"
	Paused  State = "paused"
	Failing State = "failing"
	Expired State = "expired" // retention has passed its cursor
)

// States lists every State.
var States = []State{Active, Paused, Failing, Expired}

// A name becomes part of a NATS subject and of a stream's name, so it has no dots.
var nameForm = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,63}$`)

// Subscription is a filter, a sink, and how far the one has been delivered to the other.
type Subscription struct {
	sink.Delivery
	Owner     string
	Filter    message.Criteria
	Paused    bool
	Revision  int64
	Failures  int
	LastError string
	CreatedAt time.Time
}

// CheckName fails with a 400 problem unless name can name a subscription.
func CheckName(name string) error {
	if !nameForm.MatchString(name) {
		return problem.Invalid("a subscription's name has 1 to 64 lower-case letters a-z, digits, and after the "+
			"first _ or -; not %.80q", name)
	}
	return nil
}

// Rewind moves the subscription to a cursor, back or forth. What it delivers from there has new
// ids, so that receivers do not drop it as repeats.
func (s *Subscription) Rewind(to message.Cursor) {
	const epochLength = 12
	s.Epoch, s.Origin, s.Progress = rand.Text()[:epochLength], to, sink.Progress{Cursor: to}
}

// NewSecret replaces the key that signs a webhook's requests.
func (s *Subscription) NewSecret() { s.Secret = webhook.NewSecret() }

// State says how the delivery is going.
func (s *Subscription) State(view *feed.View) State {
	switch {
	case problem.StatusOf(view.Check(s.Cursor)) == http.StatusGone:
		return Expired
	case s.Paused:
		return Paused
	case s.Failures > 0:
		return Failing
	default:
		return Active
	}
}

// LagBlocks counts the blocks that could have been delivered and are not, or not wholly.
func (s *Subscription) LagBlocks(view *feed.View) int64 {
	head := view.LedgerHead
	if s.Filter.Irreversible {
		head = view.Irreversible
	}
	return max(0, head-(s.Cursor.Block-1), view.Irreversible-s.Cursor.Committed)
}
