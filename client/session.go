package client

import (
	"cmp"
	"context"
	"crypto"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/auth"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/internal/platform/sleep"
)

const (
	// pollWait is how long the ledger may hold one request.
	pollWait       = 30 * time.Second
	defaultTimeout = 2 * time.Minute
)

var backoff = sleep.Backoff{First: 100 * time.Millisecond, Longest: 5 * time.Second}

// Problem is the ledger's refusal of a request. Its Code is stable. If it has a Receipt, the transaction is in a
// block without effects: its status is 424 if it was aborted, and any other if it was refused.
type Problem = problem.Problem

// Config says where a ledger is and who calls it. It needs APIKey, Token or Key.
type Config struct {
	URL    string
	APIKey string
	// Token returns a current token of an OpenID Connect provider.
	Token func() string
	// Key signs every transaction as Account, for the ledger with the id Ledger. It is Ed25519 or P-256, and may
	// stand for a key in a KMS or an HSM.
	Key             crypto.Signer
	Account, Ledger string
	// Timeout bounds each request together with its retries and waiting. It is two minutes by default.
	Timeout time.Duration
}

// Session is an application's use of a ledger as one account. It is safe for concurrent use.
type Session struct {
	config Config
	client *Client
	// once is set where the caller has retries of its own.
	once bool
}

// Open checks a configuration. It sends nothing.
func Open(config Config) (*Session, error) {
	if address, err := url.Parse(config.URL); err != nil || address.Host == "" {
		return nil, errors.New("the client needs a URL such as http://127.0.0.1:8420")
	}
	if config.Key != nil {
		if _, err := ledger.PublicKeyBytes(config.Key.Public()); err != nil {
			return nil, err
		}
		if config.Account == "" || config.Ledger == "" {
			return nil, errors.New("a key that signs needs its Account and the Ledger's id")
		}
	}
	config.Timeout = cmp.Or(config.Timeout, defaultTimeout)
	c := New(config.URL, strings.TrimSpace(config.APIKey))
	// Following a redirect would turn a POST into a GET.
	c.http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	switch {
	case config.Token != nil:
		c = c.Using(config.Token)
	case config.APIKey != "":
	case config.Key != nil:
		reading := auth.AccessTokens(config.Ledger, config.Account, config.Key, time.Now)
		writing := auth.WriteTokens(config.Ledger, config.Account, config.Key, time.Now)
		c = c.UsingByMethod(func(method string) string {
			if method == http.MethodGet {
				return reading()
			}
			return writing()
		})
	default:
		return nil, errors.New("the client needs an APIKey, a Token or a Key")
	}
	return &Session{config: config, client: c}, nil
}

// Close drops the idle connections.
func (s *Session) Close() { s.client.Close() }

// Request calls any route once. It sends body, unless that is nil, and decodes the answer into out, unless that is.
func (s *Session) Request(ctx context.Context, method, path string, body, out any) error {
	var encoded any
	if body != nil {
		raw, err := encode(body)
		if err != nil {
			return err
		}
		encoded = raw
	}
	var answer json.RawMessage
	if out == nil {
		return s.client.Do(ctx, method, path, encoded, nil)
	}
	if err := s.client.Do(ctx, method, path, encoded, &answer); err != nil {
		return err
	}
	return Decode(answer, out)
}

// read is Request for what is safe to repeat.
func (s *Session) read(ctx context.Context, method, path string, body, out any) error {
	ctx, cancel := context.WithTimeout(ctx, s.config.Timeout)
	defer cancel()
	for failures := 1; ; failures++ {
		err := s.Request(ctx, method, path, body, out)
		if !problem.IsTemporary(err) || !sleep.For(ctx, pauseAfter(failures, err)) {
			return err
		}
	}
}

func pauseAfter(failures int, err error) time.Duration {
	if refusal, refused := errors.AsType[*Problem](err); refused {
		return max(backoff.After(failures), refusal.RetryAfter)
	}
	return backoff.After(failures)
}

// Query runs a read-only action, and decodes its result into out.
func (s *Session) Query(ctx context.Context, contract, action string, args, out any) error {
	encoded, err := encodeArgs(args)
	if err != nil {
		return err
	}
	var answer struct{ Result json.RawMessage }
	if err := s.read(ctx, http.MethodPost, pathOf("queries", contract, action), encoded, &answer); err != nil {
		return err
	}
	return Decode(answer.Result, out)
}

// State decodes a key's value into out, and reports whether it has one that the account may see.
func (s *Session) State(ctx context.Context, contract, key string, out any) (bool, error) {
	var answer struct{ Value json.RawMessage }
	err := s.read(ctx, http.MethodGet, pathOf("state", contract, key), nil, &answer)
	if refusal, refused := errors.AsType[*Problem](err); refused && refusal.Code == "unknown_key" {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	return true, Decode(answer.Value, out)
}

func pathOf(parts ...string) string {
	var path strings.Builder
	path.WriteString("/v1")
	for _, part := range parts {
		fmt.Fprint(&path, "/", url.PathEscape(part))
	}
	return path.String()
}
