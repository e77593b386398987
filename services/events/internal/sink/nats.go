package sink

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/events/internal/feed"
	"github.com/indenture/indenture/services/events/internal/message"
)

// Each message is published once under "all". An ApplyTrx is followed by a copy for each contract
// that it touched, since a NATS message has one subject and a transaction several contracts.
const (
	cursorHeader    = "Indenture-Cursor"
	epochHeader     = "Indenture-Epoch"
	contractsHeader = "Indenture-Contracts"

	natsTimeout = 15 * time.Second
	// maxUnconfirmed publications keep well under the client's and the server's own limits.
	maxUnconfirmed = 1000
	// maxStoredBytes is the largest record of JetStream's files.
	maxStoredBytes = 32 << 20
	// framingBytes is room for the header that the client adds, and for what the server stores beside a message.
	framingBytes = 256
)

var errNoNATS = problem.New(http.StatusUnprocessableEntity, "nats_not_configured",
	"the service has no NATS server; start it with --nats-url or --nats-listen")

type natsSink struct {
	sinks    *Sinks
	delivery *Delivery
	subjects string // the prefix of all its subjects
	conn     *nats.Conn
	closed   <-chan struct{}
	js       jetstream.JetStream
	stream   jetstream.Stream
	// last is the stream's last sequence. Each publication expects the one before it, so the stream
	// takes nothing after a gap, and nothing from a replica that has lost its lease.
	last uint64
}

// StreamName returns the JetStream stream of a subscription.
func (s *Sinks) StreamName(subscription string) string { return s.NATSPrefix + "_" + subscription }

func (s *Sinks) openNATS(ctx context.Context, delivery *Delivery) (Sink, error) {
	if s.NATSURL == "" {
		return nil, errNoNATS
	}
	// A broken connection is never resumed: what the stream holds must be looked at again.
	closed := make(chan struct{})
	conn, err := nats.Connect(s.NATSURL, nats.Name("indenture "+delivery.Name), nats.NoReconnect(),
		nats.Timeout(natsTimeout),
		nats.ClosedHandler(func(*nats.Conn) { close(closed) }))
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err // the URL may hold a password
	}
	if err != nil {
		return nil, fmt.Errorf("connect to NATS: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, natsTimeout)
	defer cancel()
	n := &natsSink{
		sinks: s, delivery: delivery, subjects: s.NATSPrefix + "." + delivery.Name + ".", conn: conn, closed: closed,
	}
	err = n.findStream(ctx, s.StreamName(delivery.Name))
	if err == nil {
		err = n.resume(ctx)
	}
	if err != nil {
		conn.Close()
		return nil, fmt.Errorf("NATS stream %s: %w", s.StreamName(delivery.Name), err)
	}
	return n, nil
}

// findStream leaves alone the limits and replicas that an operator has given an existing stream.
func (n *natsSink) findStream(ctx context.Context, name string) (err error) {
	n.js, err = jetstream.New(n.conn, jetstream.WithPublishAsyncTimeout(natsTimeout))
	if err != nil {
		return err
	}
	n.stream, err = n.js.Stream(ctx, name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		n.stream, err = n.js.CreateStream(ctx,
			jetstream.StreamConfig{Name: name, Subjects: []string{n.subjects + ">"}, Storage: jetstream.FileStorage})
	}
	return err
}

// resume makes the delivery go on from what the stream really holds, which after a crash of NATS
// may be less than it confirmed, and after a crash of this service more than was saved.
func (n *natsSink) resume(ctx context.Context) error {
	d := n.delivery
	n.last = n.stream.CachedInfo().State.LastSeq
	saved := d.Progress
	d.Progress = Progress{Cursor: d.Origin, Mark: int64(n.last)}

	newest, err := n.stream.GetLastMsgForSubject(ctx, n.subjects+"all.*")
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		if d.Mark >= saved.Mark {
			d.Cursor = saved.Cursor // nothing was sent yet, or the stream's own limits removed it
		}
		return nil
	} else if err != nil {
		return err
	}
	held, err := message.ParseCursor(newest.Header.Get(cursorHeader))
	if err != nil || held.Ledger != d.Origin.Ledger {
		return errors.New("it holds messages that are not this ledger's; delete it, or choose another --nats-prefix")
	}
	if newest.Header.Get(epochHeader) != d.Epoch {
		if d.Mark == saved.Mark {
			d.Cursor = saved.Cursor // the filter has passed nothing since the rewind
		}
		return nil
	}
	d.Cursor = held
	if d.Mark == saved.Mark && saved.Cursor.Covers(held) {
		d.Cursor = saved.Cursor // it differs only by what the filter left out
	}
	copies := n.copies(newest.Header, newest.Data)
	err = n.publish(ctx, copies[min(n.last-newest.Sequence, uint64(len(copies))):])
	d.Mark = int64(n.last)
	return err
}

func (n *natsSink) Limit() feed.Limit { return bulkLimit }

func (n *natsSink) Send(ctx context.Context, items []message.Item) (int64, error) {
	if len(items) == 0 {
		return int64(n.last), n.verify(ctx)
	}
	messages := make([]*nats.Msg, 0, 2*len(items))
	for i := range items {
		item := &items[i]
		whole := &nats.Msg{Subject: n.subjects + "all." + item.Type.String(), Data: item.Append(nil),
			Header: nats.Header{
				jetstream.MsgIDHeader: {n.delivery.id(item)}, cursorHeader: {item.Cursor.String()},
				epochHeader: {n.delivery.Epoch},
			}}
		if item.Type == message.ApplyTrx {
			whole.Header.Set(contractsHeader, strings.Join(item.Contracts(), " "))
		}
		messages = append(append(messages, whole), n.copies(whole.Header, whole.Data)...)
	}
	err := n.publish(ctx, messages)
	return int64(n.last), err
}

func (n *natsSink) copies(of nats.Header, data []byte) []*nats.Msg {
	var copies []*nats.Msg
	for contract := range strings.FieldsSeq(of.Get(contractsHeader)) {
		// A dot would split the name into tokens, and no name has a slash.
		subject := n.subjects + "contract." + strings.ReplaceAll(contract, ".", "/")
		copies = append(copies, &nats.Msg{Subject: subject, Data: data, Header: nats.Header{
			jetstream.MsgIDHeader: {of.Get(jetstream.MsgIDHeader) + "_" + contract},
			cursorHeader:          {of.Get(cursorHeader)},
		}})
	}
	return copies
}

// maxBytes is the least of the server's and the stream's limits. If one is lowered, a publication fails, and the sink
// that is opened next knows it.
func (n *natsSink) maxBytes() int64 {
	least, stream := int64(maxStoredBytes), n.stream.CachedInfo().Config
	for _, limit := range []int64{n.conn.MaxPayload(), int64(stream.MaxMsgSize), stream.MaxBytes} {
		if limit > 0 {
			least = min(least, limit)
		}
	}
	return least
}

func (n *natsSink) publish(ctx context.Context, messages []*nats.Msg) error {
	room := n.maxBytes() - framingBytes
	for _, m := range messages {
		if int64(m.Size()) > room {
			m.Data = n.sinks.abridge(n.delivery, m.Data)
		}
	}
	for len(messages) > 0 {
		confirmations := make([]jetstream.PubAckFuture, min(len(messages), maxUnconfirmed))
		for i := range confirmations {
			var err error
			confirmations[i], err = n.js.PublishMsgAsync(messages[i],
				jetstream.WithExpectLastSequence(n.last+uint64(i)))
			if err != nil {
				return fmt.Errorf("publish to NATS: %w", err)
			}
		}
		for _, confirmation := range confirmations {
			select {
			case ack := <-confirmation.Ok():
				n.last++
				if ack.Sequence != n.last {
					return fmt.Errorf("NATS stored a message as %d, not as %d", ack.Sequence, n.last)
				}
			case err := <-confirmation.Err():
				return fmt.Errorf("publish to NATS: %w", err)
			case <-n.closed:
				return fmt.Errorf("publish to NATS: %w", nats.ErrConnectionClosed)
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		messages = messages[len(confirmations):]
	}
	return nil
}

func (n *natsSink) verify(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, natsTimeout)
	defer cancel()
	info, err := n.stream.Info(ctx)
	if err != nil {
		return fmt.Errorf("ask NATS: %w", err)
	}
	if info.State.LastSeq != n.last {
		return fmt.Errorf("the NATS stream ends at %d, not at %d", info.State.LastSeq, n.last)
	}
	return nil
}

func (n *natsSink) Close() { n.conn.Close() }
