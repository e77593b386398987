package rest

import (
	"context"
	"net/http"
	"time"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/engine"
	"github.com/indenture/indenture/services/executor/internal/state"
)

const (
	// A page of scheduled actions is read a few keys at a time, and ends once their args reach a size.
	scheduleKeysAtOnce   = 32
	maxSchedulePageBytes = 4 << 20
)

type scheduledAction struct {
	Contract string          `json:"contract"`
	Name     string          `json:"name"`
	At       time.Time       `json:"at"`
	Origin   ledger.Hash     `json:"origin"`
	Action   ledger.Action   `json:"action"`
	Status   string          `json:"status"`
	Hold     *engine.Hold    `json:"hold,omitzero"`
	Audience ledger.Audience `json:"audience,omitzero"`

	cursor string
}

// ListSchedules implements ServerInterface.
func (s *Server) ListSchedules(w http.ResponseWriter, r *http.Request, params api.ListSchedulesParams) {
	if !s.requireExecutor(w, r) {
		return
	}
	limit, err := httpx.PageSize(params.Limit)
	keys := ledger.DueRange
	if name := httpx.Value(params.Contract); err == nil && name != "" {
		keys = ledger.PrefixRange(ledger.ScheduleContract, ledger.ScheduleKey(name, "").Key)
		err = s.requireContract(r.Context(), name)
	}
	var items []scheduledAction
	var more bool
	if err == nil {
		items, more, err = s.schedules(r.Context(), keys.After(httpx.Value(params.Cursor)), limit)
	}
	httpx.Respond(w, r, http.StatusOK, pageOf(items, more, func(last int) string { return items[last].cursor }), err)
}

func (s *Server) schedules(ctx context.Context, keys ledger.Range, limit int) ([]scheduledAction, bool, error) {
	viewer, err := s.viewer(ctx)
	if err != nil {
		return nil, false, err
	}
	ctx, cancel := context.WithTimeout(ctx, chain.MaxHiddenSearch)
	defer cancel()
	view := s.Chain.State.Durable()
	defer view.Close()
	var items []scheduledAction
	for size := 0; ; {
		stored, err := view.Range(ctx, keys, scheduleKeysAtOnce)
		if err != nil || len(stored) == 0 {
			return items, false, chain.SearchError(ctx, err)
		}
		for _, item := range stored {
			keys = keys.After(item.Key)
			value, audience, err := scheduleRecord(ctx, view, viewer, item.Key, item.Value)
			if err != nil {
				return nil, false, chain.SearchError(ctx, err)
			}
			if value == nil {
				continue
			}
			if len(items) == limit || size > maxSchedulePageBytes {
				return items, true, nil
			}
			var record ledger.Scheduled
			if err := jsonx.Unmarshal(value, &record); err != nil {
				return nil, false, err
			}
			shown := s.describeSchedule(&record, item.Key)
			shown.Audience = audience
			items, size = append(items, shown), size+len(record.Action.Args)
		}
	}
}

// scheduleRecord returns a record, or the one that an entry of the index by time names. It is nil if it is hidden.
func scheduleRecord(
	ctx context.Context, view *state.Snapshot, viewer ledger.Viewer, key string, stored jsonx.Raw,
) (jsonx.Raw, ledger.Audience, error) {
	value, audience := viewer.Value(stored)
	if value == nil || !ledger.DueRange.Contains(key) {
		return value, audience, nil
	}
	_, sender, name := ledger.ParseDueKey(key)
	records, err := view.Get(ctx, ledger.ScheduleKey(sender, name))
	if err != nil {
		return nil, "", err
	}
	value, audience = viewer.Value(records[0])
	return value, audience, nil
}

func (s *Server) describeSchedule(record *ledger.Scheduled, cursor string) scheduledAction {
	shown := scheduledAction{
		Contract: record.Sender, Name: record.Name, At: record.At, Origin: record.Origin, Action: record.Action,
		Status: "waiting", Hold: s.Admitter.Engine.Hold(record.DueKey().Key), cursor: cursor,
	}
	switch {
	case shown.Hold != nil:
		shown.Status = "held"
	case !record.At.After(s.Admitter.Engine.Now()):
		shown.Status = "due"
	}
	return shown
}
