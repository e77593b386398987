package pgserver

import (
	"os"
	"path/filepath"
)

// URLIn locates the default database of the server that another process of this user's runs in a
// folder, with no Port.
func URLIn(dir string) (string, error) {
	sockets, err := os.Readlink(filepath.Join(dir, "socket"))
	return (&Server{sockets: sockets, port: defaultPort}).URL(), err
}
