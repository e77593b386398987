//go:build linux

package torture

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/indenture/indenture/internal/platform/sleep"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

// maxConnections is what the pools of two executors and three other services may hold.
const maxConnections = 2*(8+3) + 3*(8+1)

// The slack is how many goroutines and descriptors a process may gain. The tight one leaves room for
// database pools, and is met only once idle HTTP connections and contracts' spare instances have
// timed out, which the short run does not wait for.
const (
	tightSlack = 25
	looseSlack = 150
)

type usage struct{ goroutines, descriptors int }

// measure asks each process what it holds. The executors change roles, so both get the larger figures.
func (w *world) measure() map[*stacktest.Process]usage {
	client := &http.Client{Timeout: stacktest.Patience, Transport: &http.Transport{DisableKeepAlives: true}}
	all := map[*stacktest.Process]usage{}
	for _, process := range w.processes() {
		request, err := http.NewRequest(http.MethodGet, process.MetricsURL, nil)
		check(w.t, err)
		if process == w.east.Dev {
			request.Header.Set("Authorization", "Bearer "+w.east.Admin.Key)
		}
		response, err := client.Do(request)
		check(w.t, err)
		text, _ := io.ReadAll(response.Body)
		_ = response.Body.Close()
		gauge := func(name string) int {
			found := regexp.MustCompile(`(?m)^` + name + ` (\d+)$`).FindSubmatch(text)
			if found == nil {
				w.t.Fatalf("%s has no metric %s", process.Name, name)
			}
			value, _ := strconv.Atoi(string(found[1]))
			return value
		}
		all[process] = usage{gauge("go_goroutines"), gauge("process_open_fds")}
	}
	a, b := all[w.executors[0]], all[w.executors[1]]
	for _, process := range w.executors {
		all[process] = usage{max(a.goroutines, b.goroutines), max(a.descriptors, b.descriptors)}
	}
	return all
}

// leaks describes all that is held beyond what a system at rest needs.
func (w *world) leaks(baseline map[*stacktest.Process]usage, slack int) (leaks []string) {
	for process, now := range w.measure() {
		if before := baseline[process]; now.goroutines > before.goroutines+slack ||
			now.descriptors > before.descriptors+slack {
			leaks = append(leaks, fmt.Sprintf("%s holds %+v, and began with %+v", process.Name, now, before))
		}
	}
	var connections, executors, stuck int
	check(w.t, w.database.primary.scan(`
		SELECT count(*), count(DISTINCT application_name) FILTER (WHERE application_name LIKE 'indenture-executor-%'),
		       count(*) FILTER (WHERE xact_start < now() - interval '5 seconds')
		FROM pg_stat_activity WHERE application_name LIKE 'indenture-%'`, &connections, &executors, &stuck))
	if connections > maxConnections || executors != len(w.executors) || stuck > 0 {
		leaks = append(leaks, fmt.Sprintf("Postgres has %d connections, of %d executors, and %d in an old transaction",
			connections, executors, stuck))
	}
	var terms []string
	for _, container := range w.containers() {
		terms = append(terms, container.Labels["io.indenture.term"])
	}
	slices.Sort(terms)
	if len(slices.Compact(terms)) > 1 {
		leaks = append(leaks, fmt.Sprint("there are containers of several terms: ", terms))
	}
	return leaks
}

// checkLeaks ends by stopping every service, which must leave no container.
func (w *world) checkLeaks(baseline map[*stacktest.Process]usage, slack int) {
	var leaks []string
	if !w.await("nothing is leaked", func() bool {
		sleep.For(w.t.Context(), 5*pollInterval)
		leaks = w.leaks(baseline, slack)
		return len(leaks) == 0
	}) {
		w.t.Error(strings.Join(leaks, "\n"))
	}
	final := w.measure()
	for _, process := range slices.Backward(w.processes()) {
		w.t.Logf("%s: %+v before, %+v after", process.Name, baseline[process], final[process])
		process.Stop()
		if log := process.Log(); strings.Contains(log, "panic") || strings.Contains(log, "fatal error") {
			w.t.Errorf("%s has panicked:\n%.2000s", process.Name,
				log[max(strings.Index(log, "panic"), strings.Index(log, "fatal error")):])
		}
	}
	if left := w.containers(); len(left) > 0 {
		w.t.Errorf("containers outlive the services: %v", left)
	}
}
