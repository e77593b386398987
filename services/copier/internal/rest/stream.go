package rest

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/internal/platform/auth"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/internal/platform/share"
)

const (
	maxStreams = 2000
	// journalPoll finds the records that another replica wrote.
	journalPoll = time.Second
	// At each heartbeat the reader's key is checked again.
	heartbeat    = 5 * time.Second
	stallTimeout = 30 * time.Second
)

func newStreams(usage *share.Usage) *share.Places {
	return share.NewPlaces(usage, "journal streams", maxStreams, problem.New(http.StatusTooManyRequests,
		"too_many_streams", "a replica holds %d journal streams, and this account has its share", maxStreams))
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
	if err != nil {
		httpx.Error(w, r, err)
		return
	}
	held, leave, err := s.streams.Take(s.Shares.Streaming(r.Context(), f.Owner), f.Owner)
	if err != nil {
		httpx.Error(w, r, err)
		return
	}
	defer leave()
	ctx, cancel := context.WithCancel(held)
	defer cancel()
	defer context.AfterFunc(s.Running, cancel)()

	ctx, release := auth.Until(ctx, auth.From(ctx).Ends())
	defer release()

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
