package audit

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/postgres"
	"github.com/indenture/indenture/internal/testkit/pgtest"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/migrations"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/chain/pgstore"
	"github.com/indenture/indenture/services/executor/internal/validation/check/checktest"
)

// upgradeVariable makes the test binary a process that opens a database, so that a test can kill it.
const upgradeVariable = "AUDIT_TEST_UPGRADE"

func init() {
	if url := os.Getenv(upgradeVariable); url != "" {
		must(pgstore.Open(context.Background(), url)).Close()
		os.Exit(0)
	}
}

// release1 writes blocks as release 1 stored them, but for history and contract_activity, which no upgrade reads.
type release1 struct {
	t      *testing.T
	url    string
	conn   *pgx.Conn
	log    ledger.Log
	stored int
	state  map[ledger.Key][]any
}

func newRelease1(t *testing.T) *release1 {
	r := &release1{t: t, url: pgtest.URL(t), state: map[ledger.Key][]any{}}
	r.conn = must(pgx.Connect(t.Context(), r.url))
	t.Cleanup(func() { _ = r.conn.Close(context.Background()) })
	r.execute(`CREATE SCHEMA executor; SET search_path = executor;
		CREATE TABLE schema_migrations (version bigint PRIMARY KEY, dirty boolean NOT NULL);
		INSERT INTO schema_migrations VALUES (2, false)`)
	for _, file := range must(fs.Glob(migrations.Files, "executor/000[12]_*")) {
		r.execute(string(must(migrations.Files.ReadFile(file))))
	}
	return r
}

func (r *release1) execute(sql string, args ...any) { must(r.conn.Exec(r.t.Context(), sql, args...)) }

func (r *release1) number(query string) (n int64) {
	if err := r.conn.QueryRow(r.t.Context(), query).Scan(&n); err != nil {
		r.t.Fatal(err)
	}
	return n
}

func (r *release1) copy(table, columns string, rows [][]any) {
	must(r.conn.CopyFrom(r.t.Context(), pgx.Identifier{table}, strings.Fields(columns), pgx.CopyFromRows(rows)))
}

// logSizes is for whoever runs the test on a large ledger.
func (r *release1) logSizes(tables ...string) {
	for _, table := range tables {
		r.t.Logf("%s has %d bytes", table, r.number(`SELECT pg_total_relation_size('`+table+`')`))
	}
}

// store writes the source's new blocks, and lets go of their entries.
func (r *release1) store(source *checktest.Chain) {
	var blocks, transactions [][]any
	for _, b := range source.Blocks[r.stored:] {
		var hashes, votes []byte
		size := 0
		for i, entry := range b.Entries {
			tx, position := must(ledger.ParseTransaction(entry.Body)), b.First+int64(i)
			hashes, size = r.log.Append(hashes, entry.Receipt), size+len(entry.Body)+len(entry.Receipt)
			var nonce any
			if tx.Signature != nil {
				nonce = tx.NonceKey()
			}
			transactions = append(transactions,
				[]any{position, b.Num, tx.ID[:], nonce, tx.Sender, entry.Body, string(entry.Receipt)})
			for _, write := range must(ledger.DecodeReceipt(entry.Receipt)).Writes {
				r.state[write.Key] = []any{position, b.Num, write.Contract, write.Key.Key, string(write.Value)}
				if jsonx.IsNull(write.Value) {
					delete(r.state, write.Key)
				}
			}
		}
		if len(b.Votes) > 0 {
			votes = jsonx.MustMarshal(b.Votes)
		}
		blocks = append(blocks, []any{
			b.Num, b.Version, b.ID[:], b.Previous[:], b.Time, b.First, b.Size, b.Root[:], size, b.Checkpoint,
			hashes, votes,
		})
		b.Entries = nil
	}
	r.stored = len(source.Blocks)
	r.copy("blocks", "block_num format id previous block_time first size root size_bytes checkpoint log_hashes votes",
		blocks)
	r.copy("transactions", "position block_num id nonce sender body receipt", transactions)
}

// finish writes what else is left of the source, and returns its head.
func (r *release1) finish(source *checktest.Chain) *ledger.Block {
	r.store(source)
	var rows [][]any
	for _, row := range r.state {
		rows = append(rows, row)
	}
	r.copy("state", "position block_num contract key value", rows)
	head := source.Blocks[len(source.Blocks)-1]
	r.execute(`INSERT INTO head (ledger, epoch, block_num, block_id) VALUES ($1, 1, $2, $3)`, source.ID, head.Num,
		head.ID[:])
	return head
}

// killUpgradeAt kills a process whose upgrade has come to a block.
func (r *release1) killUpgradeAt(block *ledger.Block) {
	t, ctx := r.t, r.t.Context()
	must(postgres.Open(ctx, r.url, "executor")).Close()
	obstacle := must(pgx.Connect(ctx, r.url))
	defer func() { _ = obstacle.Close(ctx) }()
	must(obstacle.Exec(ctx, fmt.Sprintf(`BEGIN; INSERT INTO executor.frames VALUES (%d, 0, NULL, '')`, block.First)))
	var log strings.Builder
	upgrade := exec.CommandContext(ctx, must(os.Executable()))
	upgrade.Env, upgrade.Stderr = append(os.Environ(), upgradeVariable+"="+r.url), &log
	if err := upgrade.Start(); err != nil {
		t.Fatal(err)
	}
	waiting := fmt.Sprintf(`SELECT count(*) FROM pg_locks WHERE NOT granted AND %d = ANY(pg_blocking_pids(pid))`,
		obstacle.PgConn().PID())
	stacktest.Eventually(t, "the upgrade comes to the obstacle", func() bool { return r.number(waiting) > 0 })
	_, _ = upgrade.Process.Kill(), upgrade.Wait()
	if packed := r.number(`SELECT count(*) FROM blocks`); packed == 0 || packed >= block.Num {
		t.Errorf("%d blocks are packed", packed)
	}
	if !strings.Contains(log.String(), "packing its blocks transactions=") {
		t.Errorf("the upgrade showed no progress: %s", &log)
	}
}

func TestAnUpgradeSurvivesAKill(t *testing.T) { upgradeLedger(t, 2100, 1) }

// upgradeLedger upgrades a ledger that has every kind of transaction, and then so many blocks of a size.
func upgradeLedger(t *testing.T, blocks, blockSize int) {
	ctx, old, source := t.Context(), newRelease1(t), checktest.Busy(t)
	signed := source.Signed("alice", checktest.Set("open", "large", `"`+strings.Repeat("x", 40_000)+`"`))
	source.Commit(signed)
	// The upgrade drops these indexes first, so filling them would only cost time.
	for _, name := range []string{"transactions_id", "transactions_nonce", "transactions_sender"} {
		old.execute(fmt.Sprintf(`DROP INDEX %s; CREATE INDEX %[1]s ON transactions (position) WHERE false`, name))
	}
	for done := 0; done < blocks*blockSize; done += blockSize {
		source.Fill(blockSize, func(i int) ledger.Action {
			return checktest.Set("open", fmt.Sprint((done+i)%10_000), fmt.Sprint(done+i))
		})
		if (done+blockSize)%10_000 == 0 {
			old.store(source)
		}
	}
	head := old.finish(source)
	old.logSizes("blocks", "transactions")
	wantNotUpgraded := func() {
		t.Helper()
		_, err := Verify(ctx, Verification{DatabaseURL: old.url})
		wantError(t, err, "start this release's executor")
	}
	wantNotUpgraded()
	old.killUpgradeAt(source.Blocks[min(2050, 100_000/blockSize)])
	wantNotUpgraded()

	started := time.Now()
	var executors sync.WaitGroup
	for range 2 {
		executors.Go(func() { must(pgstore.Open(ctx, old.url)).Close() })
	}
	executors.Wait()
	t.Logf("%d transactions were packed in %v", head.Size, time.Since(started))
	if left := old.number(`SELECT count(*) FROM pg_class WHERE relname LIKE 'unpacked%'`); left != 0 {
		t.Errorf("%d old tables and indexes are left", left)
	}
	db := must(pgstore.Open(ctx, old.url))
	defer db.Close()
	must(db.HoldLease(ctx, "", time.Hour))
	must(chain.Open(ctx, db, source.ID, cacheBytes))
	t.Logf("they were packed and indexed in %v", time.Since(started))
	old.logSizes("blocks", "frames", "nonces", "index_pages")
	nonce := signed.Transaction.NonceKey()
	if found := must(db.FindByDedupKeys(ctx, []chain.DedupKey{nonce}, nil)); found[nonce].ID != signed.Transaction.ID {
		t.Errorf("a used nonce gives %v", found)
	}
	must(Verify(ctx, Verification{DatabaseURL: old.url, Expected: Expected{Checkpoints: []string{head.Checkpoint}}}))
}

func TestAnExecutorOfRelease1CannotGoOnAfterAnUpgrade(t *testing.T) {
	const takeLease = `UPDATE lease SET holder = 'indenture-executor-CKHA4LWPAAOXCJGBR6ADEFE2XV', expires_at = now() + '1h'`
	ctx, old := t.Context(), newRelease1(t)
	old.finish(checktest.Governed(t))
	old.execute(takeLease)
	db := must(pgstore.Open(ctx, old.url))
	defer db.Close()
	_, err := old.conn.Exec(ctx, takeLease)
	wantError(t, err, "a newer release has upgraded this database")
	if old.number(`SELECT epoch FROM head`) == 1 {
		t.Error("it is not fenced off")
	}
	if must(db.HoldLease(ctx, "http://new", time.Hour)).Held {
		t.Error("its lease was taken while it may still answer from memory")
	}
}

func TestAnUpgradeDropsNothingOfADamagedDatabase(t *testing.T) {
	for _, damage := range []string{
		`DELETE FROM transactions WHERE position = 2`, `DELETE FROM blocks WHERE block_num = 2`,
		`DELETE FROM blocks WHERE block_num = 4`,
	} {
		old := newRelease1(t)
		old.finish(checktest.Governed(t))
		old.execute(damage)
		before := old.number(`SELECT count(*) FROM transactions`)
		_, err := pgstore.Open(t.Context(), old.url)
		wantError(t, err, "damaged before the upgrade")
		if left := old.number(`SELECT count(*) FROM unpacked_transactions`); left != before {
			t.Errorf("%s: %d of %d transactions are left", damage, left, before)
		}
	}
}
