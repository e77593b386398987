package dev

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/app/provision"
	"github.com/indenture/indenture/internal/platform/childproc"
	"github.com/indenture/indenture/internal/platform/daemon"
	"github.com/indenture/indenture/internal/platform/progress"
	"github.com/indenture/indenture/internal/platform/settings"
	"github.com/indenture/indenture/internal/platform/sleep"
	"github.com/indenture/indenture/services/executor/audit"
)

const (
	// maxValidators keeps their connections within what the private Postgres allows.
	maxValidators = 16
	// validatorGrace is how long one may take to remove its containers.
	validatorGrace = time.Minute
	maxLogLine     = 1 << 20
)

// validator is a child process. One that ends is not started again: it may have refused a block.
type validator struct {
	name string
	// url is set once listening is closed.
	url               string
	listening, exited chan struct{}
}

// startValidators returns once all have caught up. Those of earlier runs start whatever --validators
// says, since the ledger waits for their votes, and start first, since they vote on the new ones.
func (s *stack) startValidators(ctx context.Context, admin client.Signer) ([]*validator, error) {
	earlier, fresh := s.validatorFolders()
	if len(earlier)+len(fresh) == 0 {
		return nil, nil
	}
	info, err := admin.Client.Info(ctx)
	if err != nil {
		return nil, fmt.Errorf("validators: %w", err)
	}
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	var set []*validator
	s.onStop(func() {
		stop()
		for _, v := range set {
			<-v.exited
		}
	})
	show := slowest(progress.CatchUp(s.log))
	batches := [][]provision.Validator{earlier, fresh}
	if len(earlier)+len(info.Validators) > 0 { // a set that exists grows by one member a transaction
		batches = slices.AppendSeq(batches[:1], slices.Chunk(fresh, 1))
	}
	for _, folders := range batches {
		if err := provision.Enrol(ctx, admin, folders); err != nil {
			return nil, fmt.Errorf("validators: %w", err)
		}
		for _, folder := range folders {
			database, err := provision.Database(ctx, s.Database, folder.Account())
			// Guarded calls may have run an earlier build's bundled contracts, which this one cannot run again.
			if err == nil && len(info.Validators) > 0 {
				err = audit.Seed(ctx, admin.Client, database, progress.CatchUp(s.log))
			}
			if err != nil {
				return nil, fmt.Errorf("%s: %w", folder.Account(), err)
			}
			v, err := s.startValidator(running, folder, database, info.ID, show)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", folder.Account(), err)
			}
			set = append(set, v)
		}
	}
	for _, v := range set {
		if err := v.awaitReady(ctx); err != nil {
			return nil, err
		}
	}
	return set, nil
}

func (s *stack) validatorFolders() (earlier, fresh []provision.Validator) {
	for n := uint(1); n <= maxValidators; n++ {
		folder := provision.Validator(filepath.Join(s.dev.Dir, "validators", fmt.Sprint("validator", n)))
		if _, err := os.Stat(folder.KeyFile()); err == nil {
			earlier = append(earlier, folder)
		} else if n <= s.Validators {
			fresh = append(fresh, folder)
		}
	}
	return earlier, fresh
}

// startValidator runs the process until ctx ends.
func (s *stack) startValidator(
	ctx context.Context, folder provision.Validator, database, ledgerID string, show func(*validator, int64, int64),
) (*validator, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	command := exec.CommandContext(ctx, program, "serve", "validator", "--account", folder.Account(), "--key-file",
		folder.KeyFile(),
		"--ledger-id", ledgerID, "--executor-url", s.executorURL, "--bundled", string(s.contracts.Runtime),
		"--listen", "0", "--metrics-listen", "0", "--log-level", min(s.LogLevel, slog.LevelInfo).String())
	inherited := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "INDENTURE_")
	})
	command.Env = slices.Concat(inherited, settings.Variables(s.Executor.Node), settings.Variables(s.Executor.Host),
		[]string{"INDENTURE_DATABASE_URL=" + database})
	command.SysProcAttr, command.WaitDelay = childproc.Tied(syscall.SIGTERM), validatorGrace
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) }
	output, err := command.StderrPipe()
	if err != nil {
		return nil, err
	}
	if err := command.Start(); err != nil {
		return nil, err
	}
	v := &validator{name: folder.Account(), listening: make(chan struct{}), exited: make(chan struct{})}
	go func() {
		defer close(v.exited)
		log := s.log.With("validator", v.name)
		v.relay(output, log, show)
		if err := command.Wait(); ctx.Err() == nil {
			log.Error("the validator has ended, and starts again with dev", "error", err)
		}
	}()
	return v, nil
}

// relay passes the process's log on to dev's, and learns from it what dev shows in other ways.
func (v *validator) relay(output io.Reader, log *slog.Logger, show func(*validator, int64, int64)) {
	lines := bufio.NewScanner(output)
	lines.Buffer(nil, maxLogLine)
	for lines.Scan() {
		var entry struct {
			Level       slog.Level
			Msg, URL    string
			Block, Head int64
		}
		switch err := json.Unmarshal(lines.Bytes(), &entry); {
		case err != nil:
			log.Error(lines.Text())
		case entry.Msg == daemon.Listening:
			v.url = entry.URL
			close(v.listening)
		case entry.Msg == progress.CatchingUp:
			show(v, entry.Block, entry.Head)
		case entry.Level > slog.LevelInfo:
			log.Log(context.Background(), entry.Level, entry.Msg, "entry", json.RawMessage(lines.Text()))
		default:
			log.Debug(entry.Msg, "entry", json.RawMessage(lines.Text()))
		}
	}
	_, _ = io.Copy(io.Discard, output) // after too long a line, the process must not block
}

func (v *validator) awaitReady(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-v.exited:
			return fmt.Errorf("%s ended while it started; the log above says why", v.name)
		case <-v.listening:
		}
		client := client.New(v.url, "")
		err := client.Do(ctx, http.MethodGet, "/readyz", nil, nil)
		client.Close()
		if err == nil {
			return nil
		}
		sleep.For(ctx, 10*pollInterval)
	}
}

// slowest shows several validators' progress as that of the one that is furthest behind.
func slowest(show func(block, head int64)) func(v *validator, block, head int64) {
	var mutex sync.Mutex
	blocks := map[*validator]int64{}
	return func(v *validator, block, head int64) {
		mutex.Lock()
		defer mutex.Unlock()
		blocks[v] = block
		show(slices.Min(slices.Collect(maps.Values(blocks))), head)
	}
}
