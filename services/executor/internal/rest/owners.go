package rest

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/auth"
	"github.com/indenture/indenture/internal/platform/problem"
)

// requireOwner fails unless the contract exists, and the caller is its owner or an admin.
func (s *Server) requireOwner(ctx context.Context, name string) (*ledger.Contract, error) {
	if ledger.CheckName(name) == nil {
		record, err := s.Chain.Contract(ctx, name)
		if err != nil {
			return nil, err
		}
		if record != nil {
			return record, requireInsider(auth.From(ctx), record)
		}
	}
	return nil, problem.New(http.StatusNotFound, "unknown_contract",
		"no contract that runs in a container is named %q", name)
}

// recheckOwner repeats requireOwner for access that outlasts a request. It also fails once the account has no
// key left, or none that can write if writing is set. Any key will do, so that rotating one interrupts nothing,
// but the access ends when the key that began it expires.
func (s *Server) recheckOwner(ctx context.Context, caller auth.Identity, record *ledger.Contract, writing bool) error {
	load := func(name string) (ledger.Account, error) { return s.Chain.Account(ctx, name) }
	account, err := load(caller.Account)
	if err != nil {
		return err
	}
	now := s.Now()
	usable := func(key ledger.Credential) bool {
		return !key.Expired(now) && (!writing || !key.ReadOnly && key.Scope == nil)
	}
	if !slices.ContainsFunc(account.Keys, usable) {
		return problem.New(http.StatusUnauthorized, "unauthenticated", "the keys of %s have been revoked",
			caller.Account)
	}
	if ends := caller.Ends(); !ends.IsZero() && !now.Before(ends) {
		return auth.ErrExpired
	}
	current, err := s.Chain.Contract(ctx, record.Name)
	if err != nil {
		return err
	}
	caller.Roles, caller.Controls = account.RolesAt(now), nil
	if !writing {
		caller.Controls, err = account.Controlled(load)
	}
	// The contract may have changed its owner, or have become confidential.
	return cmp.Or(err, requireInsider(caller, cmp.Or(current, record)))
}

func requireInsider(caller auth.Identity, record *ledger.Contract) error {
	return cmp.Or(caller.RequireOwner(record), requireAuditor(caller, record))
}
