package bench

import (
	"cmp"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
)

// Report is what was measured.
type Report struct {
	// Ratios holds each workload's median ratio to pgbench, under its name.
	Ratios map[string]float64 `json:",embed"`
	// Bytes is what a transfer of uniform adds to the database, over all rounds.
	Bytes int64 `json:"bytes,omitzero"`
	// OverloadKept is the share of uniform's rate that is left under sustained overload.
	OverloadKept float64            `json:"overload_kept,omitzero"`
	Reads        []Read             `json:"reads,omitempty"`
	Rounds       map[string][]Round `json:"rounds"`
	Memory       Memory             `json:"memory,omitzero"`
	Growth       *Growth            `json:"growth,omitzero"`
	Accounts     int                `json:"accounts"`
	Cores        int                `json:"cores"`
	Method       string             `json:"method"`

	order []string
}

// Round is one timed stretch of one workload.
type Round struct {
	// Ratio is PerSecond over Pgbench. For latency it is the median call over one of pgbench's.
	Ratio        float64 `json:"ratio"`
	Transfers    int     `json:"transfers"`
	PerSecond    float64 `json:"per_second"`
	Pgbench      float64 `json:"pgbench_per_second"`
	MedianMillis float64 `json:"median_call_ms,omitzero"`
	Refused      int     `json:"refused_with_429"`
	StoredBytes  int64   `json:"stored_bytes_per_transfer"`
	CPUMicros    CPU     `json:"cpu_us_per_transfer,omitzero"`
}

// Memory is the resident size of the four services together.
type Memory struct {
	IdleMiB float64 `json:"idle_mib"`
	PeakMiB float64 `json:"peak_mib"`
}

// Growth compares a ledger with itself at ten times the size.
type Growth struct {
	Before Footprint `json:"before"`
	After  Footprint `json:"after"`
	// Kept is the grown ledger's share of the rate before.
	Kept float64 `json:"kept"`
	// PostgresCacheMB is what the grown ledger was given, unless it kept dev's default.
	PostgresCacheMB int `json:"postgres_cache_mb,omitzero"`
}

// Footprint is what a ledger of some size costs to run.
type Footprint struct {
	Transactions   int64   `json:"transactions"`
	PeakMiB        float64 `json:"peak_mib"`
	IdleMiB        float64 `json:"idle_mib"`
	RestartSeconds float64 `json:"restart_seconds"`
}

func newReport(config Config) *Report {
	return &Report{
		Ratios: map[string]float64{}, Rounds: map[string][]Round{}, Accounts: config.Accounts, Cores: runtime.NumCPU(),
		Method: fmt.Sprintf("Signed transfers are signed beforehand and sent %d a request, but one in signed. "+
			"Every transfer was executed and durable, and every balance was checked.", batchSize),
	}
}

func (r *Report) add(name string, round Round) {
	if r.Rounds[name] == nil {
		r.order = append(r.order, name)
	}
	r.Rounds[name] = append(r.Rounds[name], round)
	r.Ratios[name] = r.median(name).Ratio
	if name == uniform {
		var stored, transfers int64
		for _, round := range r.Rounds[name] {
			stored, transfers = stored+round.StoredBytes*int64(round.Transfers), transfers+int64(round.Transfers)
		}
		r.Bytes = stored / transfers
	}
}

func (r *Report) medianRate(name string) float64 {
	var rates []float64
	for _, round := range r.Rounds[name] {
		rates = append(rates, round.PerSecond)
	}
	return median(rates)
}

// median takes the lower of two that share the middle, or for latency the higher.
func (r *Report) median(name string) Round {
	rounds := slices.SortedFunc(slices.Values(r.Rounds[name]), func(a, b Round) int {
		return cmp.Compare(a.Ratio, b.Ratio)
	})
	if name == latency {
		return rounds[len(rounds)/2]
	}
	return rounds[(len(rounds)-1)/2]
}

func (r Round) line(name, separator string) string {
	cells := []string{
		name, fmt.Sprintf("%.2fx pgbench", r.Ratio), fmt.Sprintf("%.0f/s against %.0f/s", r.PerSecond, r.Pgbench),
	}
	if name == latency {
		cells[2] = fmt.Sprintf("%.2f ms against %.2f ms", r.MedianMillis, 1000/r.Pgbench)
	}
	cells = append(cells, fmt.Sprintf("each %d bytes, %.0f µs of CPU (services %.0f, Postgres %.0f)", r.StoredBytes,
		r.CPUMicros.Machine, r.CPUMicros.Services, r.CPUMicros.Postgres))
	if r.Refused > 0 {
		cells = append(cells, fmt.Sprintf("%d got 429 and were sent again", r.Refused))
	}
	return strings.Join(cells, separator)
}

// Print writes the report for people, with tabs between columns.
func (r *Report) Print(w io.Writer) {
	for _, name := range r.order {
		fmt.Fprintln(w, r.median(name).line(name, "\t"))
	}
	for _, read := range r.Reads {
		fmt.Fprintf(w, "%s\t%.2f ms\n", read.Name, read.Millis)
	}
	if r.Memory.PeakMiB > 0 {
		fmt.Fprintf(w, "\nThe four services took %.0f MiB idle and %.0f MiB at most.\n", r.Memory.IdleMiB,
			r.Memory.PeakMiB)
	}
	if r.Bytes > 0 {
		fmt.Fprintf(w, "A transfer of uniform added %d bytes to the database.\n", r.Bytes)
	}
	if r.OverloadKept > 0 {
		fmt.Fprintf(w, "Under overload the ledger kept %.0f%% of its speed.\n", 100*r.OverloadKept)
	}
	if r.Growth != nil {
		for _, f := range []Footprint{r.Growth.Before, r.Growth.After} {
			fmt.Fprintf(w, "With %d transactions: %.0f MiB at most, a restart in %.1f s, and then %.0f MiB.\n",
				f.Transactions, f.PeakMiB, f.RestartSeconds, f.IdleMiB)
		}
		fmt.Fprintf(w, "At ten times the size the ledger kept %.0f%% of its speed.\n", 100*r.Growth.Kept)
	}
	fmt.Fprintln(w, r.Method)
}
