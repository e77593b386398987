package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/proof"
)

const maxCheckpointBytes = 1 << 20

// CheckpointCmd makes its user a witness of the ledger.
type CheckpointCmd struct {
	File         string `arg:"" optional:"" help:"Save it here. If the file exists, first prove that the ledger has only grown since."`
	Irreversible bool   `help:"Take the newest that the validators have cosigned."`
	Connection   `embed:""`
}

// Run implements the command.
func (c *CheckpointCmd) Run(ctx context.Context) error {
	return c.withSession(func(s *Session) error {
		keys, err := s.executorKeys(ctx)
		if err != nil {
			return err
		}
		saved, err := c.saved(keys)
		if err != nil {
			return err
		}
		var consistent proof.Consistency
		path := fmt.Sprintf("/v1/consistency?from=%d&irreversible=%t", max(saved.Size, 1), c.Irreversible)
		if err := s.Ledger.Do(ctx, http.MethodGet, path, nil, &consistent); hasCode(err, "log_too_short") {
			return faultf("the ledger has not come to block %d, which %s is of; keep that file: %v", saved.BlockNum,
				c.File, err)
		} else if err != nil {
			return err
		}
		newest, err := keys.Open(consistent.Checkpoint)
		if err != nil {
			return err
		}
		if saved.Size > 0 {
			if err := consistent.Verify(saved, newest.Checkpoint); err != nil {
				return faultf("the executor has signed two histories; keep %s as evidence: %v", c.File, err)
			}
		}
		return c.save(consistent.Checkpoint, saved, newest.Checkpoint)
	})
}

// saved returns the zero checkpoint where there is none yet.
func (c *CheckpointCmd) saved(keys proof.Keys) (ledger.Checkpoint, error) {
	if c.File == "" || c.File == standardStream {
		return ledger.Checkpoint{}, nil
	}
	text, err := readBounded(c.File, maxCheckpointBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return ledger.Checkpoint{}, nil
	}
	if err != nil {
		return ledger.Checkpoint{}, err
	}
	signed, err := keys.Open(string(text))
	if err != nil {
		return ledger.Checkpoint{}, fmt.Errorf("%s: %w", c.File, err)
	}
	return signed.Checkpoint, nil
}

func (c *CheckpointCmd) save(text string, saved, newest ledger.Checkpoint) error {
	file := cmp.Or(c.File, standardStream)
	if file != standardStream {
		if err := saveText(file, text); err != nil {
			return err
		}
	}
	return c.Print(map[string]any{"checkpoint": text, "block_num": newest.BlockNum, "size": newest.Size},
		func(w io.Writer) {
			switch {
			case file == standardStream:
				fmt.Fprint(w, text)
			case saved.Size > 0:
				fmt.Fprintf(w, "Block %d goes on from block %d. Saved its checkpoint.\n", newest.BlockNum,
					saved.BlockNum)
			default:
				fmt.Fprintf(w, "Saved the checkpoint of block %d.\n", newest.BlockNum)
			}
		})
}
