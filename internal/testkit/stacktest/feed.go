package stacktest

import (
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/tmaxmax/go-sse"
)

const maxMessageBytes = 32 << 20

// Message is one of the feed's.
type Message struct {
	Cursor, Type string
	Data         []byte
}

// Field is the function Field of the data.
func (m Message) Field(path string) string { return Field(m.Data, path) }

// Feed is one connection to /v1/events.
type Feed struct {
	// Messages is closed when the connection ends.
	Messages <-chan Message
	t        testing.TB
}

// Events subscribes with a query such as "from_block=1&type=ApplyTrx", until the test ends.
func (c *Client) Events(query string, headers ...string) *Feed {
	c.t.Helper()
	response, err := c.open(http.MethodGet, "/v1/events?"+query, nil, headers)
	if err != nil {
		c.t.Fatal(err)
	}
	c.t.Cleanup(func() { _ = response.Body.Close() })
	if response.StatusCode != http.StatusOK {
		body, _ := io.ReadAll(response.Body)
		c.t.Fatalf("GET /v1/events?%s: %s: %s", query, response.Status, body)
	}
	messages := make(chan Message)
	go func() {
		defer close(messages)
		for event, err := range sse.Read(response.Body, &sse.ReadConfig{MaxEventSize: maxMessageBytes}) {
			if err != nil {
				return
			}
			if event.Data == "" {
				continue
			}
			select {
			case messages <- Message{event.LastEventID, event.Type, []byte(event.Data)}:
			case <-c.t.Context().Done():
				return
			}
		}
	}()
	return &Feed{messages, c.t}
}

// Next waits for a message.
func (f *Feed) Next() Message {
	f.t.Helper()
	select {
	case message, open := <-f.Messages:
		if !open {
			f.t.Fatal("the feed ended")
		}
		return message
	case <-time.After(Patience):
		f.t.Fatal("the feed is silent")
		return Message{}
	}
}
