package launch

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// systemFolders are linked and not copied where the working folder is the root.
var systemFolders = []string{
	"/bin", "/boot", "/dev", "/etc", "/home", "/lib", "/lib32", "/lib64", "/libx32", "/media", "/mnt", "/opt",
	"/proc", "/root", "/run", "/sbin", "/srv", "/sys", "/tmp", "/usr", "/var",
}

// copyFolder copies what a folder holds into another. The copy belongs to this process's user, who can write
// to all of it, as root could to the original.
func copyFolder(from, to string) error {
	entries, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		source, target := filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())
		if from == "/" && strings.HasPrefix(source, Folder) {
			continue
		}
		err := copyEntry(source, target)
		if errors.Is(err, fs.ErrPermission) {
			// The contract has the same rights, and may well not need it.
			fmt.Fprintln(os.Stderr, "indenture: left out of the scratch copy:", err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func copyEntry(source, target string) error {
	info, err := os.Lstat(source)
	switch {
	case err != nil:
		return err
	case slices.Contains(systemFolders, source):
		return os.Symlink(source, target)
	case info.IsDir():
		// It exists already if the image has a volume there.
		if err := os.MkdirAll(target, info.Mode().Perm()|0o700); err != nil {
			return err
		}
		return copyFolder(source, target)
	case info.Mode().Type() == fs.ModeSymlink:
		link, err := os.Readlink(source)
		if err != nil {
			return err
		}
		return os.Symlink(link, target)
	case info.Mode().IsRegular():
		return copyFile(source, target, info)
	}
	return nil // a device, pipe or socket has no content
}

func copyFile(source, target string, info fs.FileInfo) error {
	original, err := os.Open(source)
	if err != nil {
		return err
	}
	defer func() { _ = original.Close() }()
	copied, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm()|0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, original)
	// Python's cache of a source file holds only while the file keeps its time.
	return errors.Join(err, copied.Close(), os.Chtimes(target, info.ModTime(), info.ModTime()))
}
