package rest

// Every route that shows a receipt, a part or a value gets its reader from this file.

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/auth"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/chain/pgstore"
)

// viewer returns what the caller may see. A service sees what an outsider does, so that it cannot pass on by
// accident what it read for one caller to another. Only entriesFor gives it more.
func (s *Server) viewer(ctx context.Context) (ledger.Viewer, error) {
	return s.Chain.Viewer(ctx, auth.From(ctx).Account, s.Now())
}

// reader is viewer for a request that may meet nothing sealed.
type reader = pgstore.Reader

func (s *Server) reader(ctx context.Context) reader {
	return sync.OnceValues(func() (ledger.Viewer, error) { return s.viewer(ctx) })
}

// showReceipt returns a receipt as a reader sees it, with its place in the ledger.
func showReceipt(to reader, found *chain.Committed) ([]byte, error) {
	if len(found.Parts) == 0 {
		return appendResult(nil, found.Leaf, found.BlockNum, found.Position), nil
	}
	viewer, err := to()
	if err != nil {
		return nil, err
	}
	shown, err := viewer.Show(found.Leaf, found.Parts)
	if err != nil {
		return nil, err
	}
	return appendPlace(slices.Clone(shown), found.BlockNum, found.Position), nil
}

// entriesFor returns some of a block's entries with the parts that the caller may have.
func (s *Server) entriesFor(
	ctx context.Context, to reader, block *ledger.Block, entries []ledger.Entry,
) ([]ledger.Entry, error) {
	hasParts := func(entry ledger.Entry) bool { return len(entry.Parts) > 0 }
	if auth.From(ctx).Service || !slices.ContainsFunc(entries, hasParts) {
		return entries, nil
	}
	viewer, err := to()
	if err != nil {
		return nil, err
	}
	return s.Chain.EntriesFor(ctx, auth.From(ctx).Account, viewer, block, entries)
}

// requireAuditor guards what may hold anything that a confidential contract was given.
func requireAuditor(caller auth.Identity, record *ledger.Contract) error {
	if !record.Confidential || caller.HasRole(ledger.RoleAuditor) {
		return nil
	}
	return problem.New(http.StatusForbidden, "missing_role",
		"%s is confidential, and this could show what it has sealed, so account %q also needs the role %s",
		record.Name, caller.Account, ledger.RoleAuditor)
}

// GetViewer implements ServerInterface.
func (s *Server) GetViewer(w http.ResponseWriter, r *http.Request, account string) {
	if err := ledger.CheckName(account); err != nil {
		httpx.Error(w, r, problem.Invalid("account: %v", err))
		return
	}
	// Roles and memberships are public, so anybody may ask.
	viewer, until, err := s.Chain.ViewerUntil(r.Context(), account, s.Now())
	httpx.Respond(w, r, http.StatusOK, struct {
		All   bool      `json:"all"`
		Names []string  `json:"names"`
		Until time.Time `json:"until,omitzero"`
	}{viewer.All, viewer.Names, until}, err)
}
