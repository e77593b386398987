package stacktest

import (
	"bytes"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

var transport = &http.Transport{MaxIdleConnsPerHost: 256, ResponseHeaderTimeout: Patience}

// Client is one account's use of the API. A response that departs from the specification fails the
// test. Try is for any goroutine; the other methods may end the test, and are for its own.
type Client struct {
	Name, URL, Key string
	t              testing.TB
}

// NewClient returns a client for a ledger that this package did not start.
func NewClient(t testing.TB, url, key string) *Client { return &Client{URL: url, Key: key, t: t} }

// At returns the same account's client of another address, such as a replica's.
func (c *Client) At(url string) *Client { return &Client{Name: c.Name, URL: url, Key: c.Key, t: c.t} }

// Ledger returns a typed client of the executor's routes.
func (c *Client) Ledger() *client.Client {
	client := client.New(c.URL, c.Key)
	c.t.Cleanup(client.Close)
	return client
}

// Try sends a request, and fails only if no answer came. A body of string or []byte is sent as it is,
// any other as JSON. Headers come as name, value, name, value.
func (c *Client) Try(method, path string, body any, headers ...string) (*Response, error) {
	c.t.Helper()
	response, err := c.open(method, path, body, headers)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, err
	}
	if err := Conforms(response, answer); err != nil {
		c.t.Errorf("%s %s departs from api/openapi.yaml: %.600v\n%.2000s", method, path, err, answer)
	}
	return &Response{
		Status: response.StatusCode, Header: response.Header, Body: answer, request: method + " " + path, t: c.t,
	}, nil
}

func (c *Client) open(method, path string, body any, headers []string) (*http.Response, error) {
	var encoded []byte
	switch body := body.(type) {
	case nil:
	case string:
		encoded = []byte(body)
	case []byte:
		encoded = body
	default:
		encoded = jsonx.MustMarshal(body)
	}
	request, err := http.NewRequest(method, c.URL+path, bytes.NewReader(encoded))
	if err != nil {
		return nil, err
	}
	if c.Key != "" {
		request.Header.Set("Authorization", "Bearer "+c.Key)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	return transport.RoundTrip(request)
}

// Do is Try for a request that must be answered.
func (c *Client) Do(method, path string, body any, headers ...string) *Response {
	c.t.Helper()
	response, err := c.Try(method, path, body, headers...)
	if err != nil {
		c.t.Fatalf("%s %s: %v", method, path, err)
	}
	return response
}

// Get reads a path.
func (c *Client) Get(path string) *Response {
	c.t.Helper()
	return c.Do(http.MethodGet, path, nil)
}

// Post writes to a path.
func (c *Client) Post(path string, body any, headers ...string) *Response {
	c.t.Helper()
	return c.Do(http.MethodPost, path, body, headers...)
}

// Call sends one action, and waits for its outcome as long as the API allows.
func (c *Client) Call(contract, action string, args any, headers ...string) *Response {
	c.t.Helper()
	return c.Post("/v1/calls/"+contract+"/"+action+"?wait=60s", args, headers...)
}

// State returns a key's value as Response.Field does, or "" if the key is absent.
func (c *Client) State(contract, key string) string {
	c.t.Helper()
	response := c.Get("/v1/state/" + contract + "/" + url.PathEscape(key))
	if response.Status == http.StatusNotFound {
		return ""
	}
	return response.Want(http.StatusOK).Field("value")
}

// CreateAccount makes an account with an API key. The client must be an admin's.
func (c *Client) CreateAccount(name string) *Client {
	c.t.Helper()
	key := c.Post("/v1/accounts", map[string]any{"name": name}).Want(http.StatusCreated).Field("api_key")
	return &Client{Name: name, URL: c.URL, Key: key, t: c.t}
}

// CreateToken makes a symbol with two decimals, and issues an amount to each holder.
func (c *Client) CreateToken(symbol, amount string, holders ...string) {
	c.t.Helper()
	c.Call("token", "create", map[string]any{"symbol": symbol, "decimals": 2}).Want(http.StatusOK)
	for _, holder := range holders {
		c.Call("token", "issue", map[string]any{"to": holder, "amount": amount, "symbol": symbol}).Want(http.StatusOK)
	}
}

// Response is an answer that has been read to its end.
type Response struct {
	Status int
	Header http.Header
	Body   []byte

	request string
	t       testing.TB
}

// Want ends the test unless the status is this one.
func (r *Response) Want(status int) *Response {
	r.t.Helper()
	if r.Status != status {
		r.t.Fatalf("%s: got %d, want %d: %.2000s", r.request, r.Status, status, r.Body)
	}
	return r
}

// Decode reads the body into out.
func (r *Response) Decode(out any) {
	r.t.Helper()
	if err := jsonx.Unmarshal(r.Body, out); err != nil {
		r.t.Fatalf("%s: %v: %.2000s", r.request, err, r.Body)
	}
}

// Field is the function Field of the body.
func (r *Response) Field(path string) string { return Field(r.Body, path) }

// Field follows a path such as "items.0.name" into JSON. It returns a string without its quotes, any
// other value as it was sent, and "" where there is none.
func Field(value jsonx.Raw, path string) string {
	for step := range strings.SplitSeq(path, ".") {
		var object map[string]jsonx.Raw
		var list []jsonx.Raw
		if index, err := strconv.Atoi(step); err == nil && jsonx.Unmarshal(value, &list) == nil && index < len(list) {
			value = list[index]
		} else if jsonx.Unmarshal(value, &object) == nil {
			value = object[step]
		} else {
			return ""
		}
	}
	var text string
	if bytes.HasPrefix(value, []byte(`"`)) && jsonx.Unmarshal(value, &text) == nil {
		return text
	}
	return string(value)
}
