package sink

import (
	"context"
	"strconv"

	"github.com/indenture/indenture/internal/platform/webhook"
	"github.com/indenture/indenture/services/events/internal/feed"
	"github.com/indenture/indenture/services/events/internal/message"
)

type webhookSink struct {
	*webhook.Sender
	delivery *Delivery
}

func (s *Sinks) openWebhook(delivery *Delivery) (Sink, error) {
	sender, err := webhook.Open(s.Guard, delivery.Target.URL, delivery.Secret, s.Now)
	if err != nil {
		return nil, err
	}
	sender.Headers = delivery.Headers
	return &webhookSink{sender, delivery}, nil
}

func (w *webhookSink) Limit() feed.Limit {
	return feed.Limit{Messages: max(1, w.delivery.Target.BatchSize), Bytes: bulkLimit.Bytes}
}

func (w *webhookSink) Send(ctx context.Context, items []message.Item) (int64, error) {
	if len(items) == 0 {
		return 0, nil
	}
	var body []byte
	id := w.delivery.id(&items[0])
	if w.delivery.Target.BatchSize > 1 {
		id += "_" + items[len(items)-1].DeliveryID() + "_" + strconv.Itoa(len(items))
		body = append(message.AppendList([]byte(`{"items":`), items), '}')
	} else {
		body = items[0].Append(nil)
	}
	return 0, w.Post(ctx, id, body)
}
