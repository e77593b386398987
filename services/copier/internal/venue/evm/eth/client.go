package eth

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
)

const (
	requestTimeout = 15 * time.Second
	maxReplyBytes  = 32 << 20
	// minSecretLength keeps short parts of the URL, such as "v2", readable in a provider's messages.
	minSecretLength = 6
)

// Client calls one node. Its errors never hold the node's URL, which often holds a provider's key.
type Client struct {
	url      string
	scrubber *strings.Replacer
	http     *http.Client
	limiter  *rate.Limiter
	patience time.Duration
}

// Refusal is the node's own answer that it will not do something, for a reason other than the rate.
type Refusal struct{ Method, Message string }

func (r *Refusal) Error() string { return fmt.Sprintf("the node refused %s: %s", r.Method, r.Message) }

// Unwrap makes a refusal the venue's failure, and not the caller's, where it reaches the API.
func (r *Refusal) Unwrap() error { return problem.Unavailable("%s", r.Error()) }

// Refused reports whether an error is a [Refusal].
func Refused(err error) bool {
	_, refused := errors.AsType[*Refusal](err)
	return refused
}

var (
	errRateSpent = problem.Unavailable("the budget of requests to the node is spent for now")
	// Providers agree on no code for their rate limit, and some use the same as for too many results.
	rateWords = regexp.MustCompile(
		`(?i)\brate\b|ratelimit|too many requests|per second|/sec|request count|quota|credits`)
)

// NewClient returns a client that sends at most so many requests a second. It sends nothing yet.
func NewClient(address string, perSecond int) (*Client, error) {
	address = strings.TrimSpace(address)
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return nil, errors.New("the node's URL must begin with http:// or https://")
	}
	// A fifth comes at once and the rest over the second, so that no second sees more than the limit.
	burst := max(1, perSecond/5)
	return &Client{
		url: address, scrubber: scrubber(parsed), patience: requestTimeout,
		limiter: rate.NewLimiter(rate.Limit(max(1, perSecond-burst)), burst),
		http: &http.Client{
			Timeout:       requestTimeout,
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}, nil
}

// scrubber hides each part of a URL that could be a key. Some providers put it in the host's name.
func scrubber(address *url.URL) *strings.Replacer {
	password, _ := address.User.Password()
	parts := []string{address.String(), address.Hostname(), address.User.Username(), password}
	parts = append(parts, strings.Split(address.Hostname(), ".")...)
	parts = append(parts, strings.Split(address.Path+"/"+address.EscapedPath(), "/")...)
	parts = append(parts, strings.Split(address.RawQuery, "&")...)
	for _, values := range address.Query() {
		parts = append(parts, values...)
	}
	var pairs []string
	for _, part := range parts {
		if len(part) >= minSecretLength {
			pairs = append(pairs, part, "…")
		}
	}
	return strings.NewReplacer(pairs...)
}

// Waiting returns the same client, but one whose requests fail rather than wait longer than this for
// their turn. When requests queue up, the most patient callers are so the last to be refused.
func (c *Client) Waiting(patience time.Duration) *Client {
	copied := *c
	copied.patience = patience
	return &copied
}

// Do calls a method. A result of null leaves a pointer nil.
func (c *Client) Do(ctx context.Context, result any, method string, params ...any) error {
	turn, cancel := context.WithTimeout(ctx, c.patience)
	defer cancel()
	if c.limiter.Wait(turn) != nil {
		return errRateSpent
	}
	request := map[string]any{"jsonrpc": "2.0", "id": 1, "method": method, "params": append([]any{}, params...)}
	status, body, err := c.post(ctx, jsonx.MustMarshal(request))
	if err != nil {
		return problem.Unavailable("the node did not answer: %s", c.quote(err.Error()))
	}
	var reply struct {
		Result jsonx.Raw `json:"result"`
		Error  *struct {
			Code    int    `json:"code"`
			Message string `json:"message"`
		} `json:"error"`
	}
	err = jsonx.Unmarshal(body, &reply)
	switch failure := reply.Error; {
	case status == http.StatusTooManyRequests,
		failure != nil && (failure.Code == http.StatusTooManyRequests || overRate(failure.Message)):
		c.pause()
		return problem.Unavailable("the node's provider limits the rate of requests; lower --evm-rate")
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return problem.Unavailable("the node answered %d; check the key in its URL", status)
	case len(body) > maxReplyBytes || status == http.StatusRequestEntityTooLarge:
		return &Refusal{method, "the reply is too large"}
	case err == nil && failure != nil:
		return &Refusal{method, c.quote(failure.Message)}
	case err != nil || status != http.StatusOK || len(reply.Result) == 0:
		return problem.Unavailable("the node answered %s with status %d and no JSON-RPC result", method, status)
	}
	if err := jsonx.Unmarshal(reply.Result, result); err != nil {
		return problem.Unavailable("the node's reply to %s cannot be read: %s", method, c.quote(err.Error()))
	}
	return nil
}

// overRate must not let a contract, which chooses the words of its revert, slow the client down.
func overRate(message string) bool {
	return rateWords.MatchString(message) && !revertWords.MatchString(message)
}

// pause spends the next second's requests, unless they are spent already.
func (c *Client) pause() {
	for c.limiter.Tokens() > -float64(c.limiter.Limit()) {
		c.limiter.ReserveN(time.Now(), c.limiter.Burst())
	}
}

func (c *Client) post(ctx context.Context, body []byte) (status int, reply []byte, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url, bytes.NewReader(body))
	if err != nil {
		return 0, nil, errors.Unwrap(err)
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := c.http.Do(request)
	if err != nil {
		return 0, nil, errors.Unwrap(err) // the outer error quotes the URL
	}
	defer func() { _ = response.Body.Close() }()
	reply, err = io.ReadAll(io.LimitReader(response.Body, maxReplyBytes+1))
	return response.StatusCode, reply, err
}

// quote makes outside text fit for a log and a follow's owner.
func (c *Client) quote(text string) string { return fmt.Sprintf("%.200q", c.scrubber.Replace(text)) }
