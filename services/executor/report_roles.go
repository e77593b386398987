package executor

import (
	"context"
	"errors"

	"github.com/indenture/indenture/internal/platform/dump"
	"github.com/indenture/indenture/services/executor/internal/reports"
)

// ReportRole describes a role for SQL reports.
type ReportRole = reports.Role

// CreateReportRole makes a read-only role for SQL reports in a ledger's database, and returns its password.
func CreateReportRole(ctx context.Context, databaseURL string, role ReportRole) (string, error) {
	conn, err := dump.Connect(ctx, databaseURL)
	if err != nil {
		return "", err
	}
	password, err := reports.CreateRole(ctx, conn, role)
	return password, errors.Join(err, conn.Close(ctx))
}
