package rest

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/auth"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/problem"
)

// downloadTimeout keeps a reader that has stalled from holding a turn.
const downloadTimeout = 2 * time.Minute

type itemView struct {
	Hash   ledger.Hash `json:"hash"`
	Sender string      `json:"sender"`
	Time   time.Time   `json:"time"`
	Erased bool        `json:"erased"`
	origin
}

func viewItem(item stored[system.Item]) itemView {
	return itemView{item.record.Hash, item.record.Sender, item.record.Time, item.record.Erased, item.origin()}
}

func (s *server) ListGroupItems(w http.ResponseWriter, r *http.Request, name string, params api.ListGroupItemsParams) {
	if _, err := s.group(r.Context(), name); err != nil {
		httpx.Error(w, r, err)
		return
	}
	items := ledger.Key{Contract: ledger.GroupsContract, Key: system.ItemPrefix(name)}
	page, err := list(r, s, listing{below: items, cursor: params.Cursor, limit: params.Limit}, viewItem)
	httpx.Respond(w, r, http.StatusOK, page, err)
}

func (s *server) EraseGroupItem(
	w http.ResponseWriter, r *http.Request, name, hashText string, _ api.EraseGroupItemParams,
) {
	s.apply(w, r, func() (change, error) {
		hash, err := parseItemHash(hashText)
		return s.changeItem(r.Context(), "erase_item", name, hash), cmp.Or(checkName(name), err)
	})
}

func (s *server) changeItem(ctx context.Context, action, group string, hash ledger.Hash) change {
	args := system.GroupItem{Group: group, Hash: hash}
	return change{action: system.Groups(action, args), body: hash[:],
		answer: func(_ change, result *ledger.Result) (any, error) {
			item, err := returned[system.Item]("", result)
			return viewItem(item), cmp.Or(err, s.Payloads.Settle(ctx, group, hash))
		}}
}

func (s *server) GetGroupPayload(w http.ResponseWriter, r *http.Request, name, hashText string) {
	if err := s.sendPayload(w, r, name, hashText); err != nil {
		httpx.Error(w, r, err)
	}
}

func (s *server) sendPayload(w http.ResponseWriter, r *http.Request, group, hashText string) error {
	ctx := r.Context()
	hash, err := parseItemHash(hashText)
	if err := cmp.Or(err, s.requireMember(ctx, group)); err != nil {
		return err
	}
	if err := s.requireItem(ctx, group, hash); err != nil {
		return err
	}
	release, err := s.transfers.Enter(ctx, auth.From(ctx).Holder())
	if err != nil {
		return err
	}
	defer release()
	payload, salt, err := s.Payloads.Get(ctx, group, hash)
	if err != nil {
		return err
	}
	if payload == nil {
		return problem.New(http.StatusNotFound, "payload_missing", "the ledger lists item %s, but its payload was "+
			"never sent here or is damaged; a member who has it can post it, with its salt", hash)
	}
	controller := http.NewResponseController(w)
	_ = controller.SetWriteDeadline(time.Now().Add(downloadTimeout))
	defer func() { _ = controller.SetWriteDeadline(time.Time{}) }()
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Length", strconv.Itoa(len(payload)))
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set(system.SaltHeader, string(salt))
	_, _ = w.Write(payload) // a caller that has gone cannot be told
	return nil
}

func (s *server) requireItem(ctx context.Context, group string, hash ledger.Hash) error {
	missing := problem.New(http.StatusNotFound, "unknown_item", "group %q has no item %s", group, hash)
	item, err := read[system.Item](ctx, s, "", system.ItemKey(group, hash), missing)
	if item.record.Erased {
		return problem.New(http.StatusGone, "item_erased", "item %s was erased, for good", hash)
	}
	return err
}

func (s *server) requireMember(ctx context.Context, name string) error {
	group, err := s.group(ctx, name)
	if caller := auth.From(ctx); err == nil &&
		(caller.Service || !slices.Contains(group.record.Members, caller.Account)) {
		return problem.New(http.StatusForbidden, "not_member", "%q is not among the members of group %q",
			caller.Account, name)
	}
	return err
}

func parseItemHash(text string) (ledger.Hash, error) {
	hash, err := ledger.ParseHash(text)
	if err != nil {
		return hash, problem.Invalid("the item's hash: %v", err)
	}
	return hash, nil
}
