//go:build linux

package torture

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/internal/platform/pgserver"
	"github.com/indenture/indenture/internal/platform/sleep"
	"github.com/indenture/indenture/internal/testkit/line"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/internal/testkit/testport"
)

const diskBytes = 2 << 30

var postgresSettings = []string{
	"shared_buffers=32MB", "min_wal_size=32MB", "max_wal_size=96MB", "wal_keep_size=64MB",
	"wal_retrieve_retry_interval=100ms",
}

// database is a primary with a synchronous standby. Services reach the primary over a line.
type database struct {
	t                *testing.T
	primary, standby *node
	line             *line.Line
	url              string
}

// node is one Postgres, on a filesystem of its own if this user may mount one.
type node struct {
	*pgserver.Server
	config  pgserver.Config
	ownDisk bool
}

func newDatabase(t *testing.T) *database {
	d := &database{t: t, primary: newNode(t), standby: newNode(t)}
	var err error
	d.primary.Server, err = pgserver.Start(t.Context(), d.primary.config)
	check(t, err)
	// Each standby inherits this, so after a promotion nothing commits until the next one streams.
	check(t, d.primary.exec("ALTER SYSTEM SET synchronous_standby_names = 'walreceiver'", "SELECT pg_reload_conf()"))
	d.standby.Server, err = d.primary.StartStandby(t.Context(), d.standby.config)
	check(t, err)

	d.line = line.To(t, d.primary.address())
	through, err := url.Parse(d.primary.URL())
	check(t, err)
	through.Host = d.line.Address
	d.url = through.String()
	return d
}

func newNode(t *testing.T) *node {
	n := &node{config: pgserver.Config{
		Dir: t.TempDir(), Port: testport.Reserve(t), Disposable: true, Settings: postgresSettings,
	}}
	n.ownDisk = n.mount(0, diskBytes) == nil
	if n.ownDisk {
		unmountAtEnd(t, n.config.Dir)
	}
	t.Cleanup(func() {
		if n.Server != nil {
			if log, _ := os.ReadFile(n.LogPath()); t.Failed() {
				t.Logf("the end of Postgres's log:\n%s", log[max(0, len(log)-2000):])
			}
			n.Crash()
			_ = n.Stop() // a test that failed midway may have stopped it
		}
	})
	return n
}

// unmountAtEnd leaves that to another process, which also does it if the test is interrupted.
func unmountAtEnd(t *testing.T, dir string) {
	janitor := exec.Command("sh", "-c", `read -r _; umount --lazy "$0"`, dir)
	janitor.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := janitor.StdinPipe()
	check(t, errors.Join(err, janitor.Start()))
	t.Cleanup(func() { check(t, errors.Join(lifeline.Close(), janitor.Wait())) })
}

func (n *node) mount(flags uintptr, bytes uint64) error {
	return syscall.Mount("torture", n.config.Dir, "tmpfs", flags, fmt.Sprintf("size=%d,mode=0700", bytes))
}

func (n *node) address() string { return fmt.Sprint("127.0.0.1:", n.config.Port) }

func (n *node) exec(statements ...string) error {
	return n.session(func(ctx context.Context, conn *pgx.Conn) error {
		for _, statement := range statements {
			if _, err := conn.Exec(ctx, statement); err != nil {
				return err
			}
		}
		return nil
	})
}

func (n *node) scan(query string, into ...any) error {
	return n.session(func(ctx context.Context, conn *pgx.Conn) error { return conn.QueryRow(ctx, query).Scan(into...) })
}

func (n *node) session(work func(context.Context, *pgx.Conn) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), stacktest.Patience)
	defer cancel()
	conn, err := pgx.Connect(ctx, n.URL())
	if err != nil {
		return err
	}
	return errors.Join(work(ctx, conn), conn.Close(ctx))
}

func (d *database) restart() error {
	ctx, cancel := context.WithTimeout(d.t.Context(), stacktest.Patience)
	defer cancel()
	return d.primary.Restart(ctx)
}

// promote loses the primary for good, with all that only it had, and makes a new standby in its place.
func (d *database) promote() error {
	lost := d.primary
	lost.Crash()
	d.primary, d.standby = d.standby, lost
	d.line.Lead(d.primary.address()) // so services meet it while it is still read-only
	err := errors.Join(d.primary.exec("SELECT pg_promote(true, 180)"), lost.Stop(),
		os.RemoveAll(filepath.Join(lost.config.Dir, "data")))
	if err == nil {
		lost.Server, err = d.primary.StartStandby(d.t.Context(), lost.config)
	}
	return err
}

// fill takes all the room on the primary's filesystem, which it first shrinks to make that quick.
func (d *database) fill() (free func() error, err error) {
	const spareBytes = 24 << 20 // more than one file of the write-ahead log
	var usage syscall.Statfs_t
	disk, ballast := d.primary, filepath.Join(d.primary.config.Dir, "ballast")
	if err := syscall.Statfs(disk.config.Dir, &usage); err != nil {
		return nil, err
	}
	if err := disk.mount(syscall.MS_REMOUNT, (usage.Blocks-usage.Bfree)*uint64(usage.Bsize)+spareBytes); err != nil {
		return nil, err
	}
	free = func() error { return errors.Join(os.Remove(ballast), disk.mount(syscall.MS_REMOUNT, diskBytes)) }
	if err := os.WriteFile(ballast, make([]byte, 3*spareBytes), 0o600); !errors.Is(err, syscall.ENOSPC) {
		return nil, errors.Join(fmt.Errorf("the disk did not fill: %v", err), free())
	}
	return free, nil
}

// revive waits for the primary, and starts it if it has given up, as it may on a full disk.
func (d *database) revive() error {
	for d.primary.exec("SELECT") != nil {
		select {
		case <-d.primary.Exited():
			return d.restart()
		default:
			sleep.For(d.t.Context(), pollInterval)
		}
	}
	return nil
}
