package cli

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/indenture/indenture/internal/platform/keyfile"
	"github.com/indenture/indenture/services/copier"
	"github.com/indenture/indenture/services/executor"
)

// MakeKeysCmd makes a new ledger's secrets before its first start.
type MakeKeysCmd struct {
	Folder string `arg:"" help:"A new folder. It gets the folders executor, owner, copier and services."`
}

// Help implements kong.HelpProvider.
func (*MakeKeysCmd) Help() string {
	return "It is for services that get their keys read-only, as from Kubernetes' Secrets. " +
		"The executor's first start then needs --new-ledger."
}

// Run implements the command.
func (c *MakeKeysCmd) Run() error {
	// Filling the gaps in another ledger's folder would make keys that the ledger does not know.
	if entries, _ := os.ReadDir(c.Folder); len(entries) > 0 {
		return fmt.Errorf("%s is not empty, and a key is never overwritten; name a new folder", c.Folder)
	}
	in := func(name string) string { return filepath.Join(c.Folder, name) }
	id, err := executor.MakeKeys(in("executor"), in("owner"))
	_, tokenErr := keyfile.EnsureToken(in("services/service.token"), rand.Text()+rand.Text())
	if err := errors.Join(err, tokenErr, copier.MakeKeys(in("copier"))); err != nil {
		return err
	}
	fmt.Printf("Made the keys of ledger %s in %s. Keep a copy: the ledger cannot go on without them.\n", id, c.Folder)
	return nil
}
