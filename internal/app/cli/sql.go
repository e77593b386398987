package cli

import (
	"context"
	"errors"
	"io"
	"maps"
	"net/url"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor"
)

// SQLCmd groups the commands about SQL reports.
type SQLCmd struct {
	Role SQLRoleCmd `cmd:"" help:"Make a read-only database role for reports, and print its URL."`
}

// SQLRoleCmd makes a role.
type SQLRoleCmd struct {
	Name        string `arg:"" help:"The new role."`
	Sealed      bool   `help:"Let it read every sealed record too, in the schema reports_sealed."`
	Renew       bool   `help:"If it exists, give it a new password and these rights, as after a restore."`
	DatabaseURL string `env:"INDENTURE_DATABASE_URL" placeholder:"URL" help:"The database of an executor or a validator, as a user who may create roles."`
	Data        string `placeholder:"DIR" help:"A dev's data folder, in place of a database."`
	Output      `embed:""`
}

// Run implements the command.
func (c *SQLRoleCmd) Run(ctx context.Context) error {
	if err := ledger.CheckName(c.Name); err != nil || len(c.Name) > 63 {
		return errors.New("a role's name has 1 to 63 of a-z, digits and, after the first, ._-")
	}
	stored := Stored{DatabaseURL: c.DatabaseURL, Data: c.Data}
	if err := stored.findData(); err != nil {
		return err
	}
	database, release, err := stored.open(ctx)
	if err != nil {
		return err
	}
	defer release()
	address, err := url.Parse(database)
	if err != nil || address.Scheme == "" {
		return errors.New("give the database as a URL, such as postgres://user@host/database")
	}
	password, err := executor.CreateReportRole(ctx, database,
		executor.ReportRole{Name: c.Name, Sealed: c.Sealed, Renew: c.Renew})
	if err != nil {
		return err
	}
	// The other parameters may hold the caller's own credentials, or mean nothing to psql.
	parameters := address.Query()
	maps.DeleteFunc(parameters, func(name string, _ []string) bool {
		return !slices.Contains([]string{"host", "port", "dbname", "sslmode", "sslrootcert"}, name)
	})
	address.User, address.RawQuery = url.UserPassword(c.Name, password), parameters.Encode()
	return c.Print(map[string]string{"url": address.String()}, func(w io.Writer) { printRow(w, address) })
}
