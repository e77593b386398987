package cli

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
)

// ValidatorsCmd groups the commands about the validator set.
type ValidatorsCmd struct {
	List    ValidatorsListCmd    `cmd:"" default:"withargs" help:"List the validators, with the quorum."`
	Add     ValidatorsAddCmd     `cmd:"" help:"Make an account a validator, and create it if need be."`
	Remove  ValidatorsRemoveCmd  `cmd:"" help:"Take a validator out of the set."`
	Recover ValidatorsRecoverCmd `cmd:"" help:"Replace a lost set, using the recovery key."`
}

// ValidatorsListCmd lists the validators.
type ValidatorsListCmd struct {
	Connection `embed:""`
}

// Run implements the command.
func (c *ValidatorsListCmd) Run(ctx context.Context) error {
	return c.withSession(func(s *Session) error {
		info, err := s.Ledger.Info(ctx)
		if err != nil {
			return err
		}
		size := len(info.Validators)
		quorum, finality := ledger.Quorum(size), ledger.Finality(size)
		noteWarnings(system.SetWarnings(size))
		return c.Print(map[string]any{
			"validators": info.Validators, "quorum": quorum, "finality": finality, "can_lose": size - finality,
		}, func(w io.Writer) {
			for _, validator := range info.Validators {
				printRow(w, validator.Name, base64.StdEncoding.EncodeToString(validator.PublicKey))
			}
			fmt.Fprintf(w, "%d validators: %d must agree on a guarded call, and %d must cosign a block\n", size, quorum,
				finality)
		})
	})
}

// ValidatorsAddCmd adds a validator.
type ValidatorsAddCmd struct {
	Name       string `arg:"" help:"The validator's account."`
	PublicKey  string `arg:"" optional:"" help:"The public key that it votes with, or a file that holds it. Default: the account's first."`
	Connection `embed:""`
}

// Run implements the command.
func (c *ValidatorsAddCmd) Run(ctx context.Context) error {
	return c.withSession(func(s *Session) error {
		actions, err := c.actions(ctx, s)
		if err != nil {
			return err
		}
		return accountChange{Name: c.Name}.sendWith(ctx, s, c.Output, true, actions...)
	})
}

func (c *ValidatorsAddCmd) actions(ctx context.Context, s *Session) ([]ledger.Action, error) {
	grant := system.Accounts("grant_role", system.Role{Account: c.Name, Role: ledger.RoleValidator})
	if c.PublicKey == "" {
		return []ledger.Action{grant}, nil
	}
	public, err := readPublicKey(c.PublicKey)
	if err != nil {
		return nil, err
	}
	var account ledger.Account
	exists, err := s.Ledger.State(ctx, ledger.AccountKey(c.Name), &account)
	key := ledger.PublicKeyCredential(public)
	switch first := slices.IndexFunc(account.Keys, func(held ledger.Credential) bool {
		return ledger.AlgorithmOf(held.PublicKey) == ledger.EdDSA
	}); {
	case err != nil:
		return nil, err
	case !exists:
		create := system.CreateAccount{
			Name: c.Name, Keys: []ledger.Credential{key}, Roles: []ledger.Grant{{Role: ledger.RoleValidator}},
		}
		return []ledger.Action{system.Accounts("create", create)}, nil
	case first < 0:
		return []ledger.Action{system.Accounts("add_key", system.AddKey{Account: c.Name, Key: key}), grant}, nil
	case !bytes.Equal(account.Keys[first].PublicKey, public):
		return nil, fmt.Errorf("%s would vote with its first public key, %s, which is another; `indenture account "+
			"rotate-key` replaces it", c.Name, account.Keys[first].ID)
	}
	return []ledger.Action{grant}, nil
}

// ValidatorsRemoveCmd removes a validator.
type ValidatorsRemoveCmd struct {
	Name       string `arg:"" help:"The validator's account, which stays."`
	Connection `embed:""`
}

// Run implements the command.
func (c *ValidatorsRemoveCmd) Run(ctx context.Context) error {
	return accountChange{Name: c.Name}.send(ctx, &c.Connection, true,
		system.Accounts("revoke_role", system.Role{Account: c.Name, Role: ledger.RoleValidator}))
}
