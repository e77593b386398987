package rest

import (
	"net/http"

	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/oidc"
)

// listLogins takes no key, since the dashboard needs it to get one.
func (s *Server) listLogins(w http.ResponseWriter, _ *http.Request) {
	httpx.JSON(w, http.StatusOK, httpx.Page[oidc.Login]{Items: s.Keys.Providers.Logins()})
}
