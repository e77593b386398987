// Package hyperliquidtest is a stateful fake of Hyperliquid on loopback. Its markets, books and
// refusals are recorded replies, so a test that uses it is skipped where those are missing. No
// recording was to be had of a filled order, a missed one, a resting one, a TWAP slice, a settlement, a
// builder's list of markets, an account's mode or an agent's role: those replies follow the venue's
// documentation.
package hyperliquidtest

import (
	"encoding/hex"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/decred/dcrd/dcrec/secp256k1/v4"

	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/testkit/needs"
	"github.com/indenture/indenture/services/copier/internal/venue/hyperliquid"
)

type object = map[string]any

// Server verifies signatures for the mainnet. Its methods are for any goroutine.
type Server struct {
	URL string
	t   testing.TB

	mutex sync.Mutex
	// frozen, if set, is the clock. shown is the latest time that a reply has given.
	frozen, shown int64
	dexes         []*dex
	books         map[string]*book
	accounts      map[string]*account
	masters       map[string]string // by agent
	nonces        map[string]bool
	lastID        uint64
	requests      map[string]int
	weight        int
	pageSize      func() int
	intercept     Interceptor
}

// Interceptor stands between an order and the venue. The order arrives if it calls arrive, and the
// sender hears the answer only if it then returns true.
type Interceptor func(arrive func()) (answer bool)

// Recording returns a file of recorded replies.
func Recording(t testing.TB, name string) []byte {
	t.Helper()
	content, err := os.ReadFile(needs.Shared(t, "hyperliquid/"+name))
	if err != nil {
		t.Fatal(err)
	}
	return content
}

// LeaderRecordings name the recorded fills of real leaders, oldest first in each.
var LeaderRecordings = []string{
	"userFillsByTime_2026_leader_acc2.json", "userFillsByTime_2026_leader_acc3.json",
	"userFillsByTime_2026_leader_acc4.json",
	"userFillsByTime_2026_leader_acc5.json", "userFillsByTime_2026_leader_acc7.json",
	"userFillsByTime_2026_leader_acc9.json",
	"userFillsByTime_2026_follower_acc5.json", "userFillsByTime_2026_follower_acc9.json",
}

// New starts a venue with the recorded markets, those of builderDexes, and two recorded books: BTC, with
// 66410 bid and 66411 asked, and xyz:CL, with 85.492 bid.
func New(t testing.TB) *Server {
	t.Helper()
	s := &Server{t: t, dexes: append([]*dex{{}}, builderDexes()...), books: map[string]*book{"BTC": {}},
		accounts: map[string]*account{}, masters: map[string]string{}, nonces: map[string]bool{},
		requests: map[string]int{}}
	s.decode(Recording(t, "meta_2025.json"), &s.dexes[0].meta)
	s.decode(Recording(t, "l2Book_2026_BTC.json"), s.books["BTC"])
	var series []*book
	s.decode(Recording(t, "l2Book_2026_series_xyz-CL.json"), &series)
	s.books["xyz:CL"] = series[0]
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

func (s *Server) decode(encoded []byte, out any) {
	if err := jsonx.Unmarshal(encoded, out); err != nil {
		s.t.Errorf("the fake venue cannot read %.200s: %v", encoded, err)
	}
}

func (s *Server) lock() func() {
	s.mutex.Lock()
	return s.mutex.Unlock
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	var reply jsonx.Raw
	handle, intercept := s.info, Interceptor(nil)
	if r.URL.Path == "/exchange" {
		unlock := s.lock()
		handle, intercept = s.exchange, s.intercept
		unlock()
	}
	arrive := func() {
		defer s.lock()()
		reply = jsonx.MustMarshal(handle(body))
	}
	if intercept == nil {
		arrive()
	} else if !intercept(arrive) {
		panic(http.ErrAbortHandler)
	}
	_, _ = w.Write(reply)
}

func (s *Server) millis() int64 {
	if s.frozen != 0 {
		return max(s.shown, s.frozen)
	}
	return max(s.shown, time.Now().UnixMilli())
}

// Now returns the venue's time.
func (s *Server) Now() time.Time {
	defer s.lock()()
	return time.UnixMilli(s.millis())
}

// SetTime stops the clock at a time.
func (s *Server) SetTime(at time.Time) {
	defer s.lock()()
	s.frozen, s.shown = at.UnixMilli(), 0
}

// Intercept sets what happens to orders from now on. Nil lets them through.
func (s *Server) Intercept(intercept Interceptor) {
	defer s.lock()()
	s.intercept = intercept
}

// CutPages ends each page of fills this many rows after those of its first millisecond.
func (s *Server) CutPages(size func() int) {
	defer s.lock()()
	s.pageSize = size
}

// Requests counts the reads of a type.
func (s *Server) Requests(kind string) int {
	defer s.lock()()
	return s.requests[kind]
}

// Weight adds up what all requests have weighed against the limit of an IP address.
func (s *Server) Weight() int {
	defer s.lock()()
	return s.weight
}

// Approve gives an account an API wallet, and returns its private key.
func (s *Server) Approve(user string) string {
	defer s.lock()()
	key, err := secp256k1.GeneratePrivateKey()
	if err != nil {
		panic(err)
	}
	s.masters[hyperliquid.Address(key.PubKey())] = strings.ToLower(user)
	return "0x" + hex.EncodeToString(key.Serialize())
}

// Revoke ends the approval of an account's API wallets.
func (s *Server) Revoke(user string) {
	defer s.lock()()
	maps.DeleteFunc(s.masters, func(_, master string) bool { return master == user })
}
