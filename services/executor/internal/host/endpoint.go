package host

import (
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"golang.org/x/net/netutil"

	"github.com/indenture/indenture/internal/auth"
	"github.com/indenture/indenture/internal/httpx"
	"github.com/indenture/indenture/internal/problem"
)

const (
	tokenAudience  = "indenture-contract"
	maxConnections = 2 * maxLines
	maxHeaderBytes = 16 << 10
	// The stream ends with the connection, so that it needs no chunks, which a shell cannot read.
	streamHead = "HTTP/1.1 200 OK\r\nContent-Type: application/x-ndjson\r\nConnection: close\r\n\r\n"
)

var linesType = []string{"application/x-ndjson"}

// endpoint is the server that one instance talks to. Since no two share one, a contract that
// floods its own with connections holds up nobody else.
type endpoint struct {
	contract string
	// token is the only one that the endpoint takes. Comparing is stricter than checking its
	// signature, and spares every request the RSA.
	token    string
	server   http.Server
	large    chan struct{}
	instance atomic.Pointer[instance]
	// renew, if set, gives each connection an instance of its own.
	renew func() *instance
}

func (h *Host) newEndpoint(contract string) (*endpoint, error) {
	token, err := jwt.NewWithClaims(jwt.SigningMethodRS256, jwt.RegisteredClaims{
		Issuer: h.owner.Ledger, Subject: contract, Audience: jwt.ClaimStrings{tokenAudience},
		ID: rand.Text(), IssuedAt: jwt.NewNumericDate(h.now()),
	}).SignedString(h.owner.TokenKey)
	if err != nil {
		return nil, fmt.Errorf("sign a connection token: %w", err)
	}
	e := &endpoint{contract: contract, token: token, large: make(chan struct{}, largeSlots)}
	e.server.Handler, e.server.MaxHeaderBytes, e.server.ReadHeaderTimeout = e, maxHeaderBytes, time.Minute
	e.server.ErrorLog = slog.NewLogLogger(h.log.Handler(), slog.LevelWarn)
	return e, nil
}

// serve takes the listener over, and returns the environment of a contract that reaches it at address.
func (e *endpoint) serve(listener net.Listener, address string) []string {
	go func() { _ = e.server.Serve(netutil.LimitListener(listener, maxConnections)) }() // it ends with close
	return []string{"INDENTURE_ADDRESS=" + address, "INDENTURE_TOKEN=" + e.token, "INDENTURE_CONTRACT=" + e.contract}
}

func (e *endpoint) close() { _ = e.server.Close() }

func (e *endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	in := e.instance.Load()
	var err error
	switch {
	case subtle.ConstantTimeCompare([]byte(auth.Bearer(r)), []byte(e.token)) != 1:
		err = problem.New(http.StatusUnauthorized, "unauthenticated", "send this container's own INDENTURE_TOKEN as Authorization: Bearer")
	case r.Method == http.MethodPost && r.URL.Path == "/v1/send" && in != nil:
		e.send(w, r, in)
	case r.Method == http.MethodGet && r.URL.Path == "/v1/connect":
		err = e.connect(w, r, in)
	default:
		err = problem.New(http.StatusNotFound, "unknown_route", "a contract uses GET /v1/connect, and then POST /v1/send")
	}
	if err != nil {
		httpx.Error(w, r, err)
		if in != nil {
			in.countVoid()
		}
	}
}

func (e *endpoint) connect(w http.ResponseWriter, r *http.Request, in *instance) error {
	asked, err := parseFeatures(r.URL.Query())
	if err != nil {
		return err
	}
	if e.renew != nil {
		in = e.renew()
	}
	if in.claimed.Swap(true) {
		return problem.New(http.StatusConflict, "already_connected", "a container connects once; when its stream ends it should exit")
	}
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return err
	}
	in.features = asked
	in.stream = &stream{conn: conn, broken: make(chan struct{})}
	if !in.pool.debugged {
		// Longer than a call's time-out, which names the cause better.
		in.stream.patience = 2 * in.pool.host.config.ExecutionTimeout
	}
	if _, err := conn.Write([]byte(streamHead)); err != nil {
		in.stream.hangUp()
	}
	close(in.connected)
	in.stream.keep(in.ctx.Done())
	return nil
}

func parseFeatures(query url.Values) (features, error) {
	names := strings.Split(strings.Join(query["features"], ","), ",")
	asked := features{prefetch: slices.Contains(names, "prefetch"), runs: slices.Contains(names, "runs"), concurrency: maxLines}
	if text := query.Get("concurrency"); text != "" {
		lines, err := strconv.Atoi(text)
		if err != nil || lines < 1 {
			return asked, problem.Invalid("concurrency is a number from 1, not %q", text)
		}
		asked.concurrency = min(lines, maxLines)
	}
	return asked, nil
}
