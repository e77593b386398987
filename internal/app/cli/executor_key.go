package cli

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/executorkeys"
)

// ExecutorKeyCmd groups the commands about the key that signs the blocks.
type ExecutorKeyCmd struct {
	List    ExecutorKeyListCmd    `cmd:"" default:"withargs" help:"List the keys that have signed blocks."`
	Prepare ExecutorKeyPrepareCmd `cmd:"" help:"Make the next key in the executor's folder, and print its handover."`
	Replace ExecutorKeyReplaceCmd `cmd:"" help:"As an admin, have the next key sign from now on."`
}

// ExecutorKeyListCmd lists the keys.
type ExecutorKeyListCmd struct {
	Connection `embed:""`
}

// Run implements the command.
func (c *ExecutorKeyListCmd) Run(ctx context.Context) error {
	return c.withSession(func(s *Session) error {
		keys, err := s.executorKeys(ctx)
		if err != nil {
			return err
		}
		return c.Print(map[string]any{"executor_keys": keys.Succession}, func(w io.Writer) {
			for i, key := range keys.Succession {
				printRow(w, executorkeys.Path("", i+1), base64.StdEncoding.EncodeToString(key.PublicKey),
					fmt.Sprint("from block ", max(1, key.FromBlock)))
			}
		})
	})
}

// ExecutorFolder holds the flag of a command that works in the executor's folder.
type ExecutorFolder struct {
	KeysDir string `env:"INDENTURE_KEYS_DIR" placeholder:"DIR" help:"The executor's keys. Default: those of a local dev."`
}

// prepare returns the handover to the next key, and that key's file.
func (f ExecutorFolder) prepare(ctx context.Context, c *Connection, s *Session) (ledger.ExecutorKey, string, error) {
	dev, err := c.locate()
	if err != nil {
		return ledger.ExecutorKey{}, "", err
	}
	dir := cmp.Or(f.KeysDir, dev.Dir)
	if dir == "" {
		return ledger.ExecutorKey{}, "", errors.New("the next key is made in the executor's folder: give --keys-dir, " +
			"or run `indenture executor-key prepare` there")
	}
	keys, err := s.executorKeys(ctx)
	if err == nil {
		err = keys.Succession.Check(keys.Ledger)
	}
	if err != nil {
		return ledger.ExecutorKey{}, "", err
	}
	next, err := executorkeys.Prepare(dir, keys.Succession)
	return next, executorkeys.Path(dir, len(keys.Succession)+1), err
}

// ExecutorKeyPrepareCmd makes the next key.
type ExecutorKeyPrepareCmd struct {
	ExecutorFolder `embed:""`
	Connection     `embed:""`
}

// Run implements the command.
func (c *ExecutorKeyPrepareCmd) Run(ctx context.Context) error {
	return c.withSession(func(s *Session) error {
		next, file, err := c.prepare(ctx, &c.Connection, s)
		if err != nil {
			return err
		}
		handover := base64.StdEncoding.EncodeToString(slices.Concat([]byte(next.PublicKey), next.Handover))
		return c.Print(map[string]any{"file": file, "public_key": next.PublicKey, "handover": handover},
			func(w io.Writer) {
				fmt.Fprintf(w, "Copy %s to each standby, and back it up. An admin then runs:\n", file)
				fmt.Fprintf(w, "indenture executor-key replace %s\n", handover)
			})
	})
}

// ExecutorKeyReplaceCmd sends the handover.
type ExecutorKeyReplaceCmd struct {
	Handover       string `arg:"" optional:"" help:"What prepare printed. Default: prepare it here."`
	ExecutorFolder `embed:""`
	Connection     `embed:""`
}

// Run implements the command.
func (c *ExecutorKeyReplaceCmd) Run(ctx context.Context) error {
	return c.withSession(func(s *Session) error {
		next, err := c.next(ctx, s)
		if err != nil {
			return err
		}
		err = accountChange{}.sendWith(ctx, s, c.Output, true, system.Accounts("replace_executor_key",
			system.ReplaceExecutorKey{PublicKey: next.PublicKey, Handover: next.Handover}))
		if err == nil {
			note("earlier backups lack the new key, so make one now")
		}
		return err
	})
}

func (c *ExecutorKeyReplaceCmd) next(ctx context.Context, s *Session) (ledger.ExecutorKey, error) {
	if c.Handover == "" {
		next, _, err := c.prepare(ctx, &c.Connection, s)
		return next, err
	}
	both, err := base64.StdEncoding.DecodeString(strings.TrimSpace(c.Handover))
	if err != nil || len(both) != ed25519.PublicKeySize+ed25519.SignatureSize {
		return ledger.ExecutorKey{}, errors.New("that is not the handover that `indenture executor-key prepare` prints")
	}
	return ledger.ExecutorKey{PublicKey: both[:ed25519.PublicKeySize], Handover: both[ed25519.PublicKeySize:]}, nil
}
