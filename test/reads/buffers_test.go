//go:build full

package reads_test

import (
	"io"
	"net/http"
	"os"
	"testing"
)

const growth = 10

// aboutAsMany leaves room for what grows with a logarithm: the depth of trees, and the number of the index's runs.
func aboutAsMany(small, large int64) bool { return large <= 2*small+20 }

func TestEveryReadTouchesAboutAsManyBuffersAtTenTimesTheSize(t *testing.T) {
	w := newWorld(t)
	w.grow(1)
	small, smallScan := w.measureAll()
	w.grow(growth - 1)
	large, largeScan := w.measureAll()

	if aboutAsMany(smallScan.buffers, largeScan.buffers) {
		t.Errorf("even a scan of a small table passes, with %d and %d buffers", smallScan.buffers, largeScan.buffers)
	}
	for i, read := range table {
		t.Logf("%5d %5d %s", small[i].buffers, large[i].buffers, read.target)
		if !aboutAsMany(small[i].buffers, large[i].buffers) && large[i].buffers > read.ceiling {
			t.Errorf("%s touches %d buffers, and then %d, most of them in:\n%s", read.target, small[i].buffers,
				large[i].buffers, large[i].statement)
		}
	}
}

// cost is what Postgres did for a request.
type cost struct {
	buffers int64
	// statement touched the most.
	statement string
}

const selectCost = `
SELECT coalesce(sum(buffers), 0), coalesce((array_agg(query ORDER BY buffers DESC))[1], '') FROM (
    SELECT query, shared_blks_hit + shared_blks_read + temp_blks_read AS buffers FROM pg_stat_statements
    WHERE strpos(query, $1) > 0) statements`

// measureAll gives the cost of each read, and of a scan for comparison. It takes the least of several passes through
// the table, since leases, polls and the work of starting go on meanwhile.
func (w *world) measureAll() (reads []cost, scan cost) {
	const passes = 5
	w.settle()
	for pass := range passes {
		for i, read := range table {
			switch c := w.measure(read.cachedTable, func() { w.send(read) }); {
			case pass == 0:
				reads = append(reads, c)
			case read.cachedTable == "" && c.buffers < reads[i].buffers:
				reads[i] = c
			}
		}
	}
	const readAll = `SELECT count(plan) FROM executor.coordinations`
	return reads, w.measure(readAll, func() { w.sql(readAll) })
}

// measure counts the statements that hold a text.
func (w *world) measure(holding string, do func()) (c cost) {
	w.sql(`SELECT pg_stat_statements_reset()`)
	do()
	w.check(w.db.QueryRow(w.t.Context(), selectCost, holding).Scan(&c.buffers, &c.statement))
	return c
}

// send reads an answer to its end, and of a stream the first bytes.
func (w *world) send(r read) {
	target := os.Expand(r.target, func(name string) string { return w.facts[name] })
	request, err := http.NewRequestWithContext(w.t.Context(), http.MethodGet, w.stack.URL+target, nil)
	w.check(err)
	sender := w.olga
	if r.asAdmin {
		sender = w.stack.Admin
	}
	request.Header.Set("Authorization", "Bearer "+sender.Key)
	response, err := http.DefaultClient.Do(request)
	w.check(err)
	defer func() { _ = response.Body.Close() }()
	body := io.Reader(response.Body)
	if response.Header.Get("Content-Type") == "text/event-stream" || r.operation == "streamBlocks" {
		body = io.LimitReader(body, 1)
	}
	answer, err := io.ReadAll(body)
	w.check(err)
	if response.StatusCode != max(r.status, http.StatusOK) {
		w.t.Errorf("%s: %s: %.300s", target, response.Status, answer)
	}
}
