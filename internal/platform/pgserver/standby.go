package pgserver

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
)

// StartStandby copies the cluster to a folder that holds none, and starts a server there that streams
// from this one and takes the same password.
func (s *Server) StartStandby(ctx context.Context, config Config) (*Server, error) {
	backup := exec.CommandContext(ctx, s.Program("pg_basebackup"), "--dbname", s.socketURL(defaultDatabase),
		"--pgdata", filepath.Join(config.Dir, "data"), "--write-recovery-conf", "--checkpoint=fast", "--no-manifest")
	if output, err := backup.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("pg_basebackup: %w: %s", err, output)
	}
	return start(ctx, config, s.password)
}
