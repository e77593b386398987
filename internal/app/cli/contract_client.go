package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/indenture/indenture/internal/app/clientgen"
	"github.com/indenture/indenture/internal/ledger/abi"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// ContractClientCmd writes a typed client.
type ContractClientCmd struct {
	Name       string `arg:"" help:"The contract."`
	Lang       string `required:"" help:"go, typescript or python."`
	Out        string `type:"path" placeholder:"DIR" help:"Write it into this folder, with the library that it needs. Default: print it."`
	Connection `embed:""`
}

// Run implements the command.
func (c *ContractClientCmd) Run(ctx context.Context) error {
	language, err := clientgen.FindLanguage(c.Lang)
	if err != nil {
		return err
	}
	return c.withSession(func(s *Session) error {
		var shown struct {
			Name string    `json:"name"`
			ABI  jsonx.Raw `json:"abi"`
		}
		if err := s.Ledger.Do(ctx, http.MethodGet, route("contracts", c.Name), nil, &shown); err != nil {
			return err
		}
		parsed, err := abi.Load(shown.ABI)
		if err != nil {
			return err
		}
		if c.Out == "" {
			module, err := language.Module(shown.Name, parsed)
			if err != nil {
				return err
			}
			return c.Print(module, func(io.Writer) { fmt.Print(module) }) // a table would take its tabs
		}
		files, err := language.Files(shown.Name, parsed)
		if err != nil {
			return err
		}
		return c.write(files)
	})
}

// write replaces the library and an earlier client, but no file of the user's.
func (c *ContractClientCmd) write(files map[string][]byte) error {
	var client string
	for name := range files {
		if !strings.Contains(name, "/") {
			client = filepath.Join(c.Out, name)
		}
	}
	old, err := os.ReadFile(client)
	if err == nil && !strings.Contains(string(old), clientgen.Notice) {
		return fmt.Errorf("%s exists and was not generated; name another folder", client)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for name, content := range files {
		path := filepath.Join(c.Out, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, content, 0o644)); err != nil {
			return err
		}
	}
	return c.Print(slices.Sorted(maps.Keys(files)), func(w io.Writer) { printRow(w, "wrote", client) })
}
