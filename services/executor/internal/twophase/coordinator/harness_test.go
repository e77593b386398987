package coordinator

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/postgres"
	"github.com/indenture/indenture/internal/platform/service"
	"github.com/indenture/indenture/internal/testkit/pgtest"
)

const patience = time.Minute

// shop is an HTTP participant written to the documented protocol.
type shop struct {
	mu     sync.Mutex
	states map[string]State
	heard  []string
	// interfere sees each message first, and reports whether it has answered.
	interfere func(step Step, w http.ResponseWriter, r *http.Request) bool
}

func (s *shop) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	step := Step(strings.TrimPrefix(r.URL.Path, "/2pc/"))
	body, _ := io.ReadAll(r.Body)
	var m message
	if jsonx.Unmarshal(body, &m) != nil || r.Header.Get("Authorization") != "Bearer secret" {
		refuse(w, http.StatusUnauthorized, "unauthenticated")
		return
	}
	s.mu.Lock()
	s.heard = append(s.heard, string(step)+" "+string(body))
	s.mu.Unlock()
	if s.interfere != nil && s.interfere(step, w, r) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch state := s.states[m.GlobalID]; {
	case state == "" && step == Commit:
		refuse(w, http.StatusConflict, "not_prepared")
	case state == "" || state == StatePrepared || state == stateAfter[step]:
		s.states[m.GlobalID] = stateAfter[step]
	default:
		refuse(w, http.StatusConflict, "already_"+string(state))
	}
}

func (s *shop) state(id string) State {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.states[id]
}

func refuse(w http.ResponseWriter, status int, code string) {
	w.WriteHeader(status)
	_, _ = fmt.Fprintf(w, `{"code":%q}`, code)
}

// rig is a coordinator's database and two participants, east and west.
type rig struct {
	*testing.T
	pool       *pgxpool.Pool
	file       string
	east, west *shop
}

func newRig(t *testing.T, url string, west func(Step, http.ResponseWriter, *http.Request) bool) *rig {
	if url == "" {
		url = pgtest.URL(t)
	}
	pool, err := postgres.Open(t.Context(), url, "executor")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(pool.Close)
	r := &rig{t, pool, filepath.Join(t.TempDir(), "participants.json"), &shop{states: map[string]State{}},
		&shop{states: map[string]State{}, interfere: west}}
	eastServer, westServer := httptest.NewServer(r.east), httptest.NewServer(r.west)
	t.Cleanup(eastServer.Close)
	t.Cleanup(westServer.Close)
	r.configure(fmt.Sprintf(`{"participants":[
		{"name":"east","kind":"http","url":"%s/2pc/","key":"secret","accounts":["*"]},
		{"name":"west","kind":"http","url":"%s/2pc","key":"secret","accounts":["alice"]}]}`, eastServer.URL,
		westServer.URL))
	return r
}

func (r *rig) configure(text string) {
	if err := os.WriteFile(r.file, []byte(text), 0o600); err != nil {
		r.Fatal(err)
	}
}

// run starts a coordinator, which writes nothing more once stop has been called.
func (r *rig) run() (c *Coordinator, stop func()) {
	c, err := New(r.pool, r.file, service.Env{
		Log: slog.New(slog.DiscardHandler), Metrics: prometheus.NewRegistry(), Now: time.Now,
	})
	if err != nil {
		r.Fatal(err)
	}
	ctx, cancel := context.WithCancel(r.Context())
	var running sync.WaitGroup
	running.Go(func() { c.Run(ctx, nil) })
	stop = func() { cancel(); running.Wait() }
	r.Cleanup(stop)
	return c, stop
}

const bothLegs = `"participants":[{"name":"east","changes":{"n":9007199254740993}},{"name":"west","changes":"ü"}]`

func (r *rig) try(c *Coordinator, requester, members string) (id string, err error) {
	var request Request
	if err := jsonx.UnmarshalStrict([]byte("{"+members+"}"), &request); err != nil {
		r.Fatal(err)
	}
	err = r.write(func(tx pgx.Tx) (err error) {
		id, err = c.Create(r.Context(), tx, requester, request)
		return err
	})
	c.kick()
	return id, err
}

func (r *rig) write(change func(pgx.Tx) error) error {
	return pgx.BeginFunc(r.Context(), r.pool, change)
}

func (r *rig) create(c *Coordinator, members string) string {
	id, err := r.try(c, "alice", members)
	if err != nil {
		r.Fatal(err)
	}
	return id
}

func (r *rig) expect(c *Coordinator, id string, status Status, east, west State) *Coordination {
	r.Helper()
	got, err := c.Await(r.Context(), id, patience)
	if err != nil {
		r.Fatal(err)
	}
	if got.Status != status || r.east.state(id) != east || r.west.state(id) != west {
		r.Fatalf("east is %q and west %q, after %s", r.east.state(id), r.west.state(id), jsonx.MustMarshal(got))
	}
	return got
}
