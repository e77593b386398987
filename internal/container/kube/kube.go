// Package kube is a client of the Kubernetes API, for the few requests that running contracts takes.
//
// It does without client-go, whose imports alone cost every process of this program memory at its start,
// whether it runs on Kubernetes or not. docs/guides/kubernetes.md has the figures.
package kube

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/indenture/indenture/internal/platform/keyfile"
)

// AccountFolder is where a pod finds its service account's token and the cluster's certificate authority.
const AccountFolder = "/var/run/secrets/kubernetes.io/serviceaccount"

const (
	dialTimeout    = 5 * time.Second
	requestTimeout = 30 * time.Second
	pingInterval   = 15 * time.Second
	// streamBufferBytes is how much of one stream may wait for a slow reader, such as a throttled log's.
	streamBufferBytes = 256 << 10
	maxStatusBytes    = 64 << 10
)

// ErrUnreachable marks a request that the API server did not answer, or could not serve for now.
var ErrUnreachable = errors.New("the Kubernetes API is unreachable")

// Status is a refusal by the API server.
type Status struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

func (s *Status) Error() string { return fmt.Sprintf("Kubernetes answered %d: %s", s.Code, s.Message) }

// IsNotFound reports whether the API server has no such object.
func IsNotFound(err error) bool {
	status, refused := errors.AsType[*Status](err)
	return refused && status.Code == http.StatusNotFound
}

// Client is safe for concurrent use.
type Client struct {
	url, tokenFile string
	transport      *http.Transport
}

// InCluster returns a client of the cluster in which this process runs, with the rights of its pod.
func InCluster() (*Client, error) {
	host, port := os.Getenv("KUBERNETES_SERVICE_HOST"), os.Getenv("KUBERNETES_SERVICE_PORT")
	if host == "" || port == "" {
		return nil, errors.New("this process runs in no pod: KUBERNETES_SERVICE_HOST or its port is not set")
	}
	return New("https://"+net.JoinHostPort(host, port), AccountFolder)
}

// New returns a client that takes the files token and ca.crt from a folder. It does not connect yet.
func New(url, folder string) (*Client, error) {
	path := filepath.Join(folder, "ca.crt")
	authority, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("the pod needs its service account's token mounted: %w", err)
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(authority) {
		return nil, fmt.Errorf("%s holds no certificate", path)
	}
	return &Client{url: url, tokenFile: filepath.Join(folder, "token"), transport: &http.Transport{
		DialContext:         (&net.Dialer{Timeout: dialTimeout}).DialContext,
		TLSClientConfig:     &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12},
		TLSHandshakeTimeout: requestTimeout,
		ForceAttemptHTTP2:   true,
		// Without pings, a watch on a connection that has died would wait for ever.
		HTTP2: &http.HTTP2Config{SendPingTimeout: pingInterval, MaxReceiveBufferPerStream: streamBufferBytes},
	}}, nil
}

// Close releases idle connections.
func (c *Client) Close() { c.transport.CloseIdleConnections() }

// Do sends body, unless it is nil, and decodes the answer into out, unless that is nil. A PATCH is a merge patch.
func (c *Client) Do(ctx context.Context, method, path string, body, out any) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	answer, err := c.Open(ctx, method, path, body)
	if err != nil {
		return err
	}
	defer func() { _ = answer.Close() }()
	content, err := io.ReadAll(answer)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrUnreachable, err)
	}
	if out == nil {
		return nil
	}
	return json.Unmarshal(content, out)
}

// Open sends a request, and returns the body of its answer for as long as ctx lasts.
func (c *Client) Open(ctx context.Context, method, path string, body any) (io.ReadCloser, error) {
	var encoded bytes.Buffer
	if body != nil {
		if err := json.NewEncoder(&encoded).Encode(body); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, c.url+path, &encoded)
	if err != nil {
		return nil, err
	}
	token, err := keyfile.ReadToken(c.tokenFile) // the node replaces it before it expires
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("User-Agent", "indenture")
	request.Header.Set("Content-Type", "application/json")
	if method == http.MethodPatch {
		request.Header.Set("Content-Type", "application/merge-patch+json")
	}
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnreachable, err)
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return response.Body, nil
	}
	defer func() { _ = response.Body.Close() }()
	return nil, refusal(response)
}

func refusal(response *http.Response) error {
	var status Status
	_ = json.NewDecoder(io.LimitReader(response.Body, maxStatusBytes)).Decode(&status) // a proxy's has no JSON
	status.Code, status.Message = response.StatusCode, cmp.Or(status.Message, http.StatusText(response.StatusCode))
	if status.Code >= http.StatusInternalServerError || status.Code == http.StatusTooManyRequests {
		return fmt.Errorf("%w: %w", ErrUnreachable, &status)
	}
	return &status
}
