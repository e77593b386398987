package pgserver

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// URLIn locates the default database of the server that another process of this user's runs in a folder.
func URLIn(dir string) (string, error) {
	s := &Server{port: defaultPort}
	var err error
	s.sockets, err = os.Readlink(filepath.Join(dir, "socket"))
	if found, _ := filepath.Glob(filepath.Join(s.sockets, ".s.PGSQL.*[0-9]")); len(found) > 0 {
		s.port, _ = strconv.Atoi(strings.TrimPrefix(filepath.Ext(found[0]), ".")) // a socket is named after its port
	}
	return s.URL(), err
}
