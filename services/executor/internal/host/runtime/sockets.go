package runtime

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
	// SocketName is the name of the socket in each folder.
	SocketName = "socket"
	// maxSocketPath is the shortest of the operating systems' limits.
	maxSocketPath = 103
)

// Sockets makes a folder with one Unix socket for each container. Those folders are open to all users,
// because a container runs as nobody. They lie in a root folder that only the executor's user can enter.
type Sockets struct {
	parent string
	// prefix begins the name of every root that this executor has had.
	prefix string
	root   string
}

// NewSockets picks a new root folder in parent, or in the temporary folder if parent is empty.
func NewSockets(parent string, owner Owner) *Sockets {
	parent = cmp.Or(parent, os.TempDir())
	if absolute, err := filepath.Abs(parent); err == nil {
		parent = absolute
	}
	sum := sha256.Sum256([]byte(owner.Ledger + "\x00" + owner.Executor))
	prefix := fmt.Sprintf("indenture-%x-", sum[:4])
	return &Sockets{parent: parent, prefix: prefix, root: filepath.Join(parent, prefix+ShortID())}
}

// Root returns the root folder. It exists from the first Listen until Remove.
func (s *Sockets) Root() string { return s.root }

// Listen opens a socket in a new folder, which the caller removes.
func (s *Sockets) Listen() (listener net.Listener, folder string, err error) {
	folder = filepath.Join(s.root, ShortID()[:6])
	path := filepath.Join(folder, SocketName)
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
	listener, err = net.Listen("unix", path)
	if err != nil {
		return nil, "", errors.Join(err, os.Remove(folder))
	}
	if err := errors.Join(os.Chmod(folder, 0o755), os.Chmod(path, 0o666)); err != nil {
		return nil, "", errors.Join(err, listener.Close(), os.RemoveAll(folder))
	}
	return listener, folder, nil
}

// Remove removes the root folder. If that fails, the next term's RemoveStale tries again.
func (s *Sockets) Remove() { _ = os.RemoveAll(s.root) }

// RemoveStale removes the roots of earlier terms.
func (s *Sockets) RemoveStale() {
	entries, _ := os.ReadDir(s.parent) // where it cannot be read there are none
	for _, entry := range entries {
		path := filepath.Join(s.parent, entry.Name())
		if strings.HasPrefix(entry.Name(), s.prefix) && path != s.root {
			_ = os.RemoveAll(path) // the next start tries again
		}
	}
}
