package sse

import (
	"slices"
	"sync"
	"time"
	"unique"

	"github.com/indenture/indenture/internal/socket"
	"github.com/indenture/indenture/services/events/internal/feed"
	"github.com/indenture/indenture/services/events/internal/message"
)

// pressBytes is how much text a press keeps for the streams to come, before it starts afresh. It must
// exceed the largest batch in both forms.
const pressBytes = 8 * writeBytes

// maxWork is a few milliseconds of filtering. Past it in one pass, the streams with further filters
// read for themselves, on all cores, and the relay's other streams do not wait for them.
const maxWork = 8 << 20

// press makes the frames of one view, once for all streams with the same filter and cursor. What it
// returns is good until it is next asked for a batch.
type press struct {
	view  *feed.View
	batch feed.Batch
	// index points into printed. A map would allocate each value of that size.
	index   map[place]int
	printed []printedBatch
	texts   []byte
	work    int
}

type place struct {
	filter unique.Handle[string]
	at     message.Cursor
}

// text is some frames as they go to a socket, under HTTP/1.0 and HTTP/1.1.
type text struct{ plain, chunk []byte }

type printedBatch struct {
	// ready is false if the batch is for the stream itself to read.
	ready    bool
	text     text
	messages int
	// at follows the batch, and told its last message.
	at, told message.Cursor
	caughtUp bool
}

var pressPool = sync.Pool{New: func() any { return &press{index: map[place]int{}} }}

func borrowPress(view *feed.View) *press {
	p := pressPool.Get().(*press)
	p.view, p.work = view, 0
	return p
}

func (p *press) release() {
	p.forget()
	p.view = nil
	pressPool.Put(p)
}

func (p *press) forget() {
	clear(p.index)
	clear(p.printed)
	p.printed, p.texts = p.printed[:0], p.texts[:0]
}

// after returns a stream's next batch.
func (p *press) after(s *stream) printedBatch {
	if len(p.texts) > pressBytes {
		p.forget()
	}
	key := place{s.filterKey, s.at}
	i, found := p.index[key]
	if !found {
		i, p.printed = len(p.printed), append(p.printed, p.print(s.at, s.filter))
		p.index[key] = i
	}
	return p.printed[i]
}

func (p *press) print(from message.Cursor, filter *message.Filter) printedBatch {
	if p.work > maxWork && filter.Selective() {
		return printedBatch{}
	}
	recent := p.view.ReadRecent(from, filter, batchLimit, &p.batch)
	if p.work += p.batch.Work; !recent || slices.ContainsFunc(p.batch.Items, isLarge) {
		return printedBatch{}
	}
	printed, start := printedBatch{ready: true, messages: len(p.batch.Items), at: p.batch.Next, caughtUp: p.batch.Wait != nil}, len(p.texts)
	for i := range p.batch.Items {
		item := &p.batch.Items[i]
		p.texts, printed.told = append(append(appendFields(p.texts, item), item.Data...), frameEnd...), item.Cursor
	}
	printed.text = p.textFrom(start)
	return printed
}

func (p *press) filler(at, told message.Cursor, silence time.Duration) text {
	start := len(p.texts)
	p.texts = appendFiller(p.texts, at, told, silence)
	return p.textFrom(start)
}

func (p *press) textFrom(start int) text {
	plain := p.texts[start:]
	if len(plain) == 0 {
		return text{}
	}
	p.texts = socket.AppendChunk(p.texts, plain)
	return text{plain: plain, chunk: p.texts[start+len(plain):]}
}
