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
	measureAll := func() (costs []cost, scan cost) {
		w.settle()
		for _, read := range table {
			costs = append(costs, w.measure(read.cachedTable, func() { w.send(read) }))
		}
		return costs, w.measure("", func() { w.sql(`SELECT count(plan) FROM executor.coordinations`) })
	}
	w.grow(1)
	small, smallScan := measureAll()
	w.grow(growth - 1)
	large, largeScan := measureAll()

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

// measure takes the least of several tries, since leases and polls go on meanwhile.
func (w *world) measure(cachedTable string, do func()) (least cost) {
	tries := 5
	if cachedTable != "" {
		tries = 1
	}
	for try := range tries {
		w.sql(`SELECT pg_stat_statements_reset()`)
		do()
		var c cost
		w.check(w.db.QueryRow(w.t.Context(), selectCost, cachedTable).Scan(&c.buffers, &c.statement))
		if try == 0 || c.buffers < least.buffers {
			least = c
		}
	}
	return least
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
