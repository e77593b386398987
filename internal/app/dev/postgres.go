package dev

import (
	"context"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"github.com/indenture/indenture/internal/platform/pgserver"
	"github.com/indenture/indenture/internal/platform/sleep"
)

const restartPause = time.Second

// startPostgres starts a private server unless the user has named a database.
func (s *stack) startPostgres(ctx context.Context) error {
	if s.Database != "" {
		return nil
	}
	server, err := pgserver.Start(ctx, pgserver.Config{
		Dir: filepath.Join(s.dev.Dir, "postgres"), Port: s.PostgresPort, Settings: sizedFor(s.PostgresCacheMB),
	})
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
		if !sleep.For(ctx, restartPause) {
			return
		}
		if err := s.postgres.Restart(ctx); err != nil {
			s.fail(err)
			return
		}
	}
}

const minPostgresCacheMB = 16

// sizedFor lets the log grow with the cache. After a checkpoint each page that changes is logged
// whole, so a small log would hold little else.
func sizedFor(cacheMB int) []string {
	return []string{fmt.Sprintf("shared_buffers=%dMB", cacheMB), fmt.Sprintf("max_wal_size=%dMB", max(2048, 4*cacheMB))}
}
