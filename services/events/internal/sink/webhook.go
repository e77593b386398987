package sink

import (
	"context"
	"errors"
	"net/http"
	"strconv"

	"github.com/indenture/indenture/internal/platform/webhook"
	"github.com/indenture/indenture/services/events/internal/feed"
	"github.com/indenture/indenture/services/events/internal/message"
)

type webhookSink struct {
	*webhook.Sender
	sinks    *Sinks
	delivery *Delivery
}

func (s *Sinks) openWebhook(delivery *Delivery) (Sink, error) {
	sender, err := webhook.Open(s.Guard, delivery.Target.URL, delivery.Secret, s.Now)
	if err != nil {
		return nil, err
	}
	sender.Headers = delivery.Headers
	return &webhookSink{sender, s, delivery}, nil
}

func (w *webhookSink) Limit() feed.Limit {
	return feed.Limit{Messages: max(1, w.delivery.Target.BatchSize), Bytes: bulkLimit.Bytes}
}

func (w *webhookSink) Send(ctx context.Context, items []message.Item) (int64, error) {
	if len(items) == 0 {
		return 0, nil
	}
	return 0, w.post(ctx, items)
}

// post sends less at a time for as long as the receiver answers 413.
func (w *webhookSink) post(ctx context.Context, items []message.Item) error {
	var body []byte
	var opening, closing string
	id := w.delivery.id(&items[0])
	if w.delivery.Target.BatchSize > 1 {
		id += "_" + items[len(items)-1].DeliveryID() + "_" + strconv.Itoa(len(items))
		body = append(message.AppendList([]byte(`{"items":`), items), '}')
		opening, closing = `{"items":[`, "]}"
	} else {
		body = items[0].Append(nil)
	}
	err := w.Post(ctx, id, body)
	if refusal, ok := errors.AsType[*webhook.Refusal](err); !ok || refusal.Status != http.StatusRequestEntityTooLarge {
		return err
	}
	if half := len(items) / 2; half > 0 {
		if err := w.post(ctx, items[:half]); err != nil {
			return err
		}
		return w.post(ctx, items[half:])
	}
	return w.Post(ctx, id, []byte(opening+string(w.sinks.abridge(w.delivery, items[0].Append(nil)))+closing))
}
