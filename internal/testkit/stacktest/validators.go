package stacktest

import (
	"crypto/ed25519"
	"path/filepath"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/app/devdir"
	"github.com/indenture/indenture/internal/app/provision"
	"github.com/indenture/indenture/internal/platform/keyfile"
	"github.com/indenture/indenture/internal/testkit/pgtest"
)

// AddValidators gives these accounts the role, starts their processes, waits until they have caught
// up, and gives the bundled contracts the policy majority. It works on a stack of either kind.
func (s *Stack) AddValidators(names ...string) []*Process {
	s.t.Helper()
	s.EnrolValidators(names...)
	var added []*Process
	for _, name := range names {
		added = append(added, s.ServeValidator(name))
	}
	for _, process := range added {
		process.AwaitReady()
	}
	s.MustRun("bundled", "deploy", "--bundled", s.runtime)
	s.Validators = append(s.Validators, added...)
	return added
}

// EnrolValidators creates accounts with the role in one transaction, and starts nothing.
func (s *Stack) EnrolValidators(names ...string) {
	s.t.Helper()
	var folders []provision.Validator
	for _, name := range names {
		folders = append(folders, s.validator(name))
	}
	if err := provision.Enrol(s.t.Context(), s.AdminSigner(), folders); err != nil {
		s.t.Fatal(err)
	}
}

// ServeValidator starts an enrolled validator on a new database, and does not wait for it. Flags such
// as --executor-url and --database-url override its own.
func (s *Stack) ServeValidator(name string, args ...string) *Process {
	s.t.Helper()
	own := []string{
		"--account", name, "--key-file", s.ValidatorKeyFile(name), "--database-url", pgtest.URL(s.t),
		"--executor-url", s.URL, "--ledger-id", s.Admin.Get("/v1/ledger").Want(200).Field("id"),
	}
	process := s.Serve("validator", append(own, args...)...)
	process.Name = name
	return process
}

// ValidatorKeyFile locates the key that a validator votes with.
func (s *Stack) ValidatorKeyFile(name string) string { return s.validator(name).KeyFile() }

func (s *Stack) validator(name string) provision.Validator {
	return provision.Validator(filepath.Join(s.Dir, "validators", name))
}

// AdminSigner sends transactions that admin has signed.
func (s *Stack) AdminSigner() client.Signer {
	s.t.Helper()
	key, err := keyfile.ReadKey[ed25519.PrivateKey](devdir.Dev{Dir: s.Dir}.AdminSigningKeyPath())
	if err != nil {
		s.t.Fatal(err)
	}
	return client.Signer{Client: s.Admin.Ledger(), Account: s.Admin.Name, Key: key}
}
