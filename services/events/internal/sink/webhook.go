package sink

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/indenture/indenture/services/events/internal/feed"
	"github.com/indenture/indenture/services/events/internal/message"
)

const (
	webhookTimeout = 30 * time.Second
	maxAnswerBytes = 64 << 10
	// maxRetryAfter keeps one wrong header from stopping a subscription for good.
	maxRetryAfter = time.Hour
)

type webhook struct {
	delivery *Delivery
	signer   *webhooks.Webhook
	client   *http.Client
	now      func() time.Time
}

func (s *Sinks) openWebhook(delivery *Delivery) (Sink, error) {
	signer, err := webhooks.NewWebhook(delivery.Secret)
	if err != nil {
		return nil, err
	}
	return &webhook{delivery: delivery, signer: signer, now: s.Now, client: &http.Client{
		// It uses no proxy, which would connect where the guard cannot see.
		Transport:     &http.Transport{DialContext: s.Guard.DialContext, MaxResponseHeaderBytes: maxAnswerBytes, IdleConnTimeout: time.Minute},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Timeout:       webhookTimeout,
	}}, nil
}

func (w *webhook) Limit() feed.Limit {
	return feed.Limit{Messages: max(1, w.delivery.Target.BatchSize), Bytes: bulkLimit.Bytes}
}

func (w *webhook) Send(ctx context.Context, items []message.Item) (int64, error) {
	if len(items) == 0 {
		return 0, nil
	}
	request, err := w.request(ctx, items)
	if err != nil {
		return 0, err
	}
	response, err := w.client.Do(request)
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		return 0, withURL.Err // a URL often holds a secret
	} else if err != nil {
		return 0, err
	}
	defer func() { _ = response.Body.Close() }()
	_, _ = io.CopyN(io.Discard, response.Body, maxAnswerBytes) // lets the connection be used again
	if response.StatusCode/100 != 2 {
		return 0, &Refusal{Status: response.StatusCode, RetryAfter: retryAfter(response.Header.Get("Retry-After"), w.now())}
	}
	return 0, nil
}

// Refusal is a receiver's answer other than 2xx.
type Refusal struct {
	Status int
	// RetryAfter is how long the receiver asks to be left alone, or zero.
	RetryAfter time.Duration
}

func (r *Refusal) Error() string {
	return fmt.Sprintf("the receiver answered %d %s", r.Status, http.StatusText(r.Status))
}

// retryAfter reads the header in both its forms, seconds and a date. Anything else asks for nothing.
func retryAfter(header string, now time.Time) time.Duration {
	var asked time.Duration
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		asked = time.Duration(seconds) * time.Second
	} else if date, err := http.ParseTime(header); err == nil {
		asked = date.Sub(now)
	}
	return min(max(asked, 0), maxRetryAfter)
}

func (w *webhook) request(ctx context.Context, items []message.Item) (*http.Request, error) {
	var body []byte
	id, now := w.delivery.id(&items[0]), w.now()
	if w.delivery.Target.BatchSize > 1 {
		id += "_" + items[len(items)-1].DeliveryID() + "_" + strconv.Itoa(len(items))
		body = append(message.AppendList([]byte(`{"items":`), items), '}')
	} else {
		body = items[0].Append(nil)
	}
	signature, err := w.signer.Sign(id, now, body)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, w.delivery.Target.URL, bytes.NewReader(body))
	if err != nil {
		return nil, errors.New("the url cannot be used")
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "indenture")
	request.Header.Set(webhooks.HeaderWebhookID, id)
	request.Header.Set(webhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(webhooks.HeaderWebhookSignature, signature)
	return request, nil
}

func (w *webhook) Close() { w.client.CloseIdleConnections() }
