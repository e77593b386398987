// Package provision makes the accounts, keys and databases of validators that run beside the
// executor. dev and Compose use it at every start, so it undoes nothing.
package provision

import (
	"context"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/keyfile"
	"github.com/indenture/indenture/internal/platform/postgres"
)

// Validator is the folder of one validator, which is named as its account.
type Validator string

// Account is the validator's name on the ledger.
func (v Validator) Account() string { return filepath.Base(string(v)) }

// KeyFile locates the key that it votes with.
func (v Validator) KeyFile() string { return filepath.Join(string(v), "validator.pem") }

// Enrol creates the keys and accounts that are missing. It sends one transaction, so that new
// validators need no votes from each other. Several cannot join a set that exists at once, and one by one
// they would stall it before they run. So those get no role, and begin as replicas.
func Enrol(ctx context.Context, admin client.Signer, validators []Validator) error {
	var missing []system.CreateAccount
	for _, validator := range validators {
		key, err := keyfile.EnsureKey(validator.KeyFile(), keyfile.NewEd25519)
		if err != nil {
			return err
		}
		var account ledger.Account
		credential := ledger.PublicKeyCredential(keyfile.Public(key))
		switch exists, err := admin.Client.State(ctx, ledger.AccountKey(validator.Account()), &account); {
		case err != nil:
			return err
		case exists && !slices.ContainsFunc(account.Keys,
			func(held ledger.Credential) bool { return held.ID == credential.ID }):
			return fmt.Errorf("the account %s exists, and %s is not one of its keys", validator.Account(),
				validator.KeyFile())
		case !exists:
			missing = append(missing, system.CreateAccount{
				Name: validator.Account(), Keys: []ledger.Credential{credential},
			})
		}
	}
	if len(missing) == 0 {
		return nil
	}
	info, err := admin.Client.Info(ctx)
	if err != nil {
		return err
	}
	actions := make([]ledger.Action, len(missing))
	for i, account := range missing {
		if len(info.Validators) == 0 || len(missing) == 1 {
			account.Roles = []ledger.Grant{{Role: ledger.RoleValidator}}
		}
		actions[i] = system.Accounts("create", account)
	}
	_, err = admin.ExecuteAll(ctx, actions...)
	return err
}

// Database returns the URL of a database beside the one at databaseURL, whose name is that one's and
// the suffix. It creates it if need be.
func Database(ctx context.Context, databaseURL, suffix string) (string, error) {
	config, err := postgres.ParseURL(databaseURL)
	if err != nil {
		return "", err
	}
	pool, err := pgxpool.NewWithConfig(ctx, config) // a single connection would refuse the settings for pools
	if err != nil {
		return "", err
	}
	defer pool.Close()
	var name string
	var exists bool
	const lookUp = "SELECT name::text, name IN (SELECT datname FROM pg_database) FROM concat(current_database(), " +
		"'_', $1::text) name"
	if err := pool.QueryRow(ctx, lookUp, suffix).Scan(&name, &exists); err != nil {
		return "", err
	}
	if !exists {
		if _, err := pool.Exec(ctx, "CREATE DATABASE "+pgx.Identifier{name}.Sanitize()+
			" TEMPLATE template0 ENCODING 'UTF8'"); err != nil {
			return "", fmt.Errorf("create the database %s: %w", name, err)
		}
	}
	return withDatabase(databaseURL, name), nil
}

// withDatabase takes either of the forms that Postgres does.
func withDatabase(databaseURL, name string) string {
	address, err := url.Parse(databaseURL)
	if err != nil || address.Scheme == "" {
		return databaseURL + " dbname='" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(name) + "'"
	}
	query := address.Query()
	query.Del("dbname")
	address.Path, address.RawQuery = "/"+name, query.Encode()
	return address.String()
}
