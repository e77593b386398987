package link

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"time"
)

// minChoice is how many links a new stream is drawn among. With one, a load balancer would never get to
// spread a few hundred streams over a service's replicas.
const minChoice = 8

// ErrRefused means that the service, or a proxy before it, gave another answer than a link.
var ErrRefused = errors.New("the service did not agree to a link")

var (
	// errComplete is not io.EOF, which is what a link that breaks between two frames gives.
	errComplete = errors.New("the body is complete")
	errSilent   = errors.New("the link fell silent")
	errAborted  = errors.New("the service cut the stream short")
	errUnused   = errors.New("the link has no stream left")
)

// Client is the gateway's end of its links to one service. It opens them as streams come, and closes
// each with its last stream.
type Client struct {
	url       string
	transport http.RoundTripper
	writers   *writers

	mutex sync.Mutex
	// open are the links that take new streams, if they have room.
	open []*clientLink
}

// NewClient returns a client that asks for links at a URL. The transport must speak HTTP/1.1.
func NewClient(url string, transport http.RoundTripper) *Client {
	return &Client{url: url, transport: transport, writers: newWriters()}
}

type clientLink struct {
	client *Client
	out    *outbox
	// The client's mutex guards these.
	streams    map[uint32]*forwarded
	lastNumber uint32
}

// place puts a stream on a link.
func (c *Client) place(s *forwarded) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	roomy := slices.DeleteFunc(slices.Clone(c.open), func(l *clientLink) bool { return len(l.streams) >= maxStreams })
	if len(roomy) >= minChoice {
		s.link = roomy[rand.IntN(len(roomy))]
	} else {
		s.link = &clientLink{client: c, out: newOutbox(), streams: map[uint32]*forwarded{}}
		c.open = append(c.open, s.link)
		go s.link.run()
	}
	s.link.lastNumber++
	s.number = s.link.lastNumber
	s.link.streams[s.number] = s
}

// retire keeps new streams off a link. The caller holds the client's mutex.
func (l *clientLink) retire() {
	l.client.open = slices.DeleteFunc(l.client.open, func(other *clientLink) bool { return other == l })
}

func (l *clientLink) run() {
	err := l.carry()
	l.client.mutex.Lock()
	defer l.client.mutex.Unlock()
	l.retire()
	for _, s := range l.streams {
		s.end(err)
	}
}

// carry returns why the link has ended.
func (l *clientLink) carry() error {
	ctx, fail := context.WithCancelCause(context.Background())
	defer fail(nil)
	watchdog := time.AfterFunc(silenceLimit, func() { fail(errSilent) })
	defer watchdog.Stop()
	conn, err := l.client.dial(ctx)
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	go func() { fail(l.out.run(conn, ctx.Done())) }()

	var lastData []byte
	for in := bufio.NewReaderSize(watchedReader{conn, watchdog}, partBytes); ; {
		f, err := readFrame(in)
		if err != nil {
			fail(err)
			return context.Cause(ctx)
		}
		switch f.kind {
		case kindData:
			lastData = f.payload
		case kindRepeat:
			f.kind, f.payload = kindData, lastData
		}
		if err := l.take(f); err != nil {
			return err
		}
	}
}

func (c *Client) dial(ctx context.Context) (io.ReadWriteCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.url, nil)
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{"Connection": {"Upgrade"}, "Upgrade": {Protocol}}
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	conn, writable := response.Body.(io.ReadWriteCloser)
	if !writable || response.StatusCode != http.StatusSwitchingProtocols {
		_ = response.Body.Close()
		return nil, ErrRefused
	}
	return conn, nil
}

// take never waits for a reader.
func (l *clientLink) take(f frame) error {
	s, unused := l.find(f)
	switch {
	case f.kind == kindPing || f.kind == kindClosing:
	case s == nil:
		return fmt.Errorf("a frame of kind %d is for no stream", f.kind)
	case f.kind == kindHead:
		return s.begin(f.payload)
	case f.kind == kindData:
		s.add(f.payload)
	case f.kind == kindEnd:
		s.end(errComplete)
	case f.kind == kindAbort:
		s.end(errAborted)
	default:
		return fmt.Errorf("a frame of kind %d is not part of %s", f.kind, Protocol)
	}
	if unused {
		return errUnused
	}
	return nil
}

// find returns a frame's stream, and frees its place if that is its last frame.
func (l *clientLink) find(f frame) (s *forwarded, unused bool) {
	l.client.mutex.Lock()
	defer l.client.mutex.Unlock()
	s = l.streams[f.stream]
	if f.kind == kindEnd || f.kind == kindAbort {
		delete(l.streams, f.stream)
	}
	if f.kind == kindClosing || len(l.streams) == 0 {
		l.retire()
	}
	return s, len(l.streams) == 0
}

type watchedReader struct {
	io.Reader
	watchdog *time.Timer
}

func (r watchedReader) Read(p []byte) (int, error) {
	r.watchdog.Reset(silenceLimit)
	return r.Reader.Read(p)
}
