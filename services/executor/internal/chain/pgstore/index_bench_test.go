package pgstore

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/prometheus/procfs"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/testkit/pgtest"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/chain/index"
)

// BenchmarkIndex gives what indexing alone costs a transfer among a million accounts. No block is stored.
//
//	go test -run '^$' -bench Index -benchtime 3500000x
func BenchmarkIndex(b *testing.B) {
	ctx, random := b.Context(), rand.NewChaCha8([32]byte{})
	check := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	s, err := Open(ctx, pgtest.URL(b))
	check(err)
	defer s.Close()
	_, err = s.Pool.Exec(ctx, `INSERT INTO head (ledger, epoch, block_num, block_id) VALUES ('', 0, 0, '')`)
	check(err)
	indexer, err := s.Index.Follow(ctx, &indexWriter{store: s}, s.Indexing)
	check(err)

	measure := func() (own, postgres, wal float64) {
		rows, _ := s.Pool.Query(ctx, `SELECT pid FROM pg_stat_activity`)
		pids, err := pgx.CollectRows(rows, pgx.RowTo[int])
		check(err)
		seconds := func(process procfs.Proc, _ error) float64 {
			stat, _ := process.Stat() // zero for one that has ended, and where there is no /proc
			return stat.CPUTime()
		}
		for _, pid := range pids {
			postgres += seconds(procfs.NewProc(pid))
		}
		check(s.Pool.QueryRow(ctx, `SELECT pg_current_wal_lsn() - '0/0'`).Scan(&wal))
		return seconds(procfs.Self()), postgres, wal
	}
	names, keys := make([]string, 1_000_000), make([]string, 1_000_000)
	for i := range names {
		names[i] = fmt.Sprint("user", i)
		keys[i] = "balance:USD:" + names[i]
	}
	block, leaf := &chain.Block{Entries: make([]chain.Entry, 1000)}, make([]byte, 900)
	for i := range block.Entries {
		write := ledger.Write{Key: ledger.Key{Contract: "token"}, Value: []byte(`"999987"`)}
		block.Entries[i] = chain.Entry{Leaf: leaf, Receipt: &ledger.Receipt{
			Actions: []ledger.Trace{{Receiver: "token"}}, Writes: []ledger.Write{write, write},
		}}
	}
	own, postgres, wal := measure()
	for block.Size < int64(b.N) {
		block.First, block.Size = block.Size, block.Size+int64(len(block.Entries))
		for _, entry := range block.Entries {
			from, to, r := random.Uint64()%uint64(len(names)), random.Uint64()%uint64(len(names)), entry.Receipt
			_, _ = random.Read(r.ID[:]) // it never fails
			r.Sender, r.Writes[0].Key.Key, r.Writes[1].Key.Key = names[from], keys[from], keys[to]
		}
		check(indexer.Commit(ctx, block, func() error { return nil }))
	}
	check(s.Index.Flush(ctx))
	ownAfter, postgresAfter, walAfter := measure()
	var stored, live float64
	check(s.Pool.QueryRow(ctx, `SELECT pg_total_relation_size('index_pages'), sum(size_bytes) FROM index_runs`).
		Scan(&stored, &live))
	for unit, total := range map[string]float64{
		"go-µs/op": (ownAfter - own) * 1e6, "postgres-µs/op": (postgresAfter - postgres) * 1e6,
		"wal-B/op": walAfter - wal, "disk-B/op": stored, "live-B/op": live,
	} {
		b.ReportMetric(total/float64(block.Size), unit)
	}
	b.ReportMetric(float64(s.Index.Status().Runs), "runs")
	if found, err := s.Index.Find(ctx, index.ByContract("token"), index.Newest, 1); len(found) != 1 {
		b.Fatal("nothing was indexed: ", err)
	}
}
