package share

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/indenture/indenture/internal/platform/fair"
	"github.com/indenture/indenture/internal/platform/pgerror"
	"github.com/indenture/indenture/internal/platform/postgres"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/internal/testkit/pgtest"
)

func TestOneReaderTakesNeitherTheServicesConnectionsNorAnotherReaders(t *testing.T) {
	pool, err := postgres.OpenPool(t.Context(), pgtest.URL(t), "registry")
	if err != nil {
		t.Fatal(err)
	}
	defer pool.Close()
	shares := New(pool.ReadConnections(), nil)
	greedy := shares.Reading(t.Context(), "greedy")
	for range pool.ReadConnections() - 1 {
		tx, err := pool.Begin(greedy)
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = tx.Rollback(t.Context()) }()
	}
	impatient, cancel := context.WithTimeoutCause(greedy, 50*time.Millisecond, errImpatient)
	defer cancel()
	if _, err := pool.Exec(impatient, "SELECT 1"); problem.StatusOf(err) != http.StatusTooManyRequests {
		t.Fatalf("asking for the last connection gave %v", err)
	}
	honest := shares.Reading(t.Context(), "honest")
	for ctx, want := range map[context.Context]string{honest: "5s", t.Context(): "0"} {
		for range 10 { // a turn that was not given back would stop the second
			var limit string
			if err := pool.QueryRow(ctx, "SHOW statement_timeout").Scan(&limit); err != nil || limit != want {
				t.Fatalf("the time limit is %q, want %q: %v", limit, want, err)
			}
		}
	}
	if taken := pool.Stat().AcquiredConns(); taken != 0 {
		t.Errorf("readers have %d of the service's connections", taken)
	}
	if _, err := pool.Exec(honest, "SET LOCAL statement_timeout = 1; SELECT pg_sleep(1)"); !pgerror.IsTimeout(err) {
		t.Errorf("a statement past its limit gave %v", err)
	}
}

func TestARequestWaitsOnlySoLongForItsTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		usage := NewUsage(nil)
		gate := NewGate(usage, "queries", 1, 1, fair.Pace[string]{})
		leave, _ := gate.Enter(t.Context(), "bob")
		defer leave()
		began := time.Now()
		_, err := gate.Enter(t.Context(), "bob")
		if problem.StatusOf(err) != http.StatusTooManyRequests || time.Since(began) != Patience ||
			usage.Report(1).Items[0].Figures["refusals"] != 1 {
			t.Errorf("after %v: %v", time.Since(began), err)
		}
	})
}

func TestLargeBodiesLeaveRoomForOthersAndAreRefunded(t *testing.T) {
	bodies := NewBodies(NewUsage(nil), 120_000, 100)
	var refunds []func()
	read := func(holder string, size int) error {
		r := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(strings.Repeat("x", size)))
		r, refund := bodies.Meter(r, holder)
		refunds = append(refunds, refund)
		_, err := io.ReadAll(r.Body)
		return err
	}
	if err := read("greedy", 100_100); err != nil {
		t.Fatal(err)
	}
	if err := read("greedy", 1000); problem.StatusOf(err) != http.StatusTooManyRequests {
		t.Fatalf("past its share: %v", err)
	}
	if err := errors.Join(read("greedy", 100), read("honest", 10_000)); err != nil {
		t.Fatal(err)
	}
	for _, refund := range refunds {
		refund()
	}
	if used := bodies.room.Used(); used != 0 {
		t.Errorf("%d bytes are still charged", used)
	}
}

func TestANewcomerEndsTheNewestOfTheLargestHolder(t *testing.T) {
	refusal := problem.New(http.StatusTooManyRequests, "full", "full")
	places := NewPlaces(NewUsage(nil), "replays", 2, refusal)
	older, _, _ := places.Take(t.Context(), "greedy")
	newer, _, _ := places.Take(t.Context(), "greedy")
	_, _, third := places.Take(t.Context(), "greedy")
	_, _, err := places.Take(t.Context(), "honest")
	if err != nil || !errors.Is(third, refusal) || older.Err() != nil || !errors.Is(context.Cause(newer), refusal) {
		t.Errorf("newcomer %v, third %v, older %v, newer %v", err, third, older.Err(), context.Cause(newer))
	}
}

func TestReadersGiveWayOnlyToOthersTransactions(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var activity Activity
		want := func(alice, bob bool) {
			t.Helper()
			if activity.MustGiveWay("alice") != alice || activity.MustGiveWay("bob") != bob ||
				activity.MustGiveWay("admin/key") {
				t.Errorf("want alice %v and bob %v", alice, bob)
			}
		}
		activity.Note("alice")
		want(false, true)
		activity.Note("bob")
		activity.Note("bob")
		want(true, true)
		time.Sleep(fair.ActivePeriod)
		want(false, false)
	})
}

func TestUsageStaysSmallAndKeepsTheLargestUsers(t *testing.T) {
	registry := prometheus.NewRegistry()
	usage := NewUsage(registry)
	usage.Add(Account("greedy/key"), ReadSeconds, 5)
	for i := range 3 * maxUsers {
		usage.Add(Account(fmt.Sprint("a", i)), ReadSeconds, 1)
	}
	families, err := registry.Gather()
	if err != nil || len(families[0].Metric) != metricLeaders || len(usage.totals) > maxUsers {
		t.Fatalf("%d users, metrics %v, %v", len(usage.totals), families, err)
	}
	if rows := usage.Report(1).Items; len(rows) != 1 || rows[0].Name != "greedy" {
		t.Errorf("the largest is %v", rows)
	}
}
