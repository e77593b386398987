package audit

import (
	"bytes"
	"compress/gzip"
	"os"
	"testing"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/testkit/pgtest"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/chain/pgstore"
)

// A backup holds a pending call, and a validator's export the block that ran it. Left pending, it would run
// again, and the executor could commit no further block.
func TestAnImportFinishesThePendingCallsThatItBrings(t *testing.T) {
	ctx, url := t.Context(), pgtest.URL(t)
	export := func() *gzip.Reader {
		return must(
			gzip.NewReader(bytes.NewReader(must(os.ReadFile("../../../test/release/testdata/1/prefetch.tar.gz")))))
	}
	var body string
	if err := must(openExport(export(), Expected{})).each(func(block *ledger.Block) error {
		body = block.Entries[0].Body
		return nil
	}); err != nil {
		t.Fatal(err)
	}
	db := must(pgstore.Open(ctx, url))
	defer db.Close()
	id, scope, request := must(ledger.ParseTransaction(body)).ID, chain.DedupKey{1}, ledger.Hash{2}
	const insert = `INSERT INTO pending (id, format, body, auth, key_id, scope, request, accepted_at)
		VALUES ($1, 1, $2, 'api_key', '', $3, $4, now())`
	must(db.Pool.Exec(ctx, insert, id[:], body, scope[:], request[:]))

	must(Import(ctx, Importing{DatabaseURL: url}, export()))
	if left := must(db.Pending(ctx)); len(left) > 0 {
		t.Errorf("%s is both committed and pending", left[0].Transaction.ID)
	}
	var remembered bool
	const lookUp = `SELECT EXISTS (SELECT FROM idempotency_keys WHERE scope = $1)`
	if err := db.Pool.QueryRow(ctx, lookUp, scope[:]).Scan(&remembered); err != nil || !remembered {
		t.Errorf("its Idempotency-Key is forgotten, so a repeat would pay again (%v)", err)
	}
}
