// Package link carries many streamed answers over one connection, from a service to a gateway.
//
// A plain proxy reads each stream from one socket and writes it to another, which triples the system
// calls of a delivery. Over a link, what goes to many streams is sent once and read once, so only the
// write to each reader is left. Each stream is still an HTTP request of its own, which the service
// authenticates, limits and ends. A link itself proves nothing, so the gateway needs no secret.
package link

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"sync"
	"time"
)

// Protocol is the value of the Upgrade header that asks for a link.
const Protocol = "indenture-link/1"

const (
	// maxStreams is how many streams one link carries.
	maxStreams = 256
	// A stream's next write waits while windowBytes have not reached its reader's socket. That bounds
	// what the gateway holds for a slow reader, and keeps that reader from holding up the link.
	windowBytes = 64 << 10
	// maxPayloadBytes is above the largest header of a request, and the largest offer.
	maxPayloadBytes = 256 << 10
	// maxQueuedBytes is how much the service queues for one link before its streams wait.
	maxQueuedBytes = 512 << 10

	pingInterval = 2 * time.Second
	// silenceLimit ends a link whose other end is frozen or gone, and one that carries nothing.
	silenceLimit = 10 * time.Second
	// endGrace is how long a stream that is ending may take over its last writes.
	endGrace = time.Second
)

// A frame is its kind, the number of its stream and the length of its payload, and then the payload.
const frameHeaderBytes = 1 + 4 + 4

type kind byte

// The gateway sends the first three kinds, and the service the rest.
const (
	kindOpen    kind = iota + 1 // an HTTP request
	kindCancel                  // the request's context has ended
	kindCredit                  // a number of bytes that have reached the reader's socket
	kindHead                    // the stream's account, a newline, and the head of an HTTP response
	kindData                    // a part of the body
	kindRepeat                  // the payload of the link's last kindData, for this stream too
	kindEnd                     // the body is complete
	kindAbort                   // the body is cut short
	kindPing                    // the service is alive
	kindClosing                 // the service is stopping, and wants no new stream
)

type frame struct {
	kind    kind
	stream  uint32
	payload []byte
}

func readFrame(in *bufio.Reader) (frame, error) {
	header, err := in.Peek(frameHeaderBytes)
	if err != nil {
		return frame{}, err
	}
	f, size := frame{kind: kind(header[0]), stream: binary.BigEndian.Uint32(header[1:])},
		binary.BigEndian.Uint32(header[5:])
	if size > maxPayloadBytes {
		return frame{}, fmt.Errorf("a frame has %d bytes, and may have %d", size, maxPayloadBytes)
	}
	_, _ = in.Discard(frameHeaderBytes) // they have been peeked at
	f.payload = make([]byte, size)
	_, err = io.ReadFull(in, f.payload)
	return f, err
}

// outbox gathers the frames that are queued during one write into the next.
type outbox struct {
	filled chan struct{}

	mutex    sync.Mutex
	queued   []byte
	lastData []byte
	// emptied is made for the first who waits for room, and closed when there is.
	emptied chan struct{}
}

func newOutbox() *outbox { return &outbox{filled: make(chan struct{}, 1)} }

// add never waits. Whoever could add without end asks whenFull first.
func (o *outbox) add(k kind, stream uint32, payload []byte) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if k == kindData && bytes.Equal(payload, o.lastData) {
		k, payload = kindRepeat, nil
	} else if k == kindData {
		o.lastData = append(o.lastData[:0], payload...)
	}
	if len(o.queued) == 0 {
		signal(o.filled)
	}
	o.queued = binary.BigEndian.AppendUint32(append(o.queued, byte(k)), stream)
	o.queued = append(binary.BigEndian.AppendUint32(o.queued, uint32(len(payload))), payload...)
}

// whenFull returns nil if there is room, and otherwise a channel that is closed when there is.
func (o *outbox) whenFull() <-chan struct{} {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if len(o.queued) < maxQueuedBytes {
		return nil
	}
	if o.emptied == nil {
		o.emptied = make(chan struct{})
	}
	return o.emptied
}

// run writes the frames until done is closed or a write fails.
func (o *outbox) run(out io.Writer, done <-chan struct{}) error {
	var writing []byte
	for {
		select {
		case <-o.filled:
		case <-done:
			return nil
		}
		o.mutex.Lock()
		writing, o.queued = o.queued, writing[:0]
		if o.emptied != nil {
			close(o.emptied)
			o.emptied = nil
		}
		o.mutex.Unlock()
		if _, err := out.Write(writing); err != nil {
			return err
		}
		if cap(writing) > maxPayloadBytes {
			writing = nil // a burst must not leave every link with large buffers
		}
	}
}

func signal(waiter chan<- struct{}) {
	select {
	case waiter <- struct{}{}:
	default:
	}
}
