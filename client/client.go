// Package client talks to a ledger. An application uses a [Session], which signs, repeats safely and waits.
// Beneath it lies [Client], which sends single requests in the ledger's own types, for services and commands.
// Every answer but success is returned as a *[Problem].
package client

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"time"

	"github.com/indenture/indenture/internal/platform/auth"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
)

const (
	maxAnswerBytes  = 128 << 20
	idleConnections = 256
	// answerTimeout is above the longest wait that a submission may ask for.
	answerTimeout = 70 * time.Second
)

// Client calls one executor as one account or service.
type Client struct {
	url string
	// bearer gives the token for a request with a method.
	bearer func(method string) string
	http   *http.Client
}

// New returns a client that sends bearer: an API key, or the services' token.
func New(url, bearer string) *Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost = idleConnections, idleConnections
	transport.ResponseHeaderTimeout = answerTimeout
	return (&Client{url: strings.TrimRight(url, "/"), http: &http.Client{Transport: transport}}).As(bearer)
}

// As returns a client for another caller that shares this one's connections.
func (c *Client) As(bearer string) *Client { return c.Using(func() string { return bearer }) }

// Using is As for a token that expires and is made anew.
func (c *Client) Using(bearer func() string) *Client {
	return c.UsingByMethod(func(string) string { return bearer() })
}

// UsingByMethod is Using for a caller who has one token to read and another to write.
func (c *Client) UsingByMethod(bearer func(method string) string) *Client {
	return &Client{url: c.url, bearer: bearer, http: c.http}
}

// Close drops the idle connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// Authenticate implements auth.Authenticator. Nothing is cached, so a revoked key fails at once.
func (c *Client) Authenticate(ctx context.Context, bearer string) (auth.Identity, error) {
	var identity auth.Identity
	response, err := c.As(bearer).Open(ctx, http.MethodGet, "/v1/whoami", nil, nil)
	if err == nil {
		err = decode(response, &identity)
		identity.Contended = response.Header.Get(auth.ContendedHeader) != ""
	}
	return identity, err
}

// Do sends body, unless it is nil, as JSON and decodes the answer into out, unless that is nil.
func (c *Client) Do(ctx context.Context, method, path string, body, out any) error {
	var encoded []byte
	if body != nil {
		var err error
		encoded, err = jsonx.Marshal(body)
		if err != nil {
			return err
		}
	}
	response, err := c.Open(ctx, method, path, nil, encoded)
	if err != nil {
		return err
	}
	return decode(response, out)
}

// Open sends a request and returns its successful response, which the caller closes. It leaves out
// the headers that are empty.
func (c *Client) Open(
	ctx context.Context, method, path string, header http.Header, body []byte,
) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.url+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	maps.Copy(request.Header, header)
	maps.DeleteFunc(request.Header, func(name string, _ []string) bool { return header.Get(name) == "" })
	if bearer := c.bearer(method); bearer != "" {
		request.Header.Set("Authorization", "Bearer "+bearer)
	}
	if id := httpx.RequestID(ctx); id != "" {
		request.Header.Set(httpx.RequestIDHeader, id)
	}
	if holder := auth.From(ctx).Holder(); holder != "" {
		request.Header.Set(auth.ForHeader, holder)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, unreachable(err)
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		defer func() { _ = response.Body.Close() }()
		refusal := problem.Read(response)
		refusal.Replayed = response.Header.Get(ReplayedHeader) == "true"
		return nil, refusal
	}
	return response, nil
}

func decode(response *http.Response, out any) error {
	defer func() { _ = response.Body.Close() }()
	answer, err := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes))
	if err != nil {
		return unreachable(err)
	}
	if out == nil {
		return nil
	}
	if err := jsonx.Unmarshal(answer, out); err != nil {
		return fmt.Errorf("answer to %s: %w", response.Request.URL.Path, err)
	}
	return nil
}

func unreachable(err error) error { return problem.Unavailable("the ledger did not answer: %v", err) }
