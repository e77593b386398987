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
