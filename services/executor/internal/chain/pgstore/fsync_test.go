package pgstore

import (
	"strings"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/platform/pgserver"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

func TestNothingIsCommittedOnceFsyncIsTurnedOff(t *testing.T) {
	ctx := t.Context()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	// The package's own settings would outrank ALTER SYSTEM.
	server, err := pgserver.Start(ctx, pgserver.Config{Dir: t.TempDir(), Disposable: true, Untuned: true})
	must(err)
	t.Cleanup(func() { must(server.Stop()) })
	db, err := Open(ctx, server.URL())
	must(err)
	defer db.Close()
	_, err = db.HoldLease(ctx, "", time.Hour)
	must(err)
	writer, err := db.Begin(ctx, "ledger")
	must(err)
	must(writer.SavePending(ctx, nil))

	for _, statement := range []string{"ALTER SYSTEM SET fsync = off", "SELECT pg_reload_conf()"} {
		_, err = db.Pool.Exec(ctx, statement)
		must(err)
	}
	stacktest.Eventually(t, "the lease is refused", func() bool {
		_, err = db.HoldLease(ctx, "", time.Hour)
		return err != nil
	})
	for _, err := range []error{err, writer.SavePending(ctx, nil)} {
		if err == nil || !strings.Contains(err.Error(), "fsync") {
			t.Errorf("got %v", err)
		}
	}
}
