package link

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/platform/socket"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// pair is a gateway and a service.
type pair struct {
	*testing.T
	service, gateway *httptest.Server
	links            Server
	// stop ends the service's context.
	stop   context.CancelFunc
	opened atomic.Int64
}

func newPair(t *testing.T, handler http.HandlerFunc) *pair {
	t.Parallel()
	running, stop := context.WithCancel(t.Context())
	p := &pair{T: t, links: Server{Handler: handler}, stop: stop}
	p.service = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.opened.Add(1)
		p.links.Serve(running, w, r)
	}))
	client := NewClient(p.service.URL+"/feed", new(http.Transport))
	p.gateway = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := client.Forward(w, r, func(*http.Response) {}); err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
		}
	}))
	p.gateway.Config.ConnContext = socket.WithConn
	p.gateway.Start()
	t.Cleanup(func() { p.gateway.Close(); p.service.Close(); p.links.Wait() })
	return p
}

func (p *pair) get(query string) *http.Response {
	response := must((&http.Client{Timeout: time.Minute}).Get(p.gateway.URL + "/feed?" + query))
	p.Cleanup(func() { _ = response.Body.Close() })
	return response
}

func TestAnAnswerArrivesAsItWasGiven(t *testing.T) {
	large := strings.Repeat("0123456789", windowBytes)
	p := newPair(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header()["Vary"] = []string{r.URL.RawQuery, r.UserAgent()}
		switch r.URL.RawQuery {
		case "refuse=%zz;":
			w.Header().Set("Content-Length", "2")
			w.WriteHeader(http.StatusGone)
			fmt.Fprint(w, "no")
		case "large":
			fmt.Fprint(w, large)
		}
	})
	for query, want := range map[string]string{"refuse=%zz;": "410 no", "large": "200 " + large, "empty": "200 "} {
		response := p.get(query)
		got := fmt.Sprintf("%d %s", response.StatusCode, must(io.ReadAll(response.Body)))
		if vary := response.Header["Vary"]; got != want || len(vary) != 2 || vary[0] != query {
			t.Errorf("%s: got %.40q with %v", query, got, response.Header)
		}
	}
}

func TestStreamsShareFewLinksAndEndCleanlyWithTheService(t *testing.T) {
	const streams = 3 * minChoice
	var begun sync.WaitGroup
	begun.Add(streams)
	p := newPair(t, func(w http.ResponseWriter, r *http.Request) {
		w.(http.Flusher).Flush()
		begun.Done()
		begun.Wait()
		Of(r).Offer([]byte("for all\n"))
		<-r.Context().Done()
		fmt.Fprint(w, "for ", r.URL.RawQuery)
	})
	var bodies []*bufio.Reader
	for i := range streams {
		bodies = append(bodies, bufio.NewReader(p.get(fmt.Sprint(i)).Body))
	}
	for _, body := range bodies {
		if line := must(body.ReadString('\n')); line != "for all\n" {
			t.Fatalf("got %q", line)
		}
	}
	p.stop()
	for i, body := range bodies {
		if rest, err := io.ReadAll(body); err != nil || string(rest) != fmt.Sprint("for ", i) {
			t.Errorf("stream %d ended with %q, %v", i, rest, err)
		}
	}
	if p.opened.Load() != minChoice {
		t.Errorf("%d links were opened", p.opened.Load())
	}
}

func TestAReaderWhoLeavesEndsItsRequestAndABrokenLinkShows(t *testing.T) {
	ended, streams := make(chan struct{}, 2), make(chan *Stream, 2)
	p := newPair(t, func(w http.ResponseWriter, r *http.Request) {
		streams <- Of(r)
		w.(http.Flusher).Flush()
		<-r.Context().Done()
		ended <- struct{}{}
	})
	_ = p.get("").Body.Close()
	<-ended
	<-streams
	response := p.get("")
	_ = (<-streams).link.conn.Close()
	if _, err := io.ReadAll(response.Body); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v", err)
	}
}

func TestWhatGoesToManyStreamsIsSentOnce(t *testing.T) {
	out, text := newOutbox(), make([]byte, 1000)
	for stream := range uint32(maxStreams) {
		out.add(kindData, stream, text)
	}
	if want := len(text) + maxStreams*frameHeaderBytes; len(out.queued) != want {
		t.Errorf("%d bytes are queued, not %d", len(out.queued), want)
	}
}

func TestALinkThatBreaksTheRulesIsClosed(t *testing.T) {
	p := newPair(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	request := func(line string) []byte { return []byte(line + " HTTP/1.1\r\nHost: x\r\n\r\n") }
	for name, fill := range map[string]func(*outbox){
		"another path":   func(o *outbox) { o.add(kindOpen, 1, request("GET /other")) },
		"another method": func(o *outbox) { o.add(kindOpen, 1, request("DELETE /feed")) },
		"a short credit": func(o *outbox) { o.add(kindCredit, 1, nil) },
		"a large frame":  func(o *outbox) { o.add(kindOpen, 1, make([]byte, maxPayloadBytes+1)) },
		"too many streams": func(o *outbox) {
			for stream := range uint32(maxStreams + 1) {
				o.add(kindOpen, stream, request("GET /feed"))
			}
		},
	} {
		conn, out := must(net.Dial("tcp", p.service.Listener.Addr().String())), newOutbox()
		fill(out)
		_ = conn.SetDeadline(time.Now().Add(silenceLimit / 2))
		_, _ = conn.Write(append(request("GET /feed"), out.queued...))
		_, err := io.ReadAll(conn)
		if failure, ok := errors.AsType[net.Error](err); ok && failure.Timeout() {
			t.Errorf("%s: it stays open", name)
		}
		_ = conn.Close()
	}
}
