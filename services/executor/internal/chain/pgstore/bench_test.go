package pgstore

import (
	"crypto/ed25519"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/testkit/pgtest"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/chain/nonces"
	"github.com/indenture/indenture/services/executor/internal/chain/storetest"
	"github.com/indenture/indenture/services/executor/internal/state"
)

var benchAccounts = flag.Int("accounts", 100_000, "how many accounts BenchmarkCommit's transfers are among")

// postgresCPU adds up the time of the store's backends, which Linux shows. Unlike elapsed time it ignores other load.
func postgresCPU(b *testing.B, db *Store) (total time.Duration) {
	var pids []int32
	check(b, db.Pool.QueryRow(b.Context(), `SELECT array_agg(pid) FROM pg_stat_activity WHERE application_name = $1`,
		db.name).Scan(&pids))
	for _, pid := range pids {
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/schedstat", pid))
		running, _, _ := strings.Cut(string(stat), " ")
		nanoseconds, _ := strconv.Atoi(running)
		total += time.Duration(nanoseconds)
	}
	return total
}

// BenchmarkCommit gives what a transfer costs Postgres, its index included, and the bytes that a commit stores for it.
func BenchmarkCommit(b *testing.B) {
	for _, size := range []int{1, 30, 1000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			ctx, db := b.Context(), openLeased(b, pgtest.URL(b))
			// Every balance exists already.
			_, err := db.Pool.Exec(ctx, `INSERT INTO state
				SELECT 0, 0, 'token', 'balance:USD:a' || n, '"1000000"' FROM generate_series(0, $1::int) n`, *benchAccounts)
			check(b, err)
			c, err := chain.Open(ctx, db, storetest.LedgerID, 1<<20)
			check(b, err)
			source, key := rand.NewChaCha8([32]byte{}), ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
			positions, position := map[string]int64{}, int64(0)
			before := postgresCPU(b, db)
			for b.Loop() {
				entries := make([]chain.Entry, size)
				for i := range entries {
					tx, receipt := storetest.Transfer(source, *benchAccounts, time.Now().Truncate(time.Microsecond))
					entry := chain.Entry{Transaction: tx, Receipt: receipt, Leaf: receipt.Append(nil)}
					for _, write := range receipt.Writes {
						replaced := state.Version{Value: write.Value, Position: positions[write.Key.Key]}
						entry.Replaced, positions[write.Key.Key] = append(entry.Replaced, replaced), position
					}
					c.State.Apply(receipt, entry.Leaf, entry.Replaced)
					entries[i], position = entry, position+1
				}
				check(b, c.Commit(ctx, c.Seal(entries, nil, key)))
			}
			b.ReportMetric(float64(postgresCPU(b, db)-before)/float64(position), "postgres-ns/transfer")
			for _, table := range []string{"blocks", "frames", "nonces"} {
				var bytes float64
				check(b, db.Pool.QueryRow(ctx, `SELECT pg_total_relation_size($1)`, table).Scan(&bytes))
				b.ReportMetric(bytes/float64(position), table+"-B/transfer")
			}
		})
	}
}

// BenchmarkNonces gives what replay protection costs Postgres for a transaction, as the ledger grows: to merge its
// nonce, and to look up a fresh one. Each iteration adds one full merge to the ledger.
func BenchmarkNonces(b *testing.B) {
	const insert = `INSERT INTO blocks VALUES ($1::bigint, now(), $1, $2, 0, 1, '', '', '', '', '', $3)`
	const lookUps = 20_000
	ctx, db, source := b.Context(), openLeased(b, pgtest.URL(b)), rand.NewChaCha8([32]byte{})
	stored, size := make([]byte, maxMergedNonces*nonces.HashBytes), int64(0)
	var merging time.Duration
	for b.Loop() {
		_, _ = source.Read(stored) // it never fails
		_, err := db.reserved.Exec(ctx, insert, size, size+maxMergedNonces, stored)
		check(b, err)
		size += maxMergedNonces
		before := postgresCPU(b, db)
		check(b, mergeNonces(ctx, db.reserved, size))
		merging = postgresCPU(b, db) - before
	}
	index := &nonceIndex{pool: db.reserved, term: ctx, recent: nonces.NewRecent(size), filter: &nonces.Filter{}}
	index.fillFilter()
	before, fresh := postgresCPU(b, db), make([]nonces.Hash, 1000)
	for range lookUps / len(fresh) {
		for i := range fresh {
			fresh[i] = nonces.Hash(source.Uint64() >> (64 - 8*nonces.HashBytes))
		}
		_, err := index.candidates(ctx, db.reserved, fresh)
		check(b, err)
	}
	b.ReportMetric(float64(postgresCPU(b, db)-before)/lookUps, "postgres-ns/look-up")
	b.ReportMetric(float64(merging)/maxMergedNonces, "postgres-ns/merged")
	var bytes float64
	check(b, db.reserved.QueryRow(ctx, `SELECT pg_total_relation_size('nonces')`).Scan(&bytes))
	b.ReportMetric(bytes/float64(size), "nonces-B/transaction")
	b.ReportMetric(float64(size), "transactions")
}
