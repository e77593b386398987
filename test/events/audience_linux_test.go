package events_test

import (
	"bufio"
	"bytes"
	"fmt"
	"net"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/indenture/indenture/internal/testkit/stacktest"
)

// audience reads its streams through one epoll a core, to take as little as it can of the cores that
// it shares with the service.
type audience struct {
	*testing.B
	sections []*section
	size     int
}

type section struct {
	poll    int
	streams map[int32]*listener
}

type listener struct {
	unread []byte // the end of a frame that is not whole yet
	blocks int
}

func newAudience(b *testing.B) *audience {
	a := &audience{B: b}
	for range runtime.GOMAXPROCS(0) {
		poll := must(syscall.EpollCreate1(syscall.EPOLL_CLOEXEC))
		b.Cleanup(func() { _ = syscall.Close(poll) })
		a.sections = append(a.sections, &section{poll, map[int32]*listener{}})
	}
	return a
}

func (a *audience) join(url, query, key string) {
	conn, err := net.Dial("tcp", strings.TrimPrefix(url, "http://"))
	check(a, err)
	fmt.Fprintf(conn, "GET /v1/events?%s HTTP/1.1\r\nHost: events\r\nAuthorization: Bearer %s\r\n\r\n", query, key)
	if status, err := bufio.NewReader(conn).ReadString('\n'); !strings.Contains(status, "200") {
		a.Fatalf("got %q, %v", status, err)
	}
	// Only a copy stays open. Go's own poller watches conn, and would wake a thread for each delivery.
	check(a, must(conn.(*net.TCPConn).SyscallConn()).Control(func(original uintptr) {
		fd, seats := must(syscall.Dup(int(original))), a.sections[a.size%len(a.sections)]
		a.Cleanup(func() { _ = syscall.Close(fd) })
		check(a, syscall.EpollCtl(seats.poll, syscall.EPOLL_CTL_ADD, fd,
			&syscall.EpollEvent{Events: syscall.EPOLLIN, Fd: int32(fd)}))
		seats.streams[int32(fd)] = new(listener)
	}))
	check(a, conn.Close())
	a.size++
}

// listen makes calls at a steady rate, and returns for every block and stream, in ascending order, the
// time to its CommitBlock from its timestamp. That is taken before the commit, so they err upwards.
func (a *audience) listen(caller *stacktest.Client) []time.Duration {
	client, first := caller.Ledger(), head(caller)
	var reading sync.WaitGroup
	delays := make([][]time.Duration, len(a.sections))
	for i, seats := range a.sections {
		reading.Go(func() { delays[i] = seats.read(a) })
	}
	began := time.Now()
	for i := range liveCalls {
		// A late call does not put off the next, so a slow service gets no lighter load.
		time.Sleep(time.Until(began.Add(time.Duration(i+1) * time.Second / callsPerSec)))
		if _, err := client.Call(a.Context(), "token", "transfer", transferArgs("bob")); err != nil {
			a.Error(err)
		}
	}
	rate := liveCalls / time.Since(began).Seconds()
	a.ReportMetric(rate, "calls/s")
	if rate < 0.98*callsPerSec {
		a.Errorf("only %.1f calls a second were made", rate)
	}
	reading.Wait()
	made := int(head(caller) - first)
	for _, seats := range a.sections {
		for _, stream := range seats.streams {
			if stream.blocks != made {
				a.Fatalf("a stream got %d blocks of %d", stream.blocks, made)
			}
			stream.blocks = 0
		}
	}
	return slices.Sorted(slices.Values(slices.Concat(delays...)))
}

func (s *section) read(t testing.TB) []time.Duration {
	ready, buffer := make([]syscall.EpollEvent, len(s.streams)+1), make([]byte, 256<<10)
	delays := make([]time.Duration, 0, liveCalls*len(s.streams))
	for began := time.Now(); len(delays) < cap(delays) && time.Since(began) < stacktest.Patience; {
		count, _ := syscall.EpollWait(s.poll, ready, 1000)
		for _, event := range ready[:max(count, 0)] {
			stream := s.streams[event.Fd]
			kept := copy(buffer, stream.unread)
			// The socket is ready, so the runtime need not prepare for the call to block.
			read, _, errno := unix.RawSyscall6(unix.SYS_RECVFROM, uintptr(event.Fd),
				uintptr(unsafe.Pointer(&buffer[kept])), uintptr(len(buffer)-kept), 0, 0, 0)
			if read == 0 || errno != 0 {
				t.Errorf("a stream ended: %v", errno)
				return delays
			}
			delays = stream.scan(buffer[:kept+int(read)], delays)
		}
		time.Sleep(time.Millisecond) // the service then has no reader to wake with each write
	}
	return delays
}

func (l *listener) scan(text []byte, delays []time.Duration) []time.Duration {
	whole := bytes.LastIndex(text, []byte("\n\n")) + 1
	l.unread, text = append(l.unread[:0], text[whole:]...), text[:whole]
	for ; ; l.blocks++ {
		var found bool
		_, text, found = bytes.Cut(text, []byte(`CommitBlock"`))
		if !found {
			return delays
		}
		_, stamp, _ := bytes.Cut(text, []byte(`_time":"`))
		delays = append(delays,
			time.Since(must(time.Parse(time.RFC3339Nano, string(stamp[:bytes.IndexByte(stamp, '"')])))))
	}
}
