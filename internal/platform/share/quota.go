package share

import (
	"net/http"

	"github.com/indenture/indenture/internal/platform/problem"
)

// QuotaExceeded refuses an account that has stored all that it may. Trying again does not help.
func QuotaExceeded(account string, stored, limit int64) *problem.Problem {
	return problem.New(http.StatusForbidden, "quota_exceeded", "%s has stored %d bytes, and its quota is %d; "+
		"an admin can raise that with `indenture quota set %[1]s --stored SIZE`", account, stored, limit)
}
