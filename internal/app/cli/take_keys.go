package cli

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/indenture/indenture/internal/platform/ownerkeys"
)

// TakeKeysCmd moves the keys that overrule validators out of the executor's folder.
type TakeKeysCmd struct {
	Folder  string `arg:"" help:"Where to put recovery.pem and admin.pem."`
	KeysDir string `required:"" env:"INDENTURE_KEYS_DIR" placeholder:"DIR" help:"The executor's keys."`
}

// Help implements kong.HelpProvider.
func (*TakeKeysCmd) Help() string {
	return "Whoever has either key can replace the validators, so an executor that has validators must hold neither. " +
		"Before the executor's first start, this makes them in the folder, and the executor never sees them."
}

// Run implements the command.
func (c *TakeKeysCmd) Run() error {
	held := ownerkeys.Held(c.KeysDir)
	taken, err := ownerkeys.Take(c.KeysDir, c.Folder)
	for _, name := range taken {
		path := filepath.Join(c.Folder, name)
		if slices.Contains(held, name) {
			fmt.Printf("Moved %s to %s. Keep it safe, and away from the executor.\n", name, path)
		} else {
			fmt.Printf("%s holds no ledger's keys yet, so %s is for a new ledger. Keep it safe.\n", c.KeysDir, path)
		}
	}
	if err == nil && len(taken) == 0 {
		fmt.Printf("%s holds neither key.\n", c.KeysDir)
	}
	return err
}
