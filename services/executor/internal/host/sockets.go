package host

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
)

const (
	socketName = "socket"
	// maxSocketPath is the shortest of the systems' limits.
	maxSocketPath = 103
)

// sockets makes a folder with one socket for each instance. Those are open to all, since a
// container runs as nobody, and lie in a root that only the executor's user can enter.
type sockets struct {
	parent string
	// prefix begins the name of every root that this executor has had.
	prefix string
	root   string
}

func newSockets(parent string, owner Owner) *sockets {
	parent = cmp.Or(parent, os.TempDir())
	if absolute, err := filepath.Abs(parent); err == nil {
		parent = absolute
	}
	sum := sha256.Sum256([]byte(owner.Ledger + "\x00" + owner.Executor))
	prefix := fmt.Sprintf("indenture-%x-", sum[:4])
	return &sockets{parent: parent, prefix: prefix, root: filepath.Join(parent, prefix+shortID())}
}

func (s *sockets) listen() (listener net.Listener, folder string, err error) {
	folder = filepath.Join(s.root, shortID()[:6])
	path := filepath.Join(folder, socketName)
	if len(path) > maxSocketPath {
		return nil, "", fmt.Errorf("the path %s is too long for a socket; set a shorter --socket-dir", path)
	}
	// The root is made each time, since a cleaner of temporary files may have taken it.
	if err := errors.Join(os.MkdirAll(s.root, 0o700), os.Chmod(s.root, 0o700)); err != nil {
		return nil, "", err
	}
	if err := os.Mkdir(folder, 0o700); err != nil {
		return nil, "", err
	}
	if listener, err = net.Listen("unix", path); err != nil {
		return nil, "", errors.Join(err, os.Remove(folder))
	}
	if err := errors.Join(os.Chmod(folder, 0o755), os.Chmod(path, 0o666)); err != nil { //nolint:gosec // see the type's comment
		return nil, "", errors.Join(err, listener.Close(), os.RemoveAll(folder))
	}
	return listener, folder, nil
}

// removeStale removes the roots of earlier terms.
func (s *sockets) removeStale() {
	entries, _ := os.ReadDir(s.parent) // where it cannot be read there are none
	for _, entry := range entries {
		if path := filepath.Join(s.parent, entry.Name()); strings.HasPrefix(entry.Name(), s.prefix) && path != s.root {
			_ = os.RemoveAll(path) // the next start tries again
		}
	}
}
