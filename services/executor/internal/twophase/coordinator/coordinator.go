package coordinator

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"log/slog"
	"math"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/auth"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/postgres"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/internal/platform/service"
)

// MaxOpen bounds one account's coordinations that are proposed or under way.
const MaxOpen = 1000

// Coordinator stores coordinations and, while Run runs, carries them out.
type Coordinator struct {
	pool         postgres.DB
	local        Local // of the current Run
	participants *directoryFile
	http         *http.Client
	log          *slog.Logger
	now          func() time.Time
	metrics      *metrics
	wake         chan struct{}

	mu      sync.Mutex
	term    string
	waiters map[string][]chan struct{}
}

// New reads the participants file. Without one, this ledger is the only participant.
func New(pool postgres.DB, participantsFile string, env service.Env) (*Coordinator, error) {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost = maxFirstRounds, maxFirstRounds
	c := &Coordinator{
		pool: pool, participants: &directoryFile{path: participantsFile}, log: env.Log, now: env.Now,
		// A redirect would turn the POST into a GET, whose 200 would pass for a yes.
		http: &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error {
			return http.ErrUseLastResponse
		}},
		wake: make(chan struct{}, 1), term: rand.Text(), waiters: map[string][]chan struct{}{},
	}
	if _, err := c.participants.read(); err != nil {
		return nil, err
	}
	c.metrics = newMetrics(env.Metrics)
	return c, nil
}

// Participants lists those that an account may name.
func (c *Coordinator) Participants(account string) []Participant {
	return c.directory().openTo(account)
}

// Create stores a coordination and returns its id. Once tx has committed, Await sets it going.
func (c *Coordinator) Create(ctx context.Context, tx pgx.Tx, requester string, request Request) (string, error) {
	legs, err := request.legs(requester, c.directory())
	if err != nil {
		return "", err
	}
	if _, err := tx.Exec(ctx, lockRequester, requester); err != nil {
		return "", err
	}
	var open int
	if err := tx.QueryRow(ctx, countOpen, requester).Scan(&open); err != nil {
		return "", err
	}
	if open >= MaxOpen {
		return "", problem.New(http.StatusTooManyRequests, "too_many_coordinations",
			"%s has %d unfinished coordinations; wait for them, or roll back those that are only proposed", requester,
			open)
	}
	id := newID()
	_, err = tx.Exec(ctx, insertRow, id, storedFormat, requester, string(jsonx.MustMarshal(request.plan)),
		encodeProgress(legs), c.now())
	if err == nil && !request.Propose {
		_, err = tx.Exec(ctx, startRow, id, c.currentTerm())
	}
	return id, err
}

// Start ends a coordination's time as a proposal. It does nothing to one that is past it.
func (c *Coordinator) Start(ctx context.Context, tx pgx.Tx, caller auth.Identity, id string) error {
	if _, err := loadOwn(ctx, tx, caller, id); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, startRow, id, c.currentTerm())
	return err
}

// RollBack decides for a rollback, unless it is too late.
func (c *Coordinator) RollBack(ctx context.Context, tx pgx.Tx, caller auth.Identity, id string) error {
	work, err := loadOwn(ctx, tx, caller, id)
	if err != nil {
		return err
	}
	work, err = decide(ctx, tx, work, Rollback, c.now())
	if err == nil && *work.Decision == Commit {
		return problem.New(http.StatusConflict, "already_committed",
			"the decision to commit %s has been made, and cannot change", id)
	}
	return err
}

// Await returns a coordination once it is finished or wait has passed. A proposal needs no wait.
func (c *Coordinator) Await(ctx context.Context, id string, wait time.Duration) (*Coordination, error) {
	finished, forget := c.watch(id)
	defer forget()
	found, err := load(ctx, c.pool, id)
	if err != nil || found.Finished() || found.Status == Proposed {
		return found, err
	}
	c.kick()
	select {
	case <-finished:
	case <-time.After(wait):
	case <-ctx.Done():
	}
	return load(ctx, c.pool, id)
}

// Filter narrows a list. Every field but Limit is optional.
type Filter struct {
	Status    Status
	Requester string
	Cursor    string
	Limit     int
}

// List returns coordinations, newest first and without their changes.
func (c *Coordinator) List(ctx context.Context, filter Filter) (page httpx.Page[*Coordination], err error) {
	if filter.Status != "" && !slices.Contains(Statuses, filter.Status) {
		return page, problem.Invalid("status must be one of %v", Statuses)
	}
	before := int64(math.MaxInt64)
	if filter.Cursor != "" {
		before, err = strconv.ParseInt(filter.Cursor, 10, 64)
		if err != nil {
			return page, problem.Invalid("cursor must be the next of an earlier page")
		}
	}
	query, args := selectPage, []any{before, filter.Limit + 1}
	switch {
	case filter.Status != "" && filter.Requester != "":
		query, args = selectPageByBoth, append(args, string(filter.Status)+" "+filter.Requester)
	case filter.Status != "":
		query, args = selectPageByStatus, append(args, filter.Status)
	case filter.Requester != "":
		query, args = selectPageByRequester, append(args, filter.Requester)
	}
	rows, _ := c.pool.Query(ctx, query, args...)
	items, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (*Coordination, error) {
		item, err := scan(row)
		for i := 0; err == nil && i < len(item.Legs); i++ {
			item.Legs[i].Changes = nil
		}
		return item, err
	})
	return httpx.NewPage(items, filter.Limit, func(last *Coordination) string {
		return strconv.FormatInt(last.sequence, 10)
	}), err
}

func loadOwn(ctx context.Context, db database, caller auth.Identity, id string) (*Coordination, error) {
	work, err := load(ctx, db, id)
	if err == nil && work.Requester != caller.Account && !caller.HasRole(ledger.RoleAdmin) {
		return nil, problem.New(http.StatusForbidden, "not_requester",
			"only %s, who asked for this coordination, or an admin can do that", work.Requester)
	}
	return work, err
}

func newID() string {
	id := make([]byte, 16)
	_, _ = rand.Read(id) // documented never to fail
	return hex.EncodeToString(id)
}

func (c *Coordinator) directory() directory {
	known, err := c.participants.read()
	if err != nil {
		c.log.Error("keeping the participants as they were", "error", err)
	}
	return known
}

func (c *Coordinator) currentTerm() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.term
}

func (c *Coordinator) watch(id string) (finished chan struct{}, forget func()) {
	finished = make(chan struct{})
	c.mu.Lock()
	defer c.mu.Unlock()
	c.waiters[id] = append(c.waiters[id], finished)
	return finished, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.waiters[id] = slices.DeleteFunc(c.waiters[id], func(other chan struct{}) bool { return other == finished })
		if len(c.waiters[id]) == 0 {
			delete(c.waiters, id)
		}
	}
}

func (c *Coordinator) announce(id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.wakeWaiters(id)
}

// wakeWaiters is called with mu held.
func (c *Coordinator) wakeWaiters(id string) {
	for _, finished := range c.waiters[id] {
		close(finished)
	}
	delete(c.waiters, id)
}
