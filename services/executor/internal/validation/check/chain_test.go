package check_test

import (
	"testing"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/testkit/pgtest"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/chain/pgstore"
	"github.com/indenture/indenture/services/executor/internal/interpret"
	"github.com/indenture/indenture/services/executor/internal/validation/check"
	"github.com/indenture/indenture/services/executor/internal/validation/check/checktest"
)

func TestBlocksCommitAcrossRestartsAndReplaysDoNot(t *testing.T) {
	ctx, source := t.Context(), checktest.Busy(t)
	slow, first := source.Signed("alice", checktest.Set("open", "a", "3")), source.Signed("alice",
		checktest.Set("open", "z", "1"))
	source.Commit(first)
	source.Commit(slow)
	db, err := pgstore.Open(ctx, pgtest.URL(t))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if _, err := db.HoldLease(ctx, "", time.Hour); err != nil {
		t.Fatal(err)
	}
	extend := func(block *ledger.Block) error {
		followed, err := chain.Open(ctx, db, source.ID, 1<<20)
		if err != nil {
			return err
		}
		checked, err := check.Following(followed, configFor(source, check.Config{Containers: &checktest.Puppets{}})).
			Check(ctx, block)
		if err != nil {
			return err
		}
		return check.Commit(ctx, followed, checked)
	}
	for _, block := range source.Blocks {
		if err := extend(block); err != nil {
			t.Fatal(err)
		}
	}
	claims := first.Transaction.Claims
	claims.Actions = []ledger.Action{checktest.Set("open", "z", "2")}
	request := &interpret.Request{Transaction: ledger.Sign(claims, checktest.Key("alice")), Auth: ledger.AuthSignature,
		KeyID: first.Receipt.KeyID}
	wantFault(t, extend(source.Commit(source.Run(request))), "replays the nonce")
}
