package admit

import (
	"context"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/engine"
	"github.com/indenture/indenture/services/executor/internal/interpret"
)

// ProvenSender returns the sender of a signed transaction, if only that sender can have supplied it:
// its signature is good, and it is not one that anybody could have copied from the ledger.
func (ad *Admitter) ProvenSender(ctx context.Context, body string) (sender string, proven bool) {
	tx, err := ad.parse(body)
	if err != nil {
		return "", false
	}
	job := &engine.Job{Request: interpret.Request{Transaction: tx, Auth: ledger.AuthSignature}}
	admissions := []Admission{{ID: tx.ID, Job: job}}
	now := ad.Engine.Now()
	err = ad.signatures.check(ctx, ad.Chain, admissions, now)
	if err != nil || admissions[0].Err != nil || job.Expired(now) {
		return "", false
	}
	release, err := ad.deduplicate(ctx, admissions, Idempotency{})
	release()
	return tx.Sender, err == nil && admissions[0].Err == nil
}
