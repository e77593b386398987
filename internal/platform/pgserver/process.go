package pgserver

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/indenture/indenture/internal/platform/childproc"
	"github.com/indenture/indenture/internal/platform/filelock"
)

const orphanPatience = time.Minute

// process is initdb or the postmaster.
type process struct {
	*os.Process
	exited chan struct{}
	err    error // set before exited closes
}

// spawn runs one of Postgres's programs on a data folder. It and all its children hold running.
func (s *Server) spawn(program, data string, running *os.File, args ...string) (*process, error) {
	folder, err := os.Open(data)
	if err != nil {
		return nil, err
	}
	defer func() { _ = folder.Close() }()
	log, err := os.OpenFile(s.LogPath(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }()

	command := exec.Command(s.Program(program), append([]string{"-D", reachable(data)}, args...)...)
	command.Dir, command.Stdout, command.Stderr = "/", log, log
	// the user's PG* variables are meant for another server
	command.Env = []string{"LC_ALL=C", "TZ=UTC", "PATH=/usr/bin:/bin"}
	command.ExtraFiles = []*os.File{folder, running}
	// SIGINT is a fast shutdown. Where it is not sent, the next start ends the orphan.
	command.SysProcAttr = childproc.Tied(syscall.SIGINT)
	command.SysProcAttr.Credential = s.user

	p := &process{exited: make(chan struct{})}
	started := make(chan error)
	go func() {
		// The parent's death is signalled when the thread that forked ends, so that thread must stay.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := command.Start()
		p.Process = command.Process
		started <- err
		if err == nil {
			p.err = command.Wait()
			close(p.exited)
		}
	}()
	return p, <-started
}

func (p *process) end(signal syscall.Signal) {
	_ = p.Signal(signal) // it may have ended already
	<-p.exited
}

// claimData ends what an earlier owner left running, and returns the lock that the next Postgres
// inherits. While that lock is held, the process id on file cannot be a stranger's from long ago.
func (s *Server) claimData(ctx context.Context) (*os.File, error) {
	lock, pidFile := filepath.Join(s.dir, "running.lock"), filepath.Join(s.data(), "postmaster.pid")
	record, _ := os.ReadFile(pidFile) // there is none after a clean stop
	lines := strings.Split(string(record), "\n")
	if pid, _ := strconv.Atoi(lines[0]); pid > 1 && filelock.Held(lock) {
		_ = syscall.Kill(pid, syscall.SIGINT)
		_ = syscall.Kill(pid, syscall.SIGCONT)
	}
	running, err := filelock.Acquire(ctx, lock, orphanPatience)
	if err != nil {
		return nil, fmt.Errorf("an earlier Postgres on %s does not end: %w", s.dir, err)
	}
	// Postgres would take a reused or unreaped process id for a living server.
	for _, stale := range []string{pidFile, filepath.Join(s.sockets, s.socketName()+".lock")} {
		if err := os.Remove(stale); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, errors.Join(err, running.Close())
		}
	}
	return running, nil
}

// chooseUser returns whom Postgres runs as, since it refuses to run as root. Nil means this user.
func chooseUser(data string) (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	if info, err := os.Stat(data); err == nil {
		if owner := info.Sys().(*syscall.Stat_t); owner.Uid != 0 {
			return &syscall.Credential{Uid: owner.Uid, Gid: owner.Gid}, nil
		}
	}
	for _, name := range []string{"postgres", "nobody"} {
		if account, err := user.Lookup(name); err == nil {
			uid, _ := strconv.Atoi(account.Uid)
			gid, _ := strconv.Atoi(account.Gid)
			return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, nil
		}
	}
	return nil, errors.New(
		"as root, Postgres needs a user named postgres or nobody to run as; add one, or run as an ordinary user")
}

// handOver makes a folder private to Postgres's user. A restored copy often is not.
func (s *Server) handOver(folder string) error {
	info, err := os.Stat(folder)
	if err != nil {
		return err
	}
	if err := os.Chmod(folder, 0o700); err != nil || s.user == nil || info.Sys().(*syscall.Stat_t).Uid == s.user.Uid {
		return err
	}
	uid, gid := int(s.user.Uid), int(s.user.Gid)
	err = filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || path == folder {
			return err
		}
		return os.Lchown(path, uid, gid)
	})
	if err != nil {
		return err
	}
	return os.Chown(folder, uid, gid) // last, as the sign that all is done
}
