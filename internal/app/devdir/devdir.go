// Package devdir is the data folder of `indenture dev`: who holds it, and how client commands find it.
package devdir

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/indenture/indenture/internal/platform/filelock"
	"github.com/indenture/indenture/internal/platform/keyfile"
)

// DefaultName is the data folder in the current folder that dev uses unless told otherwise.
const DefaultName = ".indenture"

// lockName is held for as long as dev runs, and contains its URL. A URL that outlived its dev is
// never trusted, since another program may have the port by now.
const lockName = "dev.lock"

const claimPatience = 2 * time.Second // for a killed dev to be gone

// Dev is a running dev.
type Dev struct {
	Dir string
	URL string
}

// AdminKey returns the API key of the account admin.
func (d Dev) AdminKey() (string, error) { return keyfile.ReadToken(filepath.Join(d.Dir, "admin.key")) }

// AdminSigningKeyPath locates the private key of the account admin.
func (d Dev) AdminSigningKeyPath() string { return filepath.Join(d.Dir, "admin.pem") }

// Claim is the exclusive use of a data folder.
type Claim struct {
	Dir  string // absolute
	lock *os.File
	link string
}

// Take creates a data folder if need be, and claims it.
func Take(ctx context.Context, dir string) (*Claim, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(dir); err != nil {
		// It will hold keys, and often lies in somebody's repository.
		if err := cmp.Or(os.MkdirAll(dir, 0o700),
			os.WriteFile(filepath.Join(dir, ".gitignore"), []byte("*\n"), 0o600)); err != nil {
			return nil, fmt.Errorf("data folder: %w", err)
		}
	}
	lock, err := filelock.Acquire(ctx, filepath.Join(dir, lockName), claimPatience)
	if errors.Is(err, filelock.ErrHeld) {
		return nil, fmt.Errorf("another indenture dev is using %s; stop it, or give this one its own --data", dir)
	}
	if err != nil {
		return nil, fmt.Errorf("data folder: %w", err)
	}
	return &Claim{Dir: dir, lock: lock}, lock.Truncate(0)
}

// Announce lets client commands find this dev at url.
func (c *Claim) Announce(url string) error {
	if _, err := c.lock.WriteAt([]byte(url+"\n"), 0); err != nil {
		return err
	}
	// Without a home to write to, dev is found only from the folder that it was started in.
	index, err := indexDir()
	if err != nil || os.MkdirAll(index, 0o700) != nil {
		return nil
	}
	links, _ := filepath.Glob(filepath.Join(index, "*"))
	for _, link := range links {
		if _, err := os.Stat(link); err != nil {
			_ = os.Remove(link) // its dev was killed and its folder deleted
		}
	}
	sum := sha256.Sum256([]byte(c.Dir))
	c.link = filepath.Join(index, hex.EncodeToString(sum[:8]))
	_ = os.Symlink(c.Dir, c.link) // it is still there after kill -9
	return nil
}

// Release gives up the folder.
func (c *Claim) Release() error {
	_ = os.Remove(c.link)
	return c.lock.Close()
}

// Nearest returns the dev whose default data folder is in folder or the closest folder above it.
func Nearest(folder string) (Dev, bool) {
	for {
		if dev, ok := At(filepath.Join(folder, DefaultName)); ok {
			return dev, true
		}
		if folder == filepath.Dir(folder) {
			return Dev{}, false
		}
		folder = filepath.Dir(folder)
	}
}

// Running returns this user's devs.
func Running() []Dev {
	index, err := indexDir()
	if err != nil {
		return nil
	}
	var devs []Dev
	links, _ := os.ReadDir(index)
	for _, link := range links {
		dir, _ := filepath.EvalSymlinks(filepath.Join(index, link.Name()))
		if dev, ok := At(dir); dir != "" && ok && !slices.Contains(devs, dev) {
			devs = append(devs, dev)
		}
	}
	return devs
}

// At returns the dev that this user runs on a data folder.
func At(dir string) (Dev, bool) {
	path := filepath.Join(dir, lockName)
	info, err := os.Stat(path)
	if err != nil || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() || !filelock.Held(path) {
		return Dev{}, false
	}
	url, err := keyfile.ReadToken(path)
	return Dev{Dir: dir, URL: url}, err == nil && url != ""
}

func indexDir() (string, error) {
	cache, err := os.UserCacheDir()
	return filepath.Join(cache, "indenture", "dev"), err
}
