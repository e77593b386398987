package events_test

import (
	"bufio"
	"bytes"
	"crypto/ed25519"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

// Each benchmark is one whole run:
//
//	go test ./test/events -run '^$' -bench . -benchtime 1x

const (
	subscribers  = 5000
	callsPerSec  = 20
	liveCalls    = 10 * callsPerSec
	replayedRuns = 100
	runSize      = 500
)

// BenchmarkSubscribers runs the same calls with one subscriber and with thousands. Each gets every message.
func BenchmarkSubscribers(b *testing.B) {
	unfiltered := func(int) string { return "" }
	b.Run("unfiltered", func(b *testing.B) {
		stack := stacktest.Services(b)
		fanOut(b, stack, stack.Events, unfiltered)
	})
	b.Run("filters", func(b *testing.B) {
		stack := stacktest.Services(b)
		fanOut(b, stack, stack.Events, func(i int) string { return fmt.Sprint("account=bob,reader-", i) })
	})
	b.Run("gateway", func(b *testing.B) {
		stack := stacktest.Services(b)
		fanOut(b, stack, stack.Gateway, unfiltered)
	})
}

func fanOut(b *testing.B, stack *stacktest.Stack, server *stacktest.Process, query func(subscriber int) string) {
	stack.Admin.CreateAccount("bob")
	stack.Admin.CreateToken("EUR", "1000", "admin")
	db := connect(b, stack.Postgres.URL())
	for _, statement := range []string{"ALTER SYSTEM SET log_statement = 'all'",
		"ALTER SYSTEM SET log_parameter_max_length = 0", "SELECT pg_reload_conf()"} {
		must(db.Exec(b.Context(), statement))
	}
	// These are the queries of all services, so none that a subscriber causes can hide in another.
	queries := func() float64 {
		return float64(len(regexp.MustCompile(`LOG:  (execute|statement)`).
			FindAllIndex(must(os.ReadFile(stack.Postgres.LogPath())), -1)))
	}
	// What a gateway takes counts too.
	total := func(name string) (sum float64) {
		for _, process := range slices.Compact([]*stacktest.Process{stack.Events, server}) {
			sum += metric(b, process, name)
		}
		return sum
	}
	const memory, cpu = "process_resident_memory_bytes", "process_cpu_seconds_total"

	// A gateway that is busy with the streams would hold the calls below their rate.
	audience, caller := newAudience(b), stack.Admin.At(stack.Executor.URL)
	audience.join(server.URL, query(0), stack.Admin.Key)
	before := queries()
	audience.listen(caller)
	alone, residentAlone, serverAlone := queries()-before, total(memory), metric(b, server, memory)

	for i := 1; i < subscribers; i++ {
		audience.join(server.URL, query(i), stack.Admin.Key)
	}
	before, spent := queries(), total(cpu)
	delays := audience.listen(caller)
	b.ReportMetric((total(cpu)-spent)*1e6/float64(len(delays)), "cpu-µs/delivery")
	b.ReportMetric((queries()-before)/alone, "queries-vs-one-subscriber")
	b.ReportMetric((total(memory)-residentAlone)/1024/(subscribers-1), "KiB/subscriber")
	if server != stack.Events {
		b.ReportMetric((metric(b, server, memory)-serverAlone)/1024/(subscribers-1), "gateway-KiB/subscriber")
	}
	b.ReportMetric(delays[len(delays)/2].Seconds()*1000, "p50-ms")
	b.ReportMetric(delays[len(delays)*99/100].Seconds()*1000, "p99-ms")
	b.ReportMetric(0, "ns/op")
}

// BenchmarkStalled compares the service's memory at two distances of readers who take nothing.
func BenchmarkStalled(b *testing.B) {
	const readers, valueBytes = 100, 20 << 10
	stack := stacktest.Services(b, stacktest.WithEnv("INDENTURE_STREAM_STALL_TIMEOUT=1h"))
	audience, written := newAudience(b), 0
	for range readers {
		audience.join(stack.Events.URL, "", stack.Admin.Key)
	}
	residentAfter := func(total int) float64 {
		for ; written < total; written += valueBytes {
			stack.Admin.Call(ledger.LocksContract, "set", map[string]string{
				"key": fmt.Sprint("key-", written), "value": strings.Repeat("x", valueBytes),
			}).Want(http.StatusOK)
		}
		return metric(b, stack.Events, "process_resident_memory_bytes")
	}
	near, far := residentAfter(20<<20), residentAfter(200<<20)
	if open := metric(b, stack.Events, "indenture_events_streams"); open < readers {
		b.Fatalf("%v streams are left", open)
	}
	b.ReportMetric(far/near, "memory-at-10x-behind")
	b.ReportMetric(far/(1<<20), "MiB")
	b.ReportMetric(0, "ns/op")
}

// BenchmarkReplay writes signed transfers as fast as the ledger takes them, and then reads their
// messages from the store of a service that has just started.
func BenchmarkReplay(b *testing.B) {
	const transfers = replayedRuns * runSize
	stack := stacktest.Services(b)
	runs := signRuns(stack.Admin)
	from, spent := head(stack.Admin)+1, eventsCPU(b, stack)

	began, client := time.Now(), stack.Admin.At(stack.Executor.URL).Ledger()
	var writers sync.WaitGroup
	for part := range slices.Chunk(runs, len(runs)/4) {
		writers.Go(func() {
			for _, run := range part {
				response, err := client.Open(b.Context(), http.MethodPost, "/v1/transactions?brief=true&wait=60s", nil,
					run)
				if err != nil {
					b.Error(err)
					return
				}
				_ = response.Body.Close()
			}
		})
	}
	writers.Wait()
	writing, last := time.Since(began), head(stack.Admin)
	stacktest.Eventually(b, "the feed is stored", func() bool {
		time.Sleep(time.Second) // asking for metrics costs CPU too
		return metric(b, stack.Events, "indenture_events_head_block") == float64(last) &&
			metric(b, stack.Events, "indenture_events_unstored_blocks") == 0
	})
	spent = eventsCPU(b, stack) - spent
	stored := metric(b, stack.Events, "indenture_events_stored_bytes")
	b.ReportMetric(metric(b, stack.Events, "process_resident_memory_bytes")/(1<<20), "MiB-following")
	stack.Events.Restart()

	began = time.Now()
	response := must(stack.Admin.At(stack.Events.URL).Ledger().Open(b.Context(), http.MethodGet,
		fmt.Sprint("/v1/events?from_block=", from), nil, nil))
	defer func() { _ = response.Body.Close() }()
	lines, executed := bufio.NewScanner(response.Body), 0
	lines.Buffer(make([]byte, 1<<20), 16<<20)
	for end := fmt.Appendf(nil, "-%d-0-%d", last+1, last); lines.Scan() && !bytes.HasSuffix(lines.Bytes(), end); {
		if bytes.HasPrefix(lines.Bytes(), []byte(`data: {"msg_type":"ApplyTrx"`)) &&
			bytes.Contains(lines.Bytes(), []byte(`"executed"`)) {
			executed++
		}
	}
	replaying := time.Since(began)
	if executed != transfers {
		b.Fatalf("replayed %d executed transfers of %d", executed, transfers)
	}
	b.ReportMetric(metric(b, stack.Events, "process_resident_memory_bytes")/(1<<20), "MiB-replaying")
	b.ReportMetric(writing.Seconds()/replaying.Seconds(), "replay-vs-write")
	b.ReportMetric(transfers/writing.Seconds(), "written/s")
	b.ReportMetric(transfers/replaying.Seconds(), "replayed/s")
	b.ReportMetric(float64(spent.Microseconds())/transfers, "cpu-µs/followed")
	b.ReportMetric(stored/transfers, "stored-B/transfer")
	b.ReportMetric(0, "ns/op")
}

// signRuns funds accounts, and returns batches of transfers among them.
func signRuns(admin *stacktest.Client) (runs [][]byte) {
	public, private, _ := ed25519.GenerateKey(nil)
	names := make([]string, 100)
	for i := range names {
		names[i] = fmt.Sprint("holder-", i)
		admin.Post("/v1/accounts", map[string]any{"name": names[i], "public_key": []byte(public)}).
			Want(http.StatusCreated)
	}
	admin.CreateToken("EUR", "1000", names...)
	claims := ledger.Claims{
		Ledger: admin.Get("/v1/ledger").Field("id"), Exp: float64(time.Now().Add(ledger.DefaultLifetime).Unix()),
	}
	for range replayedRuns {
		var run []byte
		for i := range runSize {
			args := jsonx.MustMarshal(transferArgs(names[(i+len(names)/2)%len(names)]))
			claims.Sender, claims.Nonce, claims.Actions = names[i%len(names)], ledger.NewNonce(), []ledger.Action{
				{Contract: "token", Action: "transfer", Args: args},
			}
			run = append(append(run, ledger.Sign(claims, private).Body...), '\n')
		}
		runs = append(runs, run)
	}
	return runs
}

// eventsCPU is the time used so far by the events service and by its connections' side of Postgres.
func eventsCPU(b *testing.B, stack *stacktest.Stack) time.Duration {
	spent := time.Duration(metric(b, stack.Events, "process_cpu_seconds_total") * float64(time.Second))
	rows := must(connect(b, stack.Postgres.URL()).Query(b.Context(),
		`SELECT pid FROM pg_stat_activity WHERE application_name = 'indenture-events'`))
	for _, pid := range must(pgx.CollectRows(rows, pgx.RowTo[int])) {
		const tick, userField = 10 * time.Millisecond, 13
		fields := strings.Fields(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid)))))
		spent += tick * time.Duration(number(fields[userField])+number(fields[userField+1]))
	}
	return spent
}
