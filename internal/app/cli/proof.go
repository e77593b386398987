package cli

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/proof"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// maxProofBytes is above the largest receipt in base64.
const maxProofBytes = 32 << 20

// ProofCmd groups the commands about inclusion proofs.
type ProofCmd struct {
	Save   ProofSaveCmd   `cmd:"" default:"withargs" help:"Save the proof of a transaction's receipt, events and writes."`
	Verify ProofVerifyCmd `cmd:"" help:"Verify a saved proof offline, given only public keys."`
}

// ProofSaveCmd fetches a proof.
type ProofSaveCmd struct {
	ID         string        `arg:"" help:"The transaction."`
	File       string        `arg:"" optional:"" help:"Where to save it, or - for standard output. Default: ID.proof.json."`
	Wait       time.Duration `default:"60s" help:"How long to wait for the validators to cosign its block."`
	Reversible bool          `help:"Do not wait for the validators: the executor's signature is enough."`
	Reveal     []string      `sep:"none" placeholder:"PART" help:"A sealed part to disclose: all, args, events, results, writes, error, transaction, event:NAME or key:CONTRACT/KEY. May be repeated."`
	Connection `embed:""`
}

// Run implements the command.
func (c *ProofSaveCmd) Run(ctx context.Context) error {
	id, err := ledger.ParseHash(strings.TrimSpace(c.ID))
	if err != nil {
		return fmt.Errorf("the transaction's id: %w", err)
	}
	return c.withSession(func(s *Session) error {
		var included proof.Inclusion
		path := fmt.Sprintf("%s?irreversible=%t&wait=%s", route("transactions", id.String(), "proof"), !c.Reversible,
			url.QueryEscape(c.Wait.String()))
		for _, part := range c.Reveal {
			path += "&reveal=" + url.QueryEscape(part)
		}
		if err := s.Ledger.Do(ctx, http.MethodGet, path, nil, &included); err != nil {
			return err
		}
		keys, err := s.executorKeys(ctx)
		if err != nil {
			return err
		}
		receipt, signed, err := included.Verify(keys)
		if err == nil && receipt.ID != id {
			err = fmt.Errorf("it is of transaction %s", receipt.ID)
		}
		if err != nil {
			return faultf("the ledger sent a wrong proof: %v", err)
		}
		file := cmp.Or(c.File, id.String()+".proof.json")
		if err := saveText(file, string(jsonx.MustMarshal(included))+"\n"); err != nil || file == standardStream {
			return err
		}
		return c.Print(map[string]any{"file": file, "id": id, "checkpoint_block": signed.BlockNum}, func(w io.Writer) {
			printRow(w, fmt.Sprintf("Saved %s, a proof against the checkpoint of block %d.", file, signed.BlockNum))
			if receipt.IsSealed() && len(included.Parts) == 0 {
				printRow(w, "It reveals none of the transaction's sealed parts; --reveal chooses some.")
			}
		})
	})
}

// executorKeys returns the keys that the ledger's id stands for, which is the user's if they gave one.
func (s *Session) executorKeys(ctx context.Context) (proof.Keys, error) {
	info, err := s.Ledger.Info(ctx)
	if err != nil {
		return proof.Keys{}, err
	}
	if wanted := cmp.Or(s.ledgerID, info.ID); info.ID != wanted {
		return proof.Keys{}, fmt.Errorf("%s has the key of ledger %s, not of %s", s.URL, info.ID, wanted)
	}
	keys := info.Keys()
	keys.Validators = nil
	return keys, nil
}

// ProofVerifyCmd checks a proof.
type ProofVerifyCmd struct {
	File        string   `arg:"" help:"The proof, or - for standard input."`
	Keys        string   `xor:"executor" placeholder:"FILE" help:"What GET /v1/ledger answered, for the executor's and the validators' keys."`
	ExecutorKey string   `xor:"executor" placeholder:"KEY|FILE" help:"The executor's first public key."`
	LedgerID    string   `name:"ledger-id" xor:"executor" placeholder:"ID" help:"The ledger's id, which vouches for the keys in the proof."`
	Validator   []string `placeholder:"NAME=KEY" help:"A validator. More than two thirds of those given must have cosigned."`
	Output      `embed:""`
}

// Run implements the command.
func (c *ProofVerifyCmd) Run() error {
	keys, err := c.keys()
	if err != nil {
		return err
	}
	var included proof.Inclusion
	if err := readJSONFile(c.File, &included); err != nil {
		return err
	}
	if included.Checkpoint == "" {
		return fmt.Errorf("%s is not a proof: it holds no checkpoint", c.File)
	}
	receipt, signed, err := included.Verify(keys)
	if err != nil {
		return faultf("the proof does not hold: %v", err)
	}
	// All that the file reveals is shown. The receipt in a leaf's form would leave it out.
	shown := ledger.Worded(included.Leaf)
	if len(included.Parts) > 0 {
		shown = receipt.AppendOpen(nil)
	}
	verified := map[string]any{"ledger": signed.Ledger, "checkpoint_block": signed.BlockNum,
		"cosigners": signed.Cosigners, "receipt": jsonx.Raw(shown)}
	return c.Print(verified, func(w io.Writer) {
		fmt.Fprintf(w, "The proof holds: ledger %s had this receipt by block %d.\n", signed.Ledger, signed.BlockNum)
		printRow(w, "signed by", append([]string{"the executor"}, signed.Cosigners...))
		printRow(w, "id", receipt.ID)
		printRow(w, "status", receipt.Status)
		printRow(w, "time", receipt.Time.Format(time.RFC3339))
		printRow(w, "sender", receipt.Sender+" ("+string(receipt.Auth)+")")
		printEffects(w, ledger.Result{Receipt: *receipt})
		printRevealed(w, receipt)
	})
}

func printRevealed(w io.Writer, receipt *ledger.Receipt) {
	for _, part := range receipt.Parts {
		if part.IsOpen() {
			printRow(w, "revealed", part.Kind, strings.TrimSuffix(part.Contract+"/"+part.Name, "/"), string(part.Value))
		}
	}
	if receipt.IsSealed() {
		printRow(w, "sealed", "the proof says nothing of the parts that it does not reveal")
	}
}

func (c *ProofVerifyCmd) keys() (keys proof.Keys, err error) {
	switch {
	case c.Keys != "":
		var info client.Info
		err = readJSONFile(c.Keys, &info)
		if err == nil && len(info.ExecutorKey) != ed25519.PublicKeySize {
			err = fmt.Errorf("%s holds no executor_key; save what GET /v1/ledger answers", c.Keys)
		}
		keys = info.Keys()
	case c.ExecutorKey != "":
		keys.Executor, err = readPublicKey(c.ExecutorKey)
	case c.LedgerID != "":
		keys.Ledger = strings.ToLower(strings.TrimSpace(c.LedgerID))
	default:
		err = errors.New("a proof is worth what its keys are: give --ledger-id, --executor-key or --keys")
	}
	if err != nil {
		return keys, err
	}
	for _, pair := range c.Validator {
		name, keyOrFile, _ := strings.Cut(pair, "=")
		key, err := readPublicKey(keyOrFile)
		if err != nil {
			return keys, fmt.Errorf("--validator takes NAME=KEY: %w", err)
		}
		if slices.ContainsFunc(keys.Validators, func(other ledger.Validator) bool { return other.Name == name }) {
			return keys, fmt.Errorf("validator %s is given twice", name)
		}
		keys.Validators = append(keys.Validators, ledger.Validator{Name: name, PublicKey: key})
	}
	return keys, nil
}

func readJSONFile(path string, out any) error {
	text, err := readBounded(path, maxProofBytes)
	if err != nil {
		return err
	}
	if err := jsonx.UnmarshalFile(text, out, jsonx.Unmarshal); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
