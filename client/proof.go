package client

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/proof"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

type (
	// Trust is what a proof is verified with: the ledger's id, and any validators that must have cosigned.
	Trust = proof.Keys
	// Validator is a name with its public key.
	Validator = ledger.Validator
)

// ProofOptions may all be left out.
type ProofOptions struct {
	// Reveal names the sealed parts to show, such as "args" or "event:paid".
	Reveal []string
	// Irreversible waits for a checkpoint that the validators have cosigned.
	Irreversible bool
}

// Proof returns a transaction's proof as a JSON document, to be kept or handed on.
func (s *Session) Proof(ctx context.Context, id string, options ProofOptions) ([]byte, error) {
	query := url.Values{}
	if len(options.Reveal) > 0 {
		query.Set("reveal", strings.Join(options.Reveal, ","))
	}
	if options.Irreversible {
		query.Set("irreversible", "true")
	}
	var document jsonx.Raw
	err := s.read(ctx, http.MethodGet, pathOf("transactions", id, "proof")+"?"+query.Encode(), nil, &document)
	return document, err
}

// VerifyProof returns the receipt that a document proves, with the parts that it reveals.
func VerifyProof(document []byte, trust Trust) (*ledger.Receipt, error) {
	var inclusion proof.Inclusion
	if err := jsonx.Unmarshal(document, &inclusion); err != nil {
		return nil, err
	}
	receipt, _, err := inclusion.Verify(trust)
	return receipt, err
}
