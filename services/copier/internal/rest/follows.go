package rest

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/idempotency"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/store"
	"github.com/indenture/indenture/services/copier/internal/venue"
	"github.com/indenture/indenture/services/copier/internal/venue/onledger"
)

type newFollow struct {
	Leader   string               `json:"leader"`
	Venue    string               `json:"venue"`
	Follower string               `json:"follower"`
	Quote    string               `json:"quote"`
	Mode     string               `json:"mode"`
	Settings map[string]jsonx.Raw `json:",embed"`
}

// CreateFollow implements ServerInterface.
func (s *Server) CreateFollow(w http.ResponseWriter, r *http.Request, _ api.CreateFollowParams) {
	var request newFollow
	body, err := httpx.Decode(w, r, &request)
	if err != nil {
		httpx.Error(w, r, err)
		return
	}
	// The venue is asked outside the transaction. Its refusal counts only if this is no repeat.
	f, refusal := s.admit(r.Context(), owner(r), &request)
	outcome, err := s.Writes.Do(r, body, func(tx pgx.Tx) (idempotency.Outcome, error) {
		if refusal != nil {
			return idempotency.Outcome{}, refusal
		}
		err := store.Create(r.Context(), tx, f)
		return idempotency.Outcome{
			Status: http.StatusCreated, Location: "/v1/follows/" + f.ID, Body: jsonx.MustMarshal(s.view(f)),
		}, err
	})
	if err == nil && !outcome.Replayed {
		s.Engine.Changed(f.Venue, f.Leader)
	}
	idempotency.Respond(w, r, outcome, err)
}

func (s *Server) admit(ctx context.Context, owner string, request *newFollow) (*store.Follow, error) {
	settings, err := rules.DefaultSettings().With(request.Settings)
	if err != nil {
		return nil, problem.Invalid("%v", err)
	}
	v, err := s.venue(cmp.Or(word(request.Venue), onledger.Name))
	if err != nil {
		return nil, err
	}
	parties := venue.Parties{
		Owner: owner, Leader: strings.TrimSpace(request.Leader), Follower: strings.TrimSpace(request.Follower),
		Quote:     strings.TrimSpace(request.Quote),
		Mode:      cmp.Or(rules.Mode(word(request.Mode)), defaultMode(v.Traits())),
		OwnEquity: !settings.PaperEquity.IsZero(),
	}
	switch live := parties.Mode == rules.Live; {
	case parties.Leader == "":
		return nil, problem.Invalid(`name the account to follow, as in {"leader":"alice"}`)
	case !live && parties.Mode != rules.Paper:
		return nil, problem.Invalid("mode must be paper or live, not %.40q", request.Mode)
	case live && v.Traits().NeedsAgentKey:
		return nil, problem.New(http.StatusUnprocessableEntity, "not_armed",
			"a follow here starts on paper; make it so, then POST /v1/follows/{id}/arm")
	case live && parties.OwnEquity:
		return nil, errPaperEquity
	}
	since, err := v.Admit(ctx, &parties, "")
	if err != nil {
		return nil, err
	}
	var id [8]byte
	_, _ = rand.Read(id[:]) // it cannot fail
	return &store.Follow{
		Owner: owner, Venue: v.Traits().Name, Leader: parties.Leader, CreatedAt: s.Now().Truncate(time.Microsecond),
		Follow: rules.Follow{
			ID: hex.EncodeToString(id[:]), Follower: parties.Follower, Quote: parties.Quote, Mode: parties.Mode,
			State: rules.Active, Since: since, Settings: settings,
		},
	}, nil
}

// GetFollow implements ServerInterface.
func (s *Server) GetFollow(w http.ResponseWriter, r *http.Request, id string) {
	f, err := s.find(r, id)
	if err != nil {
		httpx.Error(w, r, err)
		return
	}
	httpx.JSON(w, http.StatusOK, s.view(f))
}

// ListFollows implements ServerInterface.
func (s *Server) ListFollows(w http.ResponseWriter, r *http.Request, params api.ListFollowsParams) {
	page, err := s.listFollows(r, params)
	httpx.Respond(w, r, http.StatusOK, page, err)
}

func (s *Server) listFollows(r *http.Request, params api.ListFollowsParams) (page httpx.Page[followView], err error) {
	size, sizeErr := httpx.PageSize(params.Limit)
	after, cursorErr := parseCursor(httpx.Value(params.Cursor), 0)
	if err := cmp.Or(sizeErr, cursorErr); err != nil {
		return page, err
	}
	state := word(httpx.Value(params.State))
	if !slices.Contains([]rules.State{"", rules.Active, rules.Paused, rules.Stopped}, rules.State(state)) {
		return page, problem.Invalid("state must be active, paused or stopped, not %.40q", state)
	}
	follows, err := s.Store.List(r.Context(), owner(r), state, after, size+1)
	stored := httpx.NewPage(follows, size, func(f *store.Follow) string { return strconv.FormatInt(f.Num, 10) })
	for _, f := range stored.Items {
		page.Items = append(page.Items, s.view(f))
	}
	page.Next = stored.Next
	return page, err
}
