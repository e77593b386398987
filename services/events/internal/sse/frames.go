package sse

import (
	"time"

	"github.com/indenture/indenture/services/events/internal/feed"
	"github.com/indenture/indenture/services/events/internal/message"
)

const (
	// A stream is never silent for two heartbeats, which is well inside a proxy's usual minute.
	heartbeat = 5 * time.Second
	// cursorDelay is how long a filtered stream may keep to itself that its cursor has moved.
	cursorDelay = time.Second
	retryLine   = "retry: 1000\n"
	frameEnd    = "\n\n"
	// writeBytes is about the size of one write. A larger message is never copied.
	writeBytes = 32 << 10
)

var batchLimit = feed.Limit{Messages: 128, Bytes: writeBytes}

func isLarge(item message.Item) bool { return len(item.Data) > writeBytes }

// appendFields adds a message's frame up to its data.
func appendFields(frames []byte, item *message.Item) []byte {
	frames = item.Cursor.Append(append(frames, "id: "...))
	return append(append(append(frames, "\nevent: "...), item.Type.String()...), "\ndata: "...)
}

// appendCursor adds a frame without data, which moves the reader's last event id and fires no event.
func appendCursor(frames []byte, at message.Cursor) []byte {
	return append(at.Append(append(frames, "id: "...)), frameEnd...)
}

// appendFiller adds what is due, if anything, to a stream that has had no message for a while.
func appendFiller(frames []byte, at, told message.Cursor, silence time.Duration) []byte {
	switch {
	case at != told && silence >= cursorDelay:
		return appendCursor(frames, at)
	case silence >= heartbeat:
		return append(frames, ": heartbeat"+frameEnd...)
	default:
		return frames
	}
}
