package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// standardStream, in a file's place, is standard input or output.
const standardStream = "-"

// saveFile replaces a file only once all of its successor is on disk.
func saveFile(path string, write func(io.Writer) error) error {
	if path == standardStream {
		return write(os.Stdout)
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not an ordinary file; give a file's name, or - for standard output", path)
	}
	draft, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+"-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(draft.Name()) }()
	if err := errors.Join(write(draft), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}

func saveText(path, text string) error {
	return saveFile(path, func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	})
}
