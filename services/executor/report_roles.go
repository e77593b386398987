package executor

import (
	"context"
	"errors"

	"github.com/indenture/indenture/internal/platform/dump"
	"github.com/indenture/indenture/services/executor/internal/reports"
)

// CreateReportRole makes a read-only role for SQL reports in a ledger's database, and returns its password.
func CreateReportRole(ctx context.Context, databaseURL, name string, sealed bool) (string, error) {
	conn, err := dump.Connect(ctx, databaseURL)
	if err != nil {
		return "", err
	}
	password, err := reports.CreateRole(ctx, conn, name, sealed)
	return password, errors.Join(err, conn.Close(ctx))
}
