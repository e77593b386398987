package cli

import (
	"fmt"
	"io"
	"runtime"
	"runtime/debug"

	"github.com/indenture/indenture/internal/ledger"
)

// release is the version that Main was given.
var release string

// VersionCmd prints the program's version.
type VersionCmd struct {
	Output `embed:""`
}

// Run implements the command.
func (c *VersionCmd) Run() error {
	platform := runtime.GOOS + "/" + runtime.GOARCH
	return c.Print(map[string]any{
		"version": programVersion(), "go": runtime.Version(), "platform": platform,
		"protocol_version": ledger.ProtocolVersion, "format_version": ledger.FormatVersion,
	}, func(w io.Writer) {
		fmt.Fprintf(w, "indenture %s (%s, %s, contract protocol %d)\n", programVersion(), runtime.Version(), platform,
			ledger.ProtocolVersion)
	})
}

func programVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && release == "" {
		return info.Main.Version
	}
	return release
}
