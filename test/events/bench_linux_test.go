package events_test

import (
	"bufio"
	"bytes"
	"crypto/ed25519"
	"fmt"
	"net"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/internal/jsonx"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/stacktest"
)

// Each benchmark is one whole run:
//
//	go test ./test/events -run '^$' -bench . -benchtime 1x

const (
	callsPerSec  = 20
	liveCalls    = 10 * callsPerSec
	replayedRuns = 100
	runSize      = 500
)

// BenchmarkSubscribers runs the same calls with one unfiltered subscriber and with thousands.
func BenchmarkSubscribers(b *testing.B) {
	for _, count := range []int{2500, 5000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) { fanOut(b, count) })
	}
}

func fanOut(b *testing.B, subscribers int) {
	stack := stacktest.Services(b)
	stack.Admin.CreateAccount("bob")
	stack.Admin.CreateToken("EUR", "1000", "admin")
	db := connect(b, stack.Postgres.URL())
	for _, statement := range []string{"ALTER SYSTEM SET log_statement = 'all'", "ALTER SYSTEM SET log_parameter_max_length = 0", "SELECT pg_reload_conf()"} {
		must(db.Exec(b.Context(), statement))
	}
	// These are the queries of all services, so none that a subscriber causes can hide in another.
	queries := func() float64 {
		return float64(len(regexp.MustCompile(`LOG:  (execute|statement)`).FindAllIndex(must(os.ReadFile(stack.Postgres.LogPath())), -1)))
	}
	resident := func() float64 { return metric(b, stack.Events, "process_resident_memory_bytes") }

	audience := newAudience(b)
	audience.join(stack, 1)
	before := queries()
	audience.listen(stack.Admin)
	alone, residentAlone := queries()-before, resident()

	audience.join(stack, subscribers-1)
	before, spent := queries(), metric(b, stack.Events, "process_cpu_seconds_total")
	delays := audience.listen(stack.Admin)
	b.ReportMetric((metric(b, stack.Events, "process_cpu_seconds_total")-spent)*1e6/float64(len(delays)), "cpu-µs/delivery")
	b.ReportMetric((queries()-before)/alone, "queries-vs-one-subscriber")
	b.ReportMetric((resident()-residentAlone)/1024/float64(subscribers-1), "KiB/subscriber")
	b.ReportMetric(delays[len(delays)/2].Seconds()*1000, "p50-ms")
	b.ReportMetric(delays[len(delays)*99/100].Seconds()*1000, "p99-ms")
	b.ReportMetric(0, "ns/op")
}

// audience reads all its streams through one epoll, to take as little as it can of the cores that
// it shares with the service.
type audience struct {
	*testing.B
	poll    int
	streams map[int32]*listener
}

type listener struct {
	unread []byte // the end of a line that is not whole yet
	blocks int
}

func newAudience(b *testing.B) *audience {
	a := &audience{b, must(syscall.EpollCreate1(syscall.EPOLL_CLOEXEC)), map[int32]*listener{}}
	b.Cleanup(func() { _ = syscall.Close(a.poll) })
	return a
}

func (a *audience) join(stack *stacktest.Stack, count int) {
	for range count {
		conn, err := net.Dial("tcp", strings.TrimPrefix(stack.Events.URL, "http://"))
		check(a, err)
		a.Cleanup(func() { _ = conn.Close() })
		fmt.Fprintf(conn, "GET /v1/events HTTP/1.1\r\nHost: events\r\nAuthorization: Bearer %s\r\n\r\n", stack.Admin.Key)
		if status, err := bufio.NewReader(conn).ReadString('\n'); !strings.Contains(status, "200") {
			a.Fatalf("got %q, %v", status, err)
		}
		check(a, must(conn.(*net.TCPConn).SyscallConn()).Control(func(fd uintptr) {
			check(a, syscall.EpollCtl(a.poll, syscall.EPOLL_CTL_ADD, int(fd), &syscall.EpollEvent{Events: syscall.EPOLLIN, Fd: int32(fd)}))
			a.streams[int32(fd)] = new(listener)
		}))
	}
}

// listen makes calls at a steady rate, and returns for every block and stream, in ascending order, the
// time to its CommitBlock from its timestamp. That is taken before the commit, so they err upwards.
func (a *audience) listen(caller *stacktest.Client) (delays []time.Duration) {
	client, first := caller.Ledger(), head(caller)
	var calls sync.WaitGroup
	defer calls.Wait()
	calls.Go(func() {
		tick := time.Tick(time.Second / callsPerSec)
		for range liveCalls {
			<-tick
			if _, err := client.Call(a.Context(), "token", "transfer", transferArgs("bob")); err != nil {
				a.Error(err)
			}
		}
	})
	ready, buffer := make([]syscall.EpollEvent, 1024), make([]byte, 256<<10)
	delays = make([]time.Duration, 0, liveCalls*len(a.streams))
	for began := time.Now(); len(delays) < cap(delays); {
		if time.Since(began) > stacktest.Patience {
			a.Fatalf("%d of %d blocks arrived", len(delays), cap(delays))
		}
		count, _ := syscall.EpollWait(a.poll, ready, 1000)
		for _, event := range ready[:max(count, 0)] {
			stream := a.streams[event.Fd]
			kept := copy(buffer, stream.unread)
			read, err := syscall.Read(int(event.Fd), buffer[kept:])
			if read <= 0 {
				a.Fatalf("a stream ended: %v", err)
			}
			delays = stream.scan(buffer[:kept+read], delays)
		}
		time.Sleep(time.Millisecond) // the service then has no reader to wake with each write
	}
	made := int(head(caller) - first)
	for _, stream := range a.streams {
		if stream.blocks != made {
			a.Fatalf("a stream got %d blocks", stream.blocks)
		}
		stream.blocks = 0
	}
	slices.Sort(delays)
	return delays
}

func (l *listener) scan(text []byte, delays []time.Duration) []time.Duration {
	whole := bytes.LastIndex(text, []byte("\n\n")) + 1
	l.unread, text = append(l.unread[:0], text[whole:]...), text[:whole]
	for ; ; l.blocks++ {
		var found bool
		if _, text, found = bytes.Cut(text, []byte(`"CommitBlock"`)); !found {
			return delays
		}
		_, stamp, _ := bytes.Cut(text, []byte(`"block_time":"`))
		delays = append(delays, time.Since(must(time.Parse(time.RFC3339Nano, string(stamp[:bytes.IndexByte(stamp, '"')])))))
	}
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
				response, err := client.Open(b.Context(), http.MethodPost, "/v1/transactions?brief=true&wait=60s", nil, run)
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
		return metric(b, stack.Events, "indenture_events_head_block") == float64(last) && metric(b, stack.Events, "indenture_events_unstored_blocks") == 0
	})
	spent = eventsCPU(b, stack) - spent
	stored := metric(b, stack.Events, "indenture_events_stored_bytes")
	b.ReportMetric(metric(b, stack.Events, "process_resident_memory_bytes")/(1<<20), "MiB-following")
	stack.Events.Restart()

	began = time.Now()
	response := must(stack.Admin.At(stack.Events.URL).Ledger().Open(b.Context(), http.MethodGet, fmt.Sprint("/v1/events?from_block=", from), nil, nil))
	defer func() { _ = response.Body.Close() }()
	lines, executed := bufio.NewScanner(response.Body), 0
	lines.Buffer(make([]byte, 1<<20), 16<<20)
	for end := fmt.Appendf(nil, "-%d-0-%d", last+1, last); lines.Scan() && !bytes.HasSuffix(lines.Bytes(), end); {
		if bytes.HasPrefix(lines.Bytes(), []byte(`data: {"msg_type":"ApplyTrx"`)) && bytes.Contains(lines.Bytes(), []byte(`"executed"`)) {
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
		admin.Post("/v1/accounts", map[string]any{"name": names[i], "public_key": []byte(public)}).Want(http.StatusCreated)
	}
	admin.CreateToken("EUR", "1000", names...)
	claims := ledger.Claims{Ledger: admin.Get("/v1/ledger").Field("id"), Exp: float64(time.Now().Add(ledger.DefaultLifetime).Unix())}
	for range replayedRuns {
		var run []byte
		for i := range runSize {
			args := jsonx.MustMarshal(transferArgs(names[(i+len(names)/2)%len(names)]))
			claims.Sender, claims.Nonce, claims.Actions = names[i%len(names)], ledger.NewNonce(), []ledger.Action{{Contract: "token", Action: "transfer", Args: args}}
			run = append(append(run, ledger.Sign(claims, private).Body...), '\n')
		}
		runs = append(runs, run)
	}
	return runs
}

// eventsCPU is the time used so far by the events service and by its connections' side of Postgres.
func eventsCPU(b *testing.B, stack *stacktest.Stack) time.Duration {
	spent := time.Duration(metric(b, stack.Events, "process_cpu_seconds_total") * float64(time.Second))
	rows := must(connect(b, stack.Postgres.URL()).Query(b.Context(), `SELECT pid FROM pg_stat_activity WHERE application_name = 'indenture-events'`))
	for _, pid := range must(pgx.CollectRows(rows, pgx.RowTo[int])) {
		const tick, userField = 10 * time.Millisecond, 13
		fields := strings.Fields(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid)))))
		spent += tick * time.Duration(number(fields[userField])+number(fields[userField+1]))
	}
	return spent
}
