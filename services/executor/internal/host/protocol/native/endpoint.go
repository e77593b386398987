// Package native is Indenture's own contract protocol: lines of JSON over HTTP. A contract takes its calls
// from GET /v1/connect, and sends its reads and results to POST /v1/send.
package native

import (
	"crypto/subtle"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/netutil"

	"github.com/indenture/indenture/internal/platform/auth"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/executor/internal/host/protocol"
)

const (
	maxConnections = 2 * protocol.MaxConcurrency
	maxHeaderBytes = 16 << 10
	// The stream ends with the connection. It therefore needs no chunked encoding, which a shell cannot read.
	streamHead = "HTTP/1.1 200 OK\r\nContent-Type: application/x-ndjson\r\nConnection: close\r\n\r\n"
)

var linesType = []string{"application/x-ndjson"}

// Protocol implements protocol.Protocol.
type Protocol struct{}

// DialsTCP implements protocol.Protocol.
func (Protocol) DialsTCP() bool { return false }

// Open implements protocol.Protocol.
func (Protocol) Open(spec protocol.Spec) protocol.Endpoint {
	e := &endpoint{Spec: spec, largeSlots: make(chan struct{}, largeSlots)}
	e.server.Handler, e.server.MaxHeaderBytes, e.server.ReadHeaderTimeout = e, maxHeaderBytes, time.Minute
	e.server.ErrorLog = slog.NewLogLogger(spec.Log.Handler(), slog.LevelWarn)
	return e
}

type endpoint struct {
	protocol.Spec
	server     http.Server
	largeSlots chan struct{}
}

func (e *endpoint) Serve(listener net.Listener, address string) []string {
	go func() { _ = e.server.Serve(netutil.LimitListener(listener, maxConnections)) }() // Close ends it
	return []string{"INDENTURE_ADDRESS=" + address, "INDENTURE_TOKEN=" + e.Token, "INDENTURE_CONTRACT=" + e.Contract}
}

func (e *endpoint) Close() { _ = e.server.Close() }

func (e *endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	in := e.Host.Instance()
	var err error
	switch {
	// Comparing the token is stricter than checking its signature, and much cheaper.
	case subtle.ConstantTimeCompare([]byte(auth.Bearer(r)), []byte(e.Token)) != 1:
		err = problem.New(http.StatusUnauthorized, "unauthenticated",
			"send this container's own INDENTURE_TOKEN as Authorization: Bearer")
	case r.Method == http.MethodPost && r.URL.Path == "/v1/send" && in != nil:
		e.send(w, r, in)
	case r.Method == http.MethodGet && r.URL.Path == "/v1/connect":
		err = e.connect(w, r)
	default:
		err = problem.New(http.StatusNotFound, "unknown_route",
			"a contract uses GET /v1/connect, and then POST /v1/send")
	}
	if err != nil {
		httpx.Error(w, r, err)
		if in != nil {
			in.CountStray()
		}
	}
}

// connect returns when the stream of calls has ended.
func (e *endpoint) connect(w http.ResponseWriter, r *http.Request) error {
	features, err := parseFeatures(r.URL.Query())
	if err != nil {
		return err
	}
	in := e.Host.Accept()
	if in == nil {
		return problem.New(http.StatusConflict, "already_connected",
			"a container connects once; when its stream ends it should exit")
	}
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return err
	}
	calls := &stream{conn: conn, writeTimeout: e.WriteTimeout, broken: make(chan struct{})}
	if _, err := conn.Write([]byte(streamHead)); err != nil {
		calls.hangUp()
	}
	in.Connected(calls, features)
	calls.keepAlive(in.Context().Done())
	return nil
}

func parseFeatures(query url.Values) (protocol.Features, error) {
	names := strings.Split(strings.Join(query["features"], ","), ",")
	features := protocol.Features{
		Prefetch: slices.Contains(names, "prefetch"), Runs: slices.Contains(names, "runs"),
		Concurrency: protocol.MaxConcurrency,
	}
	if text := query.Get("concurrency"); text != "" {
		asked, err := strconv.Atoi(text)
		if err != nil || asked < 1 {
			return features, problem.Invalid("concurrency is a number from 1, not %q", text)
		}
		features.Concurrency = min(asked, protocol.MaxConcurrency)
	}
	return features, nil
}
