package image

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/indenture/indenture/internal/container/docker"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/abi"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// With listVariable set, an SDK prints a line that has listMark and its handlers, and exits.
const (
	listVariable = "INDENTURE_LIST_HANDLERS"
	listMark     = "indenture handlers: "
)

const listTimeout = time.Minute

type handlers struct {
	Actions       []string `json:"actions"`
	Notifications []string `json:"notifications"`
}

// knowsListing reports whether any of the files is, or holds, an SDK that lists its handlers. Any other program is not
// started, since it might wait for an executor.
func knowsListing(paths ...string) bool {
	return slices.ContainsFunc(paths, func(path string) bool {
		content, _ := os.ReadFile(path) // what cannot be read is no SDK
		return bytes.Contains(content, []byte(listVariable))
	})
}

// sdkFiles finds where an SDK's Main may be in a project: in the folder that `indenture init` writes, at most three
// levels down.
func sdkFiles(dir string) []string {
	var paths []string
	for _, above := range []string{"", "*/", "*/*/"} {
		found, _ := fs.Glob(os.DirFS(dir), above+"indenture/serve.*") // the pattern is well formed
		for _, path := range found {
			paths = append(paths, filepath.Join(dir, path))
		}
	}
	return paths
}

// checkHandlers refuses an image whose ABI lists what its code cannot handle.
func checkHandlers(ctx context.Context, engine *docker.Client, source Source, built Image) error {
	output, err := askForHandlers(ctx, engine, source.Contract, built)
	if err != nil {
		return fmt.Errorf("asking %s for its handlers: %w", source.Contract, err)
	}
	_, after, _ := bytes.Cut(output, []byte(listMark))
	line, _, _ := bytes.Cut(after, []byte("\n"))
	var handled handlers
	if listed := jsonx.Unmarshal(line, &handled) == nil; !listed {
		// A project may keep the SDK's folder and speak the protocol itself.
		if source.Output != nil {
			fmt.Fprintf(source.Output, "%s did not list its handlers, so they are not checked. It printed:\n%s\n",
				source.Contract, output[max(0, len(output)-2_000):])
		}
		return nil
	}
	declared, err := abi.Load(built.ABI)
	if err != nil {
		return err
	}
	return handled.cover(declared)
}

func (h handlers) cover(declared *abi.ABI) error {
	var found []error
	for _, name := range declared.ActionNames() {
		if !slices.Contains(h.Actions, name) {
			found = append(found, fmt.Errorf("%s lists the action %s, which has no handler", ABIFile, name))
		}
	}
	for _, shown := range declared.Notifications {
		if name := shown.Contract + "/" + shown.Action; !slices.Contains(h.Notifications, name) {
			found = append(found, fmt.Errorf("%s lists the notification %s, which has no handler", ABIFile, name))
		}
	}
	// A call to any other unlisted handler is refused, but a constructor would be skipped without a word.
	if name := ledger.ConstructorAction; slices.Contains(h.Actions, name) && declared.Action(name) == nil {
		found = append(found, fmt.Errorf("%s does not list the action %s, so its handler would never run", ABIFile,
			name))
	}
	return errors.Join(found...)
}

// askForHandlers runs the image, and returns what it has printed.
func askForHandlers(ctx context.Context, engine *docker.Client, contract string, built Image) ([]byte, error) {
	held, err := engine.Inspect(ctx, built.Reference)
	if err != nil {
		return nil, err
	}
	stdout, stderr, err := ask(ctx, engine, listTimeout, docker.Sandbox{
		Image: held, Env: []string{listVariable + "=1", "INDENTURE_CONTRACT=" + contract},
	})
	return append(stdout, stderr...), err
}
