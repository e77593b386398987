package pgstore

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/testkit/pgtest"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/chain/nonces"
	"github.com/indenture/indenture/services/executor/internal/chain/storetest"
)

// As alice's, these two nonces have the same short hash.
const collidingNonce, otherCollidingNonce = "c4108e8b237ada", "86a5b3a2921901"

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openLeased(t testing.TB, url string) *Store {
	db, err := Open(t.Context(), url)
	check(t, err)
	t.Cleanup(db.Close)
	_, err = db.HoldLease(t.Context(), "", time.Hour)
	check(t, err)
	return db
}

// wantUsed checks both ways in which a nonce is looked up: at admission, and by a commit in a new term.
func wantUsed(t *testing.T, db *Store, original *ledger.Transaction) {
	t.Helper()
	key := original.NonceKey()
	found, err := db.FindByDedupKeys(t.Context(), []chain.DedupKey{key}, nil)
	if err != nil || len(found) != 1 || found[key].ID != original.ID {
		t.Errorf("the nonce %s gives %v, %v", original.Nonce, found, err)
	}
	l := storetest.Open(t, db)
	err = l.Commit(t.Context(), l.Next(l.SettleAs(storetest.Signed(original.Nonce, "again"))))
	if duplicate, ok := errors.AsType[*chain.DuplicateError](err); !ok || duplicate.What != chain.UniqueNonce {
		t.Errorf("a replay of the nonce %s gives %v", original.Nonce, err)
	}
}

// fillSegment commits vouched transactions until a merge is due, and waits for that.
func fillSegment(t *testing.T, db *Store, l *storetest.Ledger) {
	size := l.Tip().Head.Size
	var entries []chain.Entry
	for position := size; position < size+nonces.SegmentSize-size%nonces.SegmentSize; position++ {
		entries = append(entries, l.SettleAs(ledger.Vouch(ledger.Claims{
			Sender: "bob", Nonce: ledger.Nonce(fmt.Sprint(position)),
			Actions: []ledger.Action{{Contract: "a", Action: "b"}},
		})))
	}
	end := l.Add(entries...).Size
	l.Add(l.Settle())
	stacktest.Eventually(t, "the nonces are merged", func() bool {
		merged, _ := db.nonces.Load().bounds()
		return merged == end
	})
}

func TestANonceIsGoodOnceWhereverItsHashLies(t *testing.T) {
	ctx, url := t.Context(), pgtest.URL(t)
	db := openLeased(t, url)
	execute := func(sql string) {
		t.Helper()
		_, err := db.Pool.Exec(ctx, sql)
		check(t, err)
	}
	first, second := storetest.Signed(collidingNonce, "do"), storetest.Signed(otherCollidingNonce, "do")
	if nonces.Of(first) != nonces.Of(second) {
		t.Fatal("the short hashes differ")
	}
	l := storetest.Open(t, db)
	l.Add(l.SettleAs(first))
	wantUsed(t, db, first)
	fillSegment(t, db, storetest.Open(t, db))
	wantUsed(t, db, first)

	l = storetest.Open(t, db)
	if found, err := db.FindByDedupKeys(ctx, []chain.DedupKey{second.NonceKey()}, nil); err != nil || len(found) > 0 {
		t.Errorf("a fresh nonce whose hash collides gives %v, %v", found, err)
	}
	l.Add(l.SettleAs(second))
	wantUsed(t, db, second)
	check(t, checkNonces(ctx, url))

	execute(`CREATE TABLE earlier AS TABLE nonces`)
	fillSegment(t, db, storetest.Open(t, db))
	// As after a failover of Postgres to a standby that lacks only the last merge.
	execute(fmt.Sprint(`DELETE FROM nonces; INSERT INTO nonces TABLE earlier; UPDATE nonces_merged SET size = `,
		nonces.SegmentSize))
	wantUsed(t, db, second)
	stacktest.Eventually(t, "the filter is filled", func() bool {
		index := db.nonces.Load()
		index.mu.RLock()
		defer index.mu.RUnlock()
		return index.filled
	})
	wantUsed(t, db, first)
	check(t, checkNonces(ctx, url))

	const secondLow = `(SELECT min(low) FROM nonces WHERE low > 0)`
	execute(`DROP TABLE earlier; CREATE TABLE good AS TABLE nonces; CREATE TABLE good_merged AS TABLE nonces_merged`)
	for _, change := range []string{
		`UPDATE nonces SET entries = substring(entries FROM 13) WHERE low = 0`,
		`UPDATE nonces SET entries = set_bit(entries, 95, 1 - get_bit(entries, 95)) WHERE low = 0`,
		`UPDATE nonces SET entries = substring(entries FROM 13) || substring(entries FOR 12) WHERE low = 0`,
		`UPDATE nonces SET entries = entries || '\x00' WHERE low = 0`,
		`UPDATE nonces SET low = low + 1 WHERE low = ` + secondLow,
		`UPDATE nonces SET low = low - 1 WHERE low = ` + secondLow,
		`DELETE FROM nonces WHERE low = ` + secondLow,
		`INSERT INTO nonces VALUES (1::bigint << 55, '')`,
		`UPDATE nonces_merged SET size = size / 2`,
		`UPDATE nonces_merged SET size = size + 1`,
	} {
		execute(`DELETE FROM nonces; INSERT INTO nonces TABLE good;
			DELETE FROM nonces_merged; INSERT INTO nonces_merged TABLE good_merged;` + change)
		if _, found := errors.AsType[*NonceFault](checkNonces(ctx, url)); !found {
			t.Errorf("%s goes unnoticed", change)
		}
	}
}

func checkNonces(ctx context.Context, url string) error {
	in, err := Inspect(ctx, url)
	if err != nil {
		return err
	}
	defer in.Close()
	head, err := in.Head(ctx)
	if err != nil {
		return err
	}
	return in.CheckNonces(ctx, head.Size)
}

func TestCollidingNoncesShareABlockAndAStoredReplayIsFound(t *testing.T) {
	ctx, url := t.Context(), pgtest.URL(t)
	db := openLeased(t, url)
	l := storetest.Open(t, db)
	l.Add(l.SettleAs(storetest.Signed(collidingNonce, "do")), l.SettleAs(storetest.Signed(otherCollidingNonce, "do")))
	check(t, checkNonces(ctx, url))

	// An executor that cheats would skip the check.
	db.nonces.Load().filter = &nonces.Filter{}
	l.Add(l.SettleAs(storetest.Signed(collidingNonce, "again")))
	if err := checkNonces(ctx, url); err == nil || !strings.Contains(err.Error(), "replays the nonce") {
		t.Errorf("got %v", err)
	}
}

func TestANonceIsKnownAfterACommitWhoseAnswerWasLost(t *testing.T) {
	ctx := t.Context()
	db := openLeased(t, pgtest.URL(t))
	l, tx := storetest.Open(t, db), storetest.Signed("1", "do")
	index := db.nonces.Load()
	block := l.Add(l.SettleAs(tx))
	index.recent, index.filter = nonces.NewRecent(0), &nonces.Filter{}
	if stored, err := (&writer{pool: db.Pool.Pool, nonces: index}).IsHead(ctx, block.ID); !stored {
		t.Fatal(err)
	}
	wantUsed(t, db, tx)
}
