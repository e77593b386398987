package scaffold

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// fileSet holds files by their paths in a project.
type fileSet map[string][]byte

// add copies the files of a folder, without its subfolders, into the folder to.
func (f fileSet) add(source fs.FS, from, to string) error {
	entries, err := fs.ReadDir(source, from)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if entry.IsDir() {
			continue
		}
		name := strings.Replace(entry.Name(), "go.mod.txt", "go.mod", 1)
		f[path.Join(to, name)], err = fs.ReadFile(source, path.Join(from, entry.Name()))
		if err != nil {
			return err
		}
	}
	return nil
}

func (f fileSet) write(dir string) error {
	for name, content := range f {
		target := filepath.Join(dir, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(target, content, 0o644); err != nil {
			return err
		}
	}
	return nil
}
