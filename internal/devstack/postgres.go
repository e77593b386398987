package devstack

import (
	"context"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/indenture/indenture/internal/pgserver"
)

const restartPause = time.Second

// startPostgres starts a private server unless the user has named a database.
func (s *stack) startPostgres(ctx context.Context) error {
	if s.Database != "" {
		return nil
	}
	server, err := pgserver.Start(ctx, pgserver.Config{Dir: filepath.Join(s.dev.Dir, "postgres"), Settings: roomToGrow()})
	if err != nil {
		return err
	}
	s.postgres, s.Database = server, server.URL()

	watching, stopWatching := context.WithCancel(context.WithoutCancel(ctx))
	var watcher sync.WaitGroup
	watcher.Go(func() { s.keepPostgresUp(watching) })
	s.onStop(func() {
		stopWatching()
		watcher.Wait()
		if err := server.Stop(); err != nil {
			s.log.Warn("Postgres did not stop cleanly", "error", err)
		}
	})
	return nil
}

func (s *stack) keepPostgresUp(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.postgres.Exited():
		}
		s.log.Warn("starting Postgres again", "error", s.postgres.Err())
		time.Sleep(restartPause)
		if err := s.postgres.Restart(ctx); err != nil {
			s.fail(err)
			return
		}
	}
}

// roomToGrow sizes Postgres for a large ledger, whose indexes are written at random places. With
// less, most of a commit goes to moving pages in and out, and to logging each whole after a
// checkpoint. Neither is taken before the ledger needs it.
func roomToGrow() []string {
	const leastMB, mostMB = 128, 2048
	memory, _ := memlimit.ApplyFallback(memlimit.FromCgroup, memlimit.FromSystem)() // 0 if it is unknown
	return []string{fmt.Sprintf("shared_buffers=%dMB", min(max(memory/4>>20, leastMB), mostMB)), "max_wal_size=8GB"}
}
