package node

import (
	"fmt"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/time/rate"

	"github.com/indenture/indenture/internal/platform/service"
	"github.com/indenture/indenture/services/executor/internal/chain/index"
	"github.com/indenture/indenture/services/executor/internal/chain/pgstore"
)

const (
	indexReportInterval = 5 * time.Second
	// quietIndexGap is more than a term usually has to read again. Only a longer wait is worth a word.
	quietIndexGap = 50_000
)

// watchIndex shows the progress of a term's index in the log, in metrics, and to callers who wait for it.
func watchIndex(env service.Env, store *pgstore.Store, t *Term) {
	progress, failure := rate.Sometimes{Interval: indexReportInterval}, rate.Sometimes{Interval: indexReportInterval}
	store.Indexing.Progress = func(done, total int64) {
		if total-done < quietIndexGap {
			return
		}
		t.Explain(fmt.Errorf("it is building its index: %d of %d transactions", done, total))
		progress.Do(func() { env.Log.Info("building the index", "transactions", done, "of", total) })
	}
	store.Indexing.Failed = func(err error) {
		failure.Do(func() { env.Log.Warn("the index could not be stored; trying again", "error", err) })
	}
	gauge := func(name, help string, value func(index.Status) int64) {
		env.Metrics.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help},
			func() float64 { return float64(value(store.Index.Status())) }))
	}
	gauge("indenture_index_stored_transactions", "Transactions whose index is stored in Postgres.",
		func(s index.Status) int64 { return s.Stored })
	gauge("indenture_index_backlog_transactions", "Committed transactions whose index is not stored yet.",
		func(s index.Status) int64 { return s.Backlog })
	gauge("indenture_index_runs", "Stored runs of the index, each of which a read looks into.",
		func(s index.Status) int64 { return int64(s.Runs) })
}
