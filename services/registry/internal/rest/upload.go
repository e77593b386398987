package rest

import (
	"cmp"
	"context"
	"crypto/sha256"
	"net/http"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/auth"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/problem"
)

// upload is a payload that has been received.
type upload struct {
	// digest is the payload's bare SHA-256, and hash the item's.
	digest, hash ledger.Hash
	salt         system.Salt
}

func (s *server) AddGroupItem(w http.ResponseWriter, r *http.Request, name string, params api.AddGroupItemParams) {
	s.apply(w, r, func() (change, error) {
		var salt system.Salt
		if params.IndentureSalt != nil {
			var err error
			salt, err = system.ParseSalt(*params.IndentureSalt)
			if err != nil {
				return change{}, problem.Invalid("%s: %v", system.SaltHeader, err)
			}
		}
		got, err := s.receivePayload(w, r, name, salt)
		if err == nil {
			w.Header().Set(system.SaltHeader, string(got.salt))
		}
		planned := s.changeItem(r.Context(), "add_item", name, got.hash)
		settle := planned.answer
		planned.status, planned.body = http.StatusCreated, got.digest[:]
		planned.answer = func(planned change, result *ledger.Result) (any, error) {
			// A repeat gets the first request's item, whose salt may have been erased since.
			item, err := returned[system.Item]("", result)
			w.Header().Set("Location", "/v1/groups/"+name+"/items/"+item.record.Hash.String())
			if err == nil && got.salt != "" && item.record.Hash != got.hash {
				w.Header().Del(system.SaltHeader)
				err = s.dropUnlisted(r.Context(), name, got.hash)
			}
			if err != nil {
				return nil, err
			}
			return settle(planned, result)
		}
		return planned, err
	})
}

func (s *server) receivePayload(
	w http.ResponseWriter, r *http.Request, group string, salt system.Salt,
) (upload, error) {
	ctx := r.Context()
	// One who is no longer a member may be repeating a request, which only its payload can show.
	refusal := cmp.Or(s.requireMember(ctx, group), s.requireUploader(r))
	if refusal != nil && !mayRepeat(r) {
		return upload{}, refusal
	}
	release, err := s.transfers.Enter(ctx, auth.From(ctx).Holder())
	if err != nil {
		return upload{}, err
	}
	defer release()
	payload, err := httpx.Body(w, r, system.MaxPayloadBytes)
	if err != nil {
		return upload{}, err
	}
	if len(payload) == 0 {
		return upload{}, problem.Invalid("the body must be the payload, and it is empty")
	}
	got := upload{digest: sha256.Sum256(payload)}
	// Storing takes turns at the readers' connections, and leaves the others to the catalogue.
	ctx = s.Shares.Reading(ctx, auth.From(ctx).Holder())
	if refusal == nil {
		refusal = s.Payloads.RequireRoom(ctx, auth.From(ctx).Account, len(payload))
	}
	if refusal != nil {
		return got, refusal
	}
	got.salt, got.hash, err = s.store(ctx, group, payload, got.digest, salt)
	return got, err
}

// store keeps a payload under the salt that was given, or else under the one that it has in the group.
func (s *server) store(
	ctx context.Context, group string, payload []byte, digest ledger.Hash, given system.Salt,
) (system.Salt, ledger.Hash, error) {
	// The ledger may list it under its bare hash, as it does all that release 1 stored.
	salt := cmp.Or(given, system.NoSalt)
	if given != "" {
		digest = given.Hash(payload)
	}
	switch err := s.requireItem(ctx, group, digest); {
	case problem.StatusOf(err) == http.StatusNotFound:
		salt = given
	case err != nil:
		return "", ledger.Hash{}, err
	}
	account := auth.From(ctx).Account
	used, hash, err := s.Payloads.Put(ctx, account, group, payload, salt)
	if err != nil || salt != "" || problem.StatusOf(s.requireItem(ctx, group, hash)) != http.StatusGone {
		return used, hash, err
	}
	// It took the salt of an item that has just been erased.
	if err := s.Payloads.Erase(ctx, group, hash); err != nil {
		return "", ledger.Hash{}, err
	}
	return s.Payloads.Put(ctx, account, group, payload, "")
}

// dropUnlisted keeps a late repeat from leaving a copy of what was erased.
func (s *server) dropUnlisted(ctx context.Context, group string, hash ledger.Hash) error {
	if problem.StatusOf(s.requireItem(ctx, group, hash)) != http.StatusNotFound {
		return nil
	}
	return s.Payloads.Erase(ctx, group, hash)
}

func (s *server) requireUploader(r *http.Request) error {
	if isPrepare(r) {
		return s.requireWritingKey(r.Context(), ledger.GroupsContract, "add_item")
	}
	return auth.From(r.Context()).RequireSender(ledger.Action{Contract: ledger.GroupsContract, Action: "add_item"})
}
