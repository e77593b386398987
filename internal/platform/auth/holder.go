package auth

import (
	"cmp"
	"strings"
)

// RoleAdmin is the ledger's role of that name.
const RoleAdmin = "admin"

// Services is the holder of what the services do for themselves. No account can have the name.
const Services = "(services)"

// The headers that carry shares from one service to another.
const (
	// ForHeader names the holder for whom a service asks the executor. It counts only from a service.
	ForHeader = "Indenture-For"
	// ContendedHeader, on the answer of /v1/whoami, sets Identity.Contended.
	ContendedHeader = "Indenture-Contended"
)

// Holder names whose share a request uses. That is its account's, but each key of an admin has a
// share of its own: a stolen one then cannot crowd out the key that revokes it.
func (i Identity) Holder() string {
	switch {
	case i.Service:
		return cmp.Or(i.For, Services)
	case i.HasRole(RoleAdmin):
		return i.Account + "/" + i.KeyID
	}
	return i.Account
}

// AccountOf returns a holder without its key.
func AccountOf(holder string) string {
	account, _, _ := strings.Cut(holder, "/")
	return account
}

// IsPrivileged reports whether a holder is an admin's key or the services.
func IsPrivileged(holder string) bool { return holder == Services || strings.Contains(holder, "/") }
