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
// key left, or only read-only keys if writing is set. Any key will do, so that rotating one interrupts nothing.
func (s *Server) recheckOwner(ctx context.Context, caller string, record *ledger.Contract, writing bool) error {
	account, err := s.Chain.Account(ctx, caller)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(account.Keys, func(key ledger.Credential) bool { return !writing || !key.ReadOnly }) {
		return problem.New(http.StatusUnauthorized, "unauthenticated", "the keys of %s have been revoked", caller)
	}
	current, err := s.Chain.Contract(ctx, record.Name)
	if err != nil {
		return err
	}
	if current != nil && current.Owner == record.Owner {
		record = current // it may have become confidential
	}
	return requireInsider(auth.Identity{Account: caller, Roles: account.RolesAt(s.Now())}, record)
}

func requireInsider(caller auth.Identity, record *ledger.Contract) error {
	return cmp.Or(caller.RequireOwner(record), requireAuditor(caller, record))
}
