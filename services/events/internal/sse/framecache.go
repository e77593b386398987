package sse

import (
	"slices"
	"sync"
	"time"
	"unique"

	"github.com/indenture/indenture/internal/platform/socket"
	"github.com/indenture/indenture/services/events/internal/feed"
	"github.com/indenture/indenture/services/events/internal/message"
)

// frameCacheBytes is how much text a frameCache keeps for the streams to come, before it starts afresh. It must
// exceed the largest batch in both forms.
const frameCacheBytes = 8 * writeBytes

// maxWork is a few milliseconds of filtering. Past it in one pass, the streams with further filters
// read for themselves, on all cores, and the relay's other streams do not wait for them.
const maxWork = 8 << 20

// frameCache makes the frames of one view, once for all streams with the same filter and cursor. What it
// returns is good until it is next asked for a batch.
type frameCache struct {
	view  *feed.View
	batch feed.Batch
	// index points into rendered. A map would allocate each value of that size.
	index    map[batchKey]int
	rendered []renderedBatch
	texts    []byte
	work     int
}

type batchKey struct {
	filter unique.Handle[string]
	at     message.Cursor
}

// text is some frames as they go to a socket, under HTTP/1.0 and HTTP/1.1.
type text struct{ plain, chunk []byte }

type renderedBatch struct {
	// ready is false if the batch is for the stream itself to read.
	ready    bool
	text     text
	messages int
	// at follows the batch, and told its last message.
	at, told message.Cursor
	caughtUp bool
	// sealed is the batch's Sealed.
	sealed []*message.Detail
}

var frameCaches = sync.Pool{New: func() any { return &frameCache{index: map[batchKey]int{}} }}

func borrowFrameCache(view *feed.View) *frameCache {
	c := frameCaches.Get().(*frameCache)
	c.view, c.work = view, 0
	return c
}

func (c *frameCache) release() {
	c.forget()
	c.view, c.batch.Sealed = nil, nil
	frameCaches.Put(c)
}

func (c *frameCache) forget() {
	clear(c.index)
	clear(c.rendered)
	c.rendered, c.texts = c.rendered[:0], c.texts[:0]
}

// after returns a stream's next batch.
func (c *frameCache) after(s *stream) renderedBatch {
	if len(c.texts) > frameCacheBytes {
		c.forget()
	}
	key := batchKey{s.filterKey, s.at}
	i, found := c.index[key]
	if !found {
		i, c.rendered = len(c.rendered), append(c.rendered, c.render(s.at, s.filter))
		c.index[key] = i
	}
	return c.rendered[i]
}

func (c *frameCache) render(from message.Cursor, filter *message.Filter) renderedBatch {
	if c.work > maxWork && filter.Selective() {
		return renderedBatch{}
	}
	recent := c.view.ReadRecent(from, filter, batchLimit, &c.batch)
	c.work += c.batch.Work
	if !recent || slices.ContainsFunc(c.batch.Items, isLarge) {
		return renderedBatch{}
	}
	rendered, start := renderedBatch{
		ready: true, messages: len(c.batch.Items), at: c.batch.Next, caughtUp: c.batch.Wait != nil,
		sealed: c.batch.Sealed,
	}, len(c.texts)
	for i := range c.batch.Items {
		item := &c.batch.Items[i]
		c.texts, rendered.told = append(append(appendFields(c.texts, item), item.Data...), frameEnd...), item.Cursor
	}
	rendered.text = c.textFrom(start)
	return rendered
}

func (c *frameCache) filler(at, told message.Cursor, silence time.Duration) text {
	start := len(c.texts)
	c.texts = appendFiller(c.texts, at, told, silence)
	return c.textFrom(start)
}

func (c *frameCache) textFrom(start int) text {
	plain := c.texts[start:]
	if len(plain) == 0 {
		return text{}
	}
	c.texts = socket.AppendChunk(c.texts, plain)
	return text{plain: plain, chunk: c.texts[start+len(plain):]}
}
