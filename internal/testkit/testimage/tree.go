package testimage

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// tree holds files of this machine, by paths in which only the last part may be a link.
type tree map[string]fs.FileInfo

var libraryInListing = regexp.MustCompile(`(/\S+) \(0x`)

func gather(paths, without []string) (tree, error) {
	files := tree{}
	for _, path := range paths {
		root, err := files.add(path)
		if err != nil {
			return nil, err
		}
		if err := files.addBelow(root, without); err != nil {
			return nil, err
		}
	}
	var programs []string
	for path, info := range files {
		if info.Mode().IsRegular() && (info.Mode()&0o100 != 0 || strings.Contains(info.Name(), ".so")) {
			programs = append(programs, path)
		}
	}
	// it fails for scripts and static programs, and lists the rest
	listing, _ := exec.Command("ldd", programs...).Output()
	for _, match := range libraryInListing.FindAllSubmatch(listing, -1) {
		if _, err := files.add(string(match[1])); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// add adds a path with every folder and link on the way to it, and returns where it leads.
func (files tree) add(path string) (string, error) {
	if path == "/" {
		return path, nil
	}
	parent, err := files.add(filepath.Dir(path))
	if err != nil {
		return "", err
	}
	path = filepath.Join(parent, filepath.Base(path))
	info, err := os.Lstat(path)
	if err != nil {
		return "", err
	}
	files[path] = info
	if info.Mode()&fs.ModeSymlink == 0 {
		return path, nil
	}
	target, err := os.Readlink(path)
	if err != nil {
		return "", err
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(parent, target)
	}
	return files.add(filepath.Clean(target))
}

func (files tree) addBelow(root string, without []string) error {
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		unwanted := slices.ContainsFunc(without, func(pattern string) bool {
			matches, _ := filepath.Match(pattern, entry.Name())
			return matches
		})
		switch {
		case unwanted && entry.IsDir():
			return fs.SkipDir
		case unwanted:
		case entry.Type() == fs.ModeSymlink:
			_, err = files.add(path)
			if errors.Is(err, fs.ErrNotExist) {
				return nil
			}
		default:
			files[path], err = entry.Info()
		}
		return err
	})
}

// fingerprint leaves out Python's caches, which come and go as it runs.
func (files tree) fingerprint() string {
	var listing strings.Builder
	for _, path := range slices.Sorted(maps.Keys(files)) {
		if info := files[path]; !info.IsDir() && filepath.Ext(path) != ".pyc" {
			fmt.Fprintln(&listing, path, info.Size(), info.ModTime().Unix())
		}
	}
	return listing.String()
}

func (files tree) write(archive *tar.Writer) error {
	for _, path := range slices.Sorted(maps.Keys(files)) {
		target, _ := os.Readlink(path) // empty unless it is a link
		header, err := tar.FileInfoHeader(files[path], target)
		if err != nil {
			return err
		}
		// Rounded to the nearest second, a source's time would no longer match Python's cache of it.
		header.Name, header.Format = path[1:], tar.FormatPAX
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		if header.Typeflag == tar.TypeReg {
			if err := copyFile(archive, path); err != nil {
				return err
			}
		}
	}
	return nil
}

func copyFile(w io.Writer, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(w, file)
	return errors.Join(err, file.Close())
}
