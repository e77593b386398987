package reports

import (
	"context"
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
)

const (
	selectOwner = `SELECT nspowner::regrole::text FROM pg_namespace WHERE nspname = 'projection'`
	selectRole  = `SELECT coalesce(shobj_description(oid, 'pg_authid'), '') FROM pg_roles WHERE rolname = $1`
	// roleComment tells these roles from all others, whose passwords must be left alone.
	roleComment = "Reads Indenture reports"
)

// Role is a database role that can read the schema reports.
type Role struct {
	Name string
	// Sealed lets it read reports_sealed too.
	Sealed bool
	// Renew lets it be one that was made before, which then loses its old password.
	Renew bool
}

// CreateRole returns the role's password. The connection needs the right to create roles, and the rights of the
// ledger's own.
func CreateRole(ctx context.Context, conn *pgx.Conn, wanted Role) (password string, err error) {
	var owner string
	if err := conn.QueryRow(ctx, selectOwner).Scan(&owner); errors.Is(err, pgx.ErrNoRows) {
		return "", errors.New("the database has no reports; start its executor or validator first")
	} else if err != nil {
		return "", err
	}
	var comment string
	verb := "ALTER"
	switch err := conn.QueryRow(ctx, selectRole, wanted.Name).Scan(&comment); {
	case errors.Is(err, pgx.ErrNoRows):
		verb = "CREATE"
	case err != nil:
		return "", err
	case comment != roleComment:
		return "", fmt.Errorf("the role %s exists, and was not made for reports; choose another name", wanted.Name)
	case !wanted.Renew:
		return "", fmt.Errorf("the role %s exists; --renew gives it a new password and these rights", wanted.Name)
	}
	password = rand.Text()
	verifier, err := scramVerifier(password)
	if err != nil {
		return "", err
	}
	role, schemas := pgx.Identifier{wanted.Name}.Sanitize(), publicSchema
	if wanted.Sealed {
		schemas += ", " + sealedSchema
	}
	// An open transaction keeps Postgres from clearing old rows away, which slows the ledger.
	_, err = conn.Exec(ctx, fmt.Sprintf(`
%[6]s ROLE %[1]s LOGIN PASSWORD '%[2]s' CONNECTION LIMIT 10;
COMMENT ON ROLE %[1]s IS '%[7]s';
ALTER ROLE %[1]s SET search_path = reports;
ALTER ROLE %[1]s SET statement_timeout = '5min';
ALTER ROLE %[1]s SET idle_in_transaction_session_timeout = '1min';
REVOKE ALL ON SCHEMA reports_sealed FROM %[1]s;
REVOKE ALL ON ALL TABLES IN SCHEMA reports_sealed FROM %[1]s;
ALTER DEFAULT PRIVILEGES FOR ROLE %[4]s IN SCHEMA reports_sealed REVOKE ALL ON TABLES FROM %[1]s;
GRANT CONNECT ON DATABASE %[5]s TO %[1]s;
GRANT USAGE ON SCHEMA %[3]s TO %[1]s;
GRANT SELECT ON ALL TABLES IN SCHEMA %[3]s TO %[1]s;
ALTER DEFAULT PRIVILEGES FOR ROLE %[4]s IN SCHEMA %[3]s GRANT SELECT ON TABLES TO %[1]s`,
		role, verifier, schemas, owner, pgx.Identifier{conn.Config().Database}.Sanitize(), verb, roleComment))
	return password, err
}

// scramVerifier is what Postgres stores of a password, which then reaches no log of statements.
func scramVerifier(password string) (string, error) {
	const iterations = 4096
	salt := []byte(rand.Text())
	salted, err := pbkdf2.Key(sha256.New, password, salt, iterations, sha256.Size)
	derive := func(label string) []byte {
		mac := hmac.New(sha256.New, salted)
		mac.Write([]byte(label))
		return mac.Sum(nil)
	}
	stored, encode := sha256.Sum256(derive("Client Key")), base64.StdEncoding.EncodeToString
	return fmt.Sprintf("SCRAM-SHA-256$%d:%s$%s:%s", iterations, encode(salt), encode(stored[:]),
		encode(derive("Server Key"))), err
}
