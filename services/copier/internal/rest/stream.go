package rest

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/internal/platform/auth"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
)

const (
	maxStreams        = 2000
	maxAccountStreams = 200
	// journalPoll finds the records that another replica wrote.
	journalPoll = time.Second
	// At each heartbeat the reader's key is checked again.
	heartbeat    = 5 * time.Second
	stallTimeout = 30 * time.Second
)

type streamCount struct {
	mutex     sync.Mutex
	total     int
	byAccount map[string]int
}

func (c *streamCount) enter(account string) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.total >= maxStreams || c.byAccount[account] >= maxAccountStreams {
		return problem.New(http.StatusTooManyRequests, "too_many_streams",
			"a replica holds %d journal streams, and %d of one account", maxStreams, maxAccountStreams)
	}
	if c.byAccount == nil {
		c.byAccount = map[string]int{}
	}
	c.total++
	c.byAccount[account]++
	return nil
}

func (c *streamCount) leave(account string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.total--
	c.byAccount[account]--
	if c.byAccount[account] == 0 {
		delete(c.byAccount, account)
	}
}

// StreamJournal implements ServerInterface.
func (s *Server) StreamJournal(w http.ResponseWriter, r *http.Request, id string, params api.StreamJournalParams) {
	var after int64
	f, err := s.find(r, id)
	if err == nil {
		after, err = parseCursor(cmp.Or(httpx.Value(params.LastEventID), httpx.Value(params.Cursor)), f.Records)
	}
	if err == nil && after > f.Records {
		err = problem.Invalid("the cursor %d is past the journal's newest record, %d", after, f.Records)
	}
	if err == nil {
		err = s.streams.enter(f.Owner)
	}
	if err != nil {
		httpx.Error(w, r, err)
		return
	}
	defer s.streams.leave(f.Owner)
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(s.Running, cancel)()

	httpx.BeginEventStream(w)
	s.stream(ctx, w, auth.Bearer(r), f.Num, after)
}

// stream ends on any failure. The reader comes back with its last id, and gets the reason as a status.
func (s *Server) stream(ctx context.Context, w http.ResponseWriter, bearer string, follow, after int64) {
	controller := http.NewResponseController(w)
	poll, beat := time.NewTicker(journalPoll), time.NewTicker(heartbeat)
	defer poll.Stop()
	defer beat.Stop()
	// A reader who starts from now learns at once where that is, in case the stream breaks early.
	for frames := fmt.Appendf(nil, "retry: 1000\nid: %d\n\n", after); ; {
		recorded := s.Engine.Recorded()
		records, err := s.Store.Journal(ctx, follow, after, false, httpx.DefaultPageSize)
		if err != nil {
			return
		}
		for i := range records {
			after = records[i].Num
			frames = fmt.Appendf(frames, "id: %d\nevent: record\ndata: %s\n\n", after, jsonx.MustMarshal(&records[i]))
		}
		if len(frames) > 0 {
			_ = controller.SetWriteDeadline(time.Now().Add(stallTimeout)) // it fails only where the write does
			if _, err := w.Write(frames); err != nil || controller.Flush() != nil {
				return
			}
		}
		frames = nil
		if len(records) == httpx.DefaultPageSize {
			continue
		}
		select {
		case <-ctx.Done():
			return
		case <-recorded:
		case <-poll.C:
		case <-beat.C:
			if _, err := s.Accounts.Authenticate(ctx, bearer); err != nil {
				return
			}
			frames = []byte(": heartbeat\n\n")
		}
	}
}
