// Package sink carries messages out of the service: to NATS JetStream, to files and to webhooks.
package sink

import (
	"context"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/indenture/indenture/internal/platform/netguard"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/events/internal/feed"
	"github.com/indenture/indenture/services/events/internal/message"
)

// Sink takes one subscription's messages in order. After an error it is closed and opened anew.
type Sink interface {
	// Limit bounds what one Send takes.
	Limit() feed.Limit
	// Send returns once the receiver holds all the items. It is also called with none from time to
	// time, when a sink that can tell should fail if the receiver has lost any. The mark is the
	// sink's own position, which is stored with the cursor.
	Send(ctx context.Context, items []message.Item) (mark int64, err error)
	Close()
}

// The types of sink.
const (
	TypeWebhook = "webhook"
	TypeNATS    = "nats"
	TypeFile    = "file"
)

// MaxBatchSize bounds the messages in one webhook request.
const MaxBatchSize = 1000

var bulkLimit = feed.Limit{Messages: MaxBatchSize, Bytes: 512 << 10}

// Target is where a subscription's messages go.
type Target struct {
	Type      string `json:"type"`
	URL       string `json:"url,omitzero"`
	BatchSize int    `json:"batch_size,omitzero"`
}

// Progress is how far a delivery has come.
type Progress struct {
	Cursor message.Cursor
	Mark   int64
}

// Delivery is what a sink knows of its subscription.
type Delivery struct {
	Name   string
	Target Target
	Secret string
	// Headers are a webhook's own. They lie apart from Target, which is shown.
	Headers map[string]string
	// Epoch names the time since the subscription was made or last rewound, when it stood at Origin.
	Epoch  string
	Origin message.Cursor
	Progress
}

// id is what receivers drop repeats by.
func (d *Delivery) id(item *message.Item) string { return d.Epoch + "_" + item.DeliveryID() }

// Sinks opens the sinks that the operator allows.
type Sinks struct {
	// Files maps a subscription's name to its path.
	Files map[string]string
	// NATSURL is empty when there is no server.
	NATSURL, NATSPrefix string
	Guard               *netguard.Guard
	Now                 func() time.Time
	Log                 *slog.Logger
}

// abridge replaces a message that a receiver will never take, and that would hold up all after it.
func (s *Sinks) abridge(delivery *Delivery, whole []byte) []byte {
	s.Log.Warn("a message is too large for its receiver, and is sent abridged",
		"subscription", delivery.Name, "bytes", len(whole))
	return message.Abridge(whole)
}

// Check tidies a target that a caller asks for, and fails with a 4xx problem if it cannot be served.
func (s *Sinks) Check(target *Target) error {
	target.Type, target.URL = strings.ToLower(strings.TrimSpace(target.Type)), strings.TrimSpace(target.URL)
	switch {
	case target.Type == TypeWebhook && (target.BatchSize < 0 || target.BatchSize > MaxBatchSize):
		return problem.Invalid("batch_size must be from 1 to %d", MaxBatchSize)
	case target.Type == TypeWebhook:
		return s.Guard.CheckURL(target.URL)
	case target.Type == TypeFile:
		return problem.New(http.StatusForbidden, "operator_only",
			"only the operator sets up a file sink, with --feed-files")
	case target.Type != TypeNATS:
		return problem.Invalid("the sink's type must be webhook or nats, not %.80q", target.Type)
	case target.URL != "" || target.BatchSize != 0:
		return problem.Invalid("a nats sink takes no url or batch_size: the operator chooses the server")
	case s.NATSURL == "":
		return errNoNATS
	default:
		return nil
	}
}

// Open returns a delivery's sink. One that knows what its receiver holds corrects the progress.
func (s *Sinks) Open(ctx context.Context, delivery *Delivery) (Sink, error) {
	switch delivery.Target.Type {
	case TypeWebhook:
		return s.openWebhook(delivery)
	case TypeNATS:
		return s.openNATS(ctx, delivery)
	case TypeFile:
		return openFile(s.Files[delivery.Name])
	default:
		return nil, problem.Invalid("this release has no sink of type %q", delivery.Target.Type)
	}
}
