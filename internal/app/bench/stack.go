package bench

import (
	"bufio"
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/app/devdir"
	"github.com/indenture/indenture/internal/platform/childproc"
	"github.com/indenture/indenture/internal/platform/keyfile"
	"github.com/indenture/indenture/internal/platform/pgserver"
)

const readyInterval = 10 * time.Millisecond

// stack is an `indenture dev` with its bundled contracts in containers.
type stack struct {
	dir, address string
	validators   int
	moreArgs     []string

	process *exec.Cmd
	exited  chan struct{}

	ledgerID string
	apiKey   string
	adminKey ed25519.PrivateKey
	admin    *client.Client
}

func startStack(ctx context.Context, dir string, validators int) (s *stack, err error) {
	probe, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s = &stack{dir: dir, address: probe.Addr().String(), validators: validators}
	if err := errors.Join(probe.Close(), s.start(ctx)); err != nil {
		return nil, err
	}
	dev := devdir.Dev{Dir: dir}
	s.apiKey, err = dev.AdminKey()
	if err == nil {
		s.adminKey, err = keyfile.ReadKey[ed25519.PrivateKey](dev.AdminSigningKeyPath())
	}
	s.admin = client.New("http://"+s.address, s.apiKey)
	info, infoErr := s.admin.Info(ctx)
	if err := errors.Join(err, infoErr); err != nil {
		return nil, errors.Join(err, s.stop())
	}
	s.ledgerID = info.ID
	return s, nil
}

// command runs this program without the user's settings, which may point at a ledger of theirs.
func command(args ...string) (*exec.Cmd, error) {
	self, err := os.Executable()
	cmd := exec.Command(self, args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(setting string) bool {
		return strings.HasPrefix(setting, "INDENTURE_")
	})
	cmd.SysProcAttr = childproc.Tied(syscall.SIGTERM)
	return cmd, err
}

func (s *stack) start(ctx context.Context) error {
	log, err := os.Create(s.dir + ".log")
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	args := []string{"dev", "--data", s.dir, "--listen", s.address, "--bundled", "containers", "--profiling",
		"--validators", strconv.Itoa(s.validators)}
	s.process, err = command(append(args, s.moreArgs...)...)
	if err != nil {
		return err
	}
	s.process.Stderr, s.exited = log, make(chan struct{})
	if err := s.process.Start(); err != nil {
		return err
	}
	go func() {
		_ = s.process.Wait() // its log says more
		close(s.exited)
	}()
	prober := client.New("http://"+s.address, "")
	defer prober.Close()
	for prober.Do(ctx, http.MethodGet, "/readyz", nil, nil) != nil {
		select {
		case <-ctx.Done():
			return errors.Join(ctx.Err(), s.stop())
		case <-s.exited:
			said, _ := os.ReadFile(log.Name())
			return fmt.Errorf("the ledger did not start: %s", said[max(0, len(said)-2000):])
		case <-time.After(readyInterval):
		}
	}
	return nil
}

func (s *stack) stop() error {
	err := s.process.Process.Signal(syscall.SIGTERM)
	<-s.exited
	return err
}

func (s *stack) deploy(folder, name string) error {
	cmd, err := command("deploy", folder, "--name", name)
	if err != nil {
		return err
	}
	cmd.Env = append(cmd.Env, "INDENTURE_URL=http://"+s.address, "INDENTURE_KEY="+s.apiKey)
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("deploy %s: %w: %s", folder, err, output)
	}
	return nil
}

// awaitFollowers returns once the index behind the commit has caught up, and the events service says that the newest
// block is irreversible.
func (s *stack) awaitFollowers(ctx context.Context) error {
	info, err := s.admin.Info(ctx)
	for err == nil && !info.Index.CaughtUp {
		time.Sleep(readyInterval)
		info, err = s.admin.Info(ctx)
	}
	if err != nil {
		return err
	}
	response, err := s.admin.Open(ctx, http.MethodGet,
		fmt.Sprintf("/v1/events?type=CommitBlock&from_block=%d", info.Head.Num), nil, nil)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	for lines := bufio.NewScanner(response.Body); lines.Scan(); {
		if lines.Text() == "event: CommitBlock" {
			return nil
		}
	}
	return errors.New("the feed ended before the newest block")
}

// storedBytes is the size of the ledger's database, with the feed's store and all indexes.
func (s *stack) storedBytes(ctx context.Context) (size int64, err error) {
	url, err := pgserver.URLIn(filepath.Join(s.dir, "postgres"))
	if err != nil {
		return 0, err
	}
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return 0, err
	}
	err = conn.QueryRow(ctx, "SELECT pg_database_size(current_database())").Scan(&size)
	return size, errors.Join(err, conn.Close(ctx))
}

// footprint restarts the ledger, to see how long that takes.
func (s *stack) footprint(ctx context.Context) (Footprint, error) {
	info, err := s.admin.Info(ctx)
	if err != nil {
		return Footprint{}, err
	}
	footprint := Footprint{Transactions: info.Head.Size}
	_, footprint.PeakMiB = s.memoryMiB()
	if err := s.stop(); err != nil {
		return footprint, err
	}
	started := time.Now()
	err = s.start(ctx)
	footprint.RestartSeconds = time.Since(started).Seconds()
	footprint.IdleMiB, _ = s.memoryMiB()
	return footprint, err
}

// profile starts a CPU profile unless path is empty, and returns what waits for it.
func (s *stack) profile(ctx context.Context, path string, duration time.Duration) (wait func() error) {
	saved := make(chan error, 1)
	if path == "" {
		return func() error { return nil }
	}
	go func() {
		response, err := s.admin.Open(ctx, http.MethodGet,
			fmt.Sprintf("/debug/pprof/profile?seconds=%.0f", duration.Seconds()), nil, nil)
		if err != nil {
			saved <- err
			return
		}
		profile, err := io.ReadAll(response.Body)
		saved <- errors.Join(err, response.Body.Close(), os.WriteFile(path, profile, 0o644))
	}()
	return func() error { return <-saved }
}
