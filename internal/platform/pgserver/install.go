package pgserver

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
)

// MinVersion is the oldest major version of Postgres that the product supports.
const MinVersion = 14

// BinVariable names the folder of Postgres's programs, where they are in no usual place.
const BinVariable = "INDENTURE_POSTGRES_BIN"

// ErrNotInstalled means that no usable Postgres was found.
var ErrNotInstalled = errors.New("no Postgres server is installed")

const installAdvice = "install it with `sudo apt-get install postgresql`, `sudo dnf install postgresql-server` or " +
	"`brew install postgresql@17`, or set " + BinVariable + " to the folder that holds initdb"

// Packagers keep the server's programs off the PATH.
var usualPlaces = []string{
	"/usr/lib/postgresql/*/bin",
	"/usr/pgsql-*/bin",
	"/opt/homebrew/opt/postgresql*/bin",
	"/usr/local/opt/postgresql*/bin",
	"/Applications/Postgres.app/Contents/Versions/*/bin",
	"/usr/local/pgsql/bin",
}

var majorVersion = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)

// Installation is one set of Postgres programs.
type Installation struct {
	Bin     string
	Version int // major
}

// Program returns the path of one of the programs, such as pgbench.
func (i Installation) Program(name string) string { return filepath.Join(i.Bin, name) }

// Find returns the newest installation.
func Find() (Installation, error) {
	found := installations()
	if len(found) == 0 {
		return Installation{}, fmt.Errorf("%w (version %d or later); %s", ErrNotInstalled, MinVersion, installAdvice)
	}
	return slices.MaxFunc(found, func(a, b Installation) int { return cmp.Compare(a.Version, b.Version) }), nil
}

// findVersion returns an installation that can open data written by a major version.
func findVersion(version int) (Installation, error) {
	for _, installation := range installations() {
		if installation.Version == version {
			return installation, nil
		}
	}
	return Installation{}, fmt.Errorf(
		"%w in version %d, which wrote this data; install that version, or set %s to its programs",
		ErrNotInstalled, version, BinVariable)
}

func installations() []Installation {
	var found []Installation
	for _, bin := range candidates() {
		// a client-only package has no server
		output, _ := exec.Command(filepath.Join(bin, "postgres"), "--version").Output()
		if match := majorVersion.FindSubmatch(output); match != nil {
			if version, _ := strconv.Atoi(string(match[1])); version >= MinVersion {
				found = append(found, Installation{bin, version})
			}
		}
	}
	return found
}

func candidates() []string {
	if bin := os.Getenv(BinVariable); bin != "" {
		absolute, _ := filepath.Abs(bin)
		return []string{absolute}
	}
	var bins []string
	if initdb, err := exec.LookPath("initdb"); err == nil {
		// Its real folder also has the programs to which nobody made a link.
		initdb, err = filepath.EvalSymlinks(initdb)
		if err == nil {
			bins = append(bins, filepath.Dir(initdb))
		}
	}
	for _, pattern := range usualPlaces {
		matches, _ := filepath.Glob(pattern)
		bins = append(bins, matches...)
	}
	return bins
}
