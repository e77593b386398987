// Package rest serves the registry's API. One thing is read from the ledger's state, a list from
// the catalog, and a change is a transaction sent under the caller's own key.
package rest

//go:generate oapi-codegen -config oapi.yaml ../../../../api/openapi.yaml

import (
	"context"
	"net/http"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/container/docker"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/auth"
	"github.com/indenture/indenture/internal/platform/fair"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/share"
	"github.com/indenture/indenture/services/registry/internal/catalog"
	"github.com/indenture/indenture/services/registry/internal/payloads"
)

// Limits of the work that one replica does at once.
const (
	maxPayloadTransfers = 16
	maxImageLookups     = 8
	maxWaiting          = 1024
)

// Parts are what the API is served from.
type Parts struct {
	// Ledger reads as the service.
	Ledger *client.Client
	Engine *docker.Client
	// ImageHosts says where an image may be looked up.
	ImageHosts remote.Option
	// ImageRepository, if set, means that there is no engine. Images that name no registry are kept there.
	ImageRepository string
	Catalog         *catalog.Catalog
	Payloads        *payloads.Store
	Shares          *share.Shares
	Now             func() time.Time
}

type server struct {
	Parts
	transfers, lookups *share.Gate
}

func newServer(parts Parts) *server {
	usage, unpaced := parts.Shares.Usage, fair.Pace[string]{}
	return &server{
		Parts:     parts,
		transfers: share.NewGate(usage, "payload transfers", maxPayloadTransfers, maxWaiting, unpaced),
		lookups:   share.NewGate(usage, "image look-ups", maxImageLookups, maxWaiting, unpaced),
	}
}

// Mount adds the registry's routes.
func Mount(router chi.Router, parts Parts) {
	HandlerWithOptions(newServer(parts), ChiServerOptions{
		BaseRouter: router.With(auth.Require(parts.Ledger), parts.Shares.Serve), ErrorHandlerFunc: httpx.ParameterError,
	})
}

// requireWritingKey turns a key away, unless it can send one of some actions, before the registry stores or fetches
// anything for it. An access token for reading passes if its key can, since that key can sign what is prepared.
func (s *server) requireWritingKey(ctx context.Context, contract string, actions ...string) (err error) {
	caller := auth.From(ctx)
	if caller.ReadOnly && caller.AccessToken {
		account, err := s.account(ctx, caller.Account)
		if err != nil {
			return err
		}
		key := account.record.Key(caller.KeyID)
		caller.ReadOnly = key == nil || key.ReadOnly
	}
	for _, action := range actions {
		if err = caller.RequireSender(ledger.Action{Contract: contract, Action: action}); err == nil {
			break
		}
	}
	return err
}

// GetRegistryUsage implements ServerInterface.
func (s *server) GetRegistryUsage(w http.ResponseWriter, r *http.Request, params api.GetRegistryUsageParams) {
	s.Shares.Usage.Answer(w, r, params.Top)
}
