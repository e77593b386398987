package idempotency_test

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/platform/auth"
	"github.com/indenture/indenture/internal/platform/idempotency"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/internal/testkit/pgtest"
)

type bearerIsAccount struct{}

func (bearerIsAccount) Authenticate(_ context.Context, bearer string) (auth.Identity, error) {
	return auth.Identity{Account: bearer}, nil
}

// shop inserts an order for each write, and then fails with its fault if it has one.
type shop struct {
	t     *testing.T
	pool  *pgxpool.Pool
	now   time.Time
	fault error
}

func newShop(t *testing.T) *shop {
	t.Parallel()
	pool, err := pgxpool.New(t.Context(), pgtest.URL(t))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(pool.Close)
	if _, err := pool.Exec(t.Context(), idempotency.Schema+"CREATE TABLE orders (id serial)"); err != nil {
		t.Fatal(err)
	}
	return &shop{t: t, pool: pool, now: time.Now()}
}

func (s *shop) post(account, key, body string) *httptest.ResponseRecorder {
	request := httptest.NewRequestWithContext(s.t.Context(), http.MethodPost, "/orders", nil)
	request.Header.Set("Authorization", "Bearer "+account)
	request.Header.Set(client.IdempotencyKeyHeader, key)
	recorder := httptest.NewRecorder()
	auth.Require(bearerIsAccount{})(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		idempotency.New(s.pool, func() time.Time { return s.now }).Serve(w, r, []byte(body),
			func(tx pgx.Tx) (idempotency.Outcome, error) {
				var id int
				err := tx.QueryRow(r.Context(), "INSERT INTO orders DEFAULT VALUES RETURNING id").Scan(&id)
				return idempotency.Outcome{
					Status: http.StatusCreated, Location: fmt.Sprint("/orders/", id), Body: jsonx.Raw(`"public"`),
					FirstBody: jsonx.Raw(`"secret"`),
				}, errors.Join(err, s.fault)
			})
	})).ServeHTTP(recorder, request)
	return recorder
}

func (s *shop) want(account, key, body string, status int) {
	s.t.Helper()
	if answer := s.post(account, key, body); answer.Code != status {
		s.t.Fatalf("got %d %s, want %d", answer.Code, answer.Body, status)
	}
}

func (s *shop) wantRows(from string, want int) {
	s.t.Helper()
	var got int
	if err := s.pool.QueryRow(s.t.Context(), "SELECT count(*) FROM "+from).Scan(&got); err != nil || got != want {
		s.t.Fatalf("%s: %d rows, %v; want %d", from, got, err, want)
	}
}

func TestConcurrentRequestsWriteOnceAndShowTheSecretOnce(t *testing.T) {
	s := newShop(t)
	answers := make([]*httptest.ResponseRecorder, 16)
	var group sync.WaitGroup
	for i := range answers {
		group.Go(func() { answers[i] = s.post("alice", "k", "{}") })
	}
	group.Wait()
	firsts := 0
	for _, answer := range answers {
		first := strings.Contains(answer.Body.String(), "secret")
		if first {
			firsts++
		}
		replayed := answer.Header().Get(client.ReplayedHeader) == "true"
		if answer.Code != http.StatusCreated || answer.Header().Get("Location") != "/orders/1" || first == replayed {
			t.Errorf("got %d %v %s", answer.Code, answer.Header(), answer.Body)
		}
	}
	if firsts != 1 {
		t.Errorf("the secret was shown %d times", firsts)
	}
	s.wantRows("orders", 1)
	s.wantRows(`idempotent_writes WHERE body = '"public"'`, 1)
}

func TestKeyBelongsToOneSenderAndOneRequest(t *testing.T) {
	s := newShop(t)
	s.want("alice", "k", "1", http.StatusCreated)
	s.want("alice", "k", "2", http.StatusUnprocessableEntity)
	s.want("bob", "k", "2", http.StatusCreated)
	s.want("bob", "", "2", http.StatusCreated)
	s.want("bob", "", "2", http.StatusCreated)
	s.want("bob", strings.Repeat("k", idempotency.MaxKeyBytes+1), "2", http.StatusBadRequest)
	s.wantRows("orders", 4)
}

func TestOnlyFinalRefusalsAreRemembered(t *testing.T) {
	s := newShop(t)
	for status, retried := range map[int]int{409: 409, 429: 201, 503: 201} {
		s.fault = problem.New(status, "no", "no")
		s.want("alice", fmt.Sprint(status), "{}", status)
		s.fault = nil
		s.want("alice", fmt.Sprint(status), "{}", retried)
	}
	s.wantRows("orders", 2)
}

func TestKeysExpireAfterTheirLifetime(t *testing.T) {
	s := newShop(t)
	s.want("alice", "a", "1", http.StatusCreated)
	s.want("alice", "b", "1", http.StatusCreated)
	s.now = s.now.Add(idempotency.Lifetime - time.Second)
	s.want("alice", "a", "2", http.StatusUnprocessableEntity)
	s.now = s.now.Add(2 * time.Second)
	s.want("alice", "a", "2", http.StatusCreated)
	s.wantRows("idempotent_writes", 1)
}

func TestARepeatMayBeInOtherWords(t *testing.T) {
	s := newShop(t)
	s.want("alice", "k", `{"b":1,"a":2}`, http.StatusCreated)
	s.want("alice", "k", `{"a":2.0,"b":1}`, http.StatusCreated)
	if other := s.post("alice", "k", `{"a":1,"b":2}`); !strings.Contains(other.Body.String(),
		`"location":"/orders/1"`) {
		t.Errorf("got %d %s", other.Code, other.Body)
	}
	s.wantRows("orders", 1)
}

func TestAKeyThatRelease1StoredIsHonoured(t *testing.T) {
	s := newShop(t)
	scope := sha256.Sum256([]byte("indenture/idempotency/v1\n5:alice\n1:k"))
	request := sha256.Sum256([]byte("indenture/idempotency/v1\n1:k\n4:POST\n7:/orders\n13:" + `{"b":1,"a":2}`))
	const insert = `INSERT INTO idempotent_writes VALUES ($1, $2, 201, '/orders/9', '1', now())`
	if _, err := s.pool.Exec(t.Context(), insert, scope[:], request[:]); err != nil {
		t.Fatal(err)
	}
	s.want("alice", "k", `{"b":1,"a":2}`, http.StatusCreated)
	s.wantRows("orders", 0)
}
