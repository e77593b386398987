package rest

import (
	"cmp"
	"context"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/events/internal/feed"
	"github.com/indenture/indenture/services/events/internal/message"
)

// catchUpTimeout is how long a request waits for the feed to reach the ledger's head.
const catchUpTimeout = 2 * time.Second

// start is where a caller asks to begin. A cursor outranks a block.
type start struct {
	Cursor    string `json:"cursor"`
	FromBlock *int64 `json:"from_block"`
}

// resolve returns the cursor that was asked for, or otherwise.
func (s start) resolve(ledgerID string, otherwise message.Cursor) (message.Cursor, error) {
	switch {
	case s.Cursor != "":
		cursor, err := message.ParseCursor(s.Cursor)
		if err == nil {
			// The feed may be too new to know its ledger.
			err = (&feed.View{Ledger: ledgerID}).Check(cursor)
		}
		return cursor, err
	case s.FromBlock == nil:
		return otherwise, nil
	case *s.FromBlock < 0 || *s.FromBlock > message.MaxBlock:
		return message.Cursor{}, problem.Invalid("from_block must be from 1 to %d", message.MaxBlock)
	default:
		return message.Before(ledgerID, max(*s.FromBlock, 1)), nil
	}
}

func (s start) given() bool { return s.Cursor != "" || s.FromBlock != nil }

// now returns the cursor after all that a filter could have shown of the ledger so far.
func now(info *client.Info, irreversibleOnly bool) message.Cursor {
	cursor := message.Before(info.ID, info.Irreversible+1)
	if !irreversibleOnly {
		cursor.Block = info.Head.Num + 1
	}
	if cursor.LastBlock() == info.Head.Num {
		cursor.Anchor = message.AnchorOf(info.Head.ID[:])
	}
	return cursor
}

// parseQuery reads the parameters that the stream and the paged route share.
func parseQuery(r *http.Request) (start, *message.Filter, error) {
	query := r.URL.Query()
	from := start{Cursor: strings.TrimSpace(cmp.Or(r.Header.Get("Last-Event-ID"), query.Get("cursor")))}
	// the router has refused any other text
	if block, err := strconv.ParseInt(query.Get("from_block"), 10, 64); err == nil {
		from.FromBlock = &block
	}
	args, err := message.ParseArgs(query["arg"])
	if err != nil {
		return from, nil, err
	}
	irreversible, _ := strconv.ParseBool(query.Get("irreversible"))
	writes, _ := strconv.ParseBool(query.Get("writes"))
	filter, err := message.Criteria{
		Types: query["type"], Contracts: query["contract"], Actions: query["action"], Events: query["event"],
		Accounts: query["account"], Args: args, Irreversible: irreversible, Writes: writes,
	}.Compile()
	return from, filter, err
}

// catchUp lets a caller who has had a transaction's answer find it in the feed. It reports
// whether the feed came that far in time.
func (s *Server) catchUp(ctx context.Context, info *client.Info) (*feed.View, bool) {
	ctx, cancel := context.WithTimeout(ctx, catchUpTimeout)
	defer cancel()
	view, err := s.Feed.Await(ctx, func(v *feed.View) bool {
		return v.Head >= info.Head.Num && v.Irreversible >= info.Irreversible
	})
	return view, err == nil
}
