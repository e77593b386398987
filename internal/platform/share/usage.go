package share

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/indenture/indenture/internal/platform/auth"
)

// maxUsers bounds the users that are remembered. Past it, only the largest of each figure stay.
const maxUsers = 4000

// Figure is one thing that is measured of each user.
type Figure int

// The figures. Those from ContainerSeconds on are levels, and the others are totals since the start.
const (
	Requests Figure = iota
	Refusals
	ReadSeconds
	Queries
	QuerySeconds
	ContainerSeconds
	UnderWay
	Streams
	Queued
	QueuedBytes
	StoredBytes
	figureCount
)

var figureNames = [figureCount]string{
	"requests", "refusals", "read_seconds", "queries", "query_seconds", "container_seconds",
	"under_way", "streams", "queued", "queued_bytes", "stored_bytes",
}

// User is an account or a contract.
type User struct{ Kind, Name string }

// Account returns the user that a holder stands for.
func Account(holder string) User { return User{"account", auth.AccountOf(holder)} }

// Contract returns the user with a contract's name.
func Contract(name string) User { return User{"contract", name} }

// AddFunc adds to one figure of one user.
type AddFunc func(user User, figure Figure, amount float64)

type figures [figureCount]float64

// table holds the figures of some users.
type table map[User]*figures

func (t table) add(user User, figure Figure, amount float64) {
	row := t[user]
	if row == nil {
		row = new(figures)
		t[user] = row
	}
	row[figure] += amount
}

// largest returns the users of a kind that have the most of a figure, largest first.
func (t table) largest(kind string, figure Figure, count int) []User {
	type entry struct {
		name   string
		amount float64
	}
	var entries []entry
	for user, row := range t {
		if user.Kind == kind && row[figure] > 0 {
			entries = append(entries, entry{user.Name, row[figure]})
		}
	}
	slices.SortFunc(entries, func(a, b entry) int {
		return cmp.Or(cmp.Compare(b.amount, a.amount), cmp.Compare(a.name, b.name))
	})
	users := make([]User, min(count, len(entries)))
	for i := range users {
		users[i] = User{kind, entries[i].name}
	}
	return users
}

var kinds = []string{Account("").Kind, Contract("").Kind}

// leaders keeps the users that are among the first count of their kind in any figure.
func (t table) leaders(count int) table {
	kept := table{}
	for _, kind := range kinds {
		for figure := range figureCount {
			for _, user := range t.largest(kind, figure, count) {
				kept[user] = t[user]
			}
		}
	}
	return kept
}

// Usage records who uses what. It is safe for concurrent use.
type Usage struct {
	since    time.Time
	refusals *prometheus.CounterVec

	mu      sync.Mutex
	totals  table
	watched []func(AddFunc)
}

// NewUsage returns an empty record, and adds its metrics to a registry unless that is nil.
func NewUsage(metrics prometheus.Registerer) *Usage {
	u := &Usage{since: time.Now(), totals: table{}}
	u.refusals = promauto.With(metrics).NewCounterVec(prometheus.CounterOpts{
		Name: "indenture_share_refusals_total",
		Help: "Refusals of a caller that was past its share or its quota.",
	}, []string{"limit"})
	if metrics != nil {
		metrics.MustRegister(leaderMetrics{u})
	}
	return u
}

// Add adds to a user's total.
func (u *Usage) Add(user User, figure Figure, amount float64) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if len(u.totals) >= maxUsers {
		u.totals = u.totals.leaders(MaxLeaders)
	}
	u.totals.add(user, figure, amount)
}

// Timed returns a function that calls end, and adds the seconds until then to a user's total.
func (u *Usage) Timed(user User, figure Figure, end func()) func() {
	began := time.Now()
	return func() {
		end()
		u.Add(user, figure, time.Since(began).Seconds())
	}
}

// Refuse counts a refusal for a limit, whose name is a metric's label, and returns it.
func (u *Usage) Refuse(holder, limit string, refusal error) error {
	u.refusals.WithLabelValues(limit).Inc()
	u.Add(Account(holder), Refusals, 1)
	return refusal
}

// Watch adds a source of levels, which each report asks.
func (u *Usage) Watch(levels func(add AddFunc)) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.watched = append(u.watched, levels)
}

func (u *Usage) current() table {
	u.mu.Lock()
	now, watched := maps.Clone(u.totals), u.watched
	for user, row := range now {
		now[user] = new(*row)
	}
	u.mu.Unlock()
	for _, levels := range watched {
		levels(now.add)
	}
	return now
}
