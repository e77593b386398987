// Package webhook posts messages to the addresses that users give, signed as Standard Webhooks.
package webhook

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/indenture/indenture/internal/platform/netguard"
)

const (
	// Timeout is how long a receiver has to answer.
	Timeout        = 30 * time.Second
	maxAnswerBytes = 64 << 10
	// maxRetryAfter keeps one wrong header from stopping deliveries for good.
	maxRetryAfter = time.Hour
	// minSecretBytes tells a header's value in an error from a few letters that are there by chance.
	minSecretBytes = 6
)

// NewSecret returns a key to sign with.
func NewSecret() string {
	key := make([]byte, 32)
	_, _ = rand.Read(key) // documented never to fail
	return "whsec_" + base64.StdEncoding.EncodeToString(key)
}

// Sender posts to one receiver.
type Sender struct {
	// Headers are the receiver's own, from CleanHeaders.
	Headers map[string]string

	url    string
	signer *webhooks.Webhook
	client *http.Client
	now    func() time.Time
}

// Open returns a sender that connects only where guard allows.
func Open(guard *netguard.Guard, url, secret string, now func() time.Time) (*Sender, error) {
	signer, err := webhooks.NewWebhook(secret)
	if err != nil {
		return nil, err
	}
	return &Sender{url: url, signer: signer, now: now, client: &http.Client{
		// It uses no proxy, which would connect where the guard cannot see.
		Transport: &http.Transport{
			DialContext: guard.DialContext, MaxResponseHeaderBytes: maxAnswerBytes, IdleConnTimeout: time.Minute,
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Timeout:       Timeout,
	}}, nil
}

// Post sends a JSON body. A repeat must have the same id. No error shows the URL, which often holds a secret.
func (s *Sender) Post(ctx context.Context, id string, body []byte) error {
	request, err := s.request(ctx, id, body)
	if err != nil {
		return err
	}
	response, err := s.client.Do(request)
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		return s.withoutEcho(withURL.Err)
	} else if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	_, _ = io.CopyN(io.Discard, response.Body, maxAnswerBytes) // lets the connection be used again
	if response.StatusCode/100 != 2 {
		return &Refusal{Status: response.StatusCode,
			RetryAfter: retryAfter(response.Header.Get("Retry-After"), s.now())}
	}
	return nil
}

// withoutEcho cuts an error short where it quotes a malformed answer, which may repeat the request's headers.
func (s *Sender) withoutEcho(err error) error {
	if before, _, quotes := strings.Cut(err.Error(), "malformed"); quotes && len(s.Headers) > 0 {
		return errors.New(before + "malformed answer")
	}
	for _, value := range s.Headers {
		if strings.Contains(err.Error(), value) && len(value) >= minSecretBytes {
			return errors.New("malformed answer")
		}
	}
	return err
}

func (s *Sender) request(ctx context.Context, id string, body []byte) (*http.Request, error) {
	now := s.now()
	signature, err := s.signer.Sign(id, now, body)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.url, bytes.NewReader(body))
	if err != nil {
		return nil, errors.New("the url cannot be used")
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "indenture")
	for name, value := range s.Headers {
		request.Header.Set(name, value)
	}
	request.Header.Set(webhooks.HeaderWebhookID, id)
	request.Header.Set(webhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(webhooks.HeaderWebhookSignature, signature)
	return request, nil
}

// Close ends the connections that are kept for later posts.
func (s *Sender) Close() { s.client.CloseIdleConnections() }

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
