package dump

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	migratepgx "github.com/golang-migrate/migrate/v4/database/pgx/v5"
	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/internal/platform/postgres"
	"github.com/indenture/indenture/migrations"
)

var migrationsTable = migratepgx.DefaultMigrationsTable

// precious names each service's table that has rows once its schema holds something worth keeping. A
// schema without any, as a service makes it at its first start, may be replaced.
var precious = map[string]string{
	"executor": "state", "registry": "payloads", "events": "subscriptions", "copier": "follows",
}

// Loader fills one schema within its connection's transaction, so that a failure leaves nothing.
type Loader struct {
	conn   *pgx.Conn
	schema *Schema
	// foreignKeys are put back once every table is filled.
	foreignKeys []string
}

const selectForeignKeys = `
SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname),
       format('ALTER TABLE %s ADD CONSTRAINT %I %s', conrelid::regclass, conname, pg_get_constraintdef(oid))
FROM pg_constraint WHERE contype = 'f' AND connamespace = to_regnamespace($1)`

// A schema is emptied and not dropped: a DBA may have made it, for a role that cannot make it again.
const selectContents = `
SELECT format('DROP %s IF EXISTS %s CASCADE', object.type, object.identity)
FROM pg_depend, pg_identify_object(classid, objid, 0) AS object
WHERE refclassid = 'pg_namespace'::regclass AND refobjid = to_regnamespace($1) AND deptype = 'n'
ORDER BY object.type = 'sequence' -- which may go only with its table`

// Create makes a schema as it was at its version, with empty tables. Its service migrates it further.
func Create(ctx context.Context, conn *pgx.Conn, schema *Schema) (*Loader, error) {
	steps, err := migrationsUpTo(schema)
	if err != nil {
		return nil, err
	}
	if err := requireUnused(ctx, conn, schema.Name); err != nil {
		return nil, err
	}
	if err := postgres.EnsureSchema(ctx, conn, schema.Name); err != nil {
		return nil, err
	}
	contents, _ := conn.Query(ctx, selectContents, schema.Name)
	emptying, err := pgx.CollectRows(contents, pgx.RowTo[string])
	if err != nil {
		return nil, err
	}
	statements := slices.Concat(emptying, []string{
		"SET LOCAL search_path = " + pgx.Identifier{schema.Name}.Sanitize(),
		"CREATE TABLE " + migrationsTable + " (version bigint PRIMARY KEY, dirty boolean NOT NULL)",
	}, steps, []string{"SET LOCAL search_path = ''"}) // so that Postgres spells out the schema below
	if err := execute(ctx, conn, statements); err != nil {
		return nil, err
	}

	l := &Loader{conn: conn, schema: schema}
	var clearing []string
	var drop, add string
	rows, _ := conn.Query(ctx, selectForeignKeys, schema.Name)
	if _, err := pgx.ForEachRow(rows, []any{&drop, &add}, func() error {
		clearing, l.foreignKeys = append(clearing, drop), append(l.foreignKeys, add)
		return nil
	}); err != nil {
		return nil, err
	}
	for _, table := range schema.Tables { // a migration may have added a row
		clearing = append(clearing, "TRUNCATE "+pgx.Identifier{schema.Name, table.Name}.Sanitize())
	}
	return l, execute(ctx, conn, clearing)
}

func migrationsUpTo(schema *Schema) (steps []string, err error) {
	var files []string
	if precious[schema.Name] != "" {
		files, _ = fs.Glob(migrations.Files, schema.Name+"/*.up.sql") // the pattern is well formed
	}
	reached := 0
	for _, file := range files {
		number, _, _ := strings.Cut(path.Base(file), "_")
		if version, _ := strconv.Atoi(number); version <= schema.Version {
			step, err := migrations.Files.ReadFile(file)
			if err != nil {
				return nil, err
			}
			steps, reached = append(steps, string(step)), version
		}
	}
	if reached != schema.Version || len(files) == 0 {
		return nil, fmt.Errorf("a newer release wrote the schema %.40q; run that release or a later one", schema.Name)
	}
	return steps, nil
}

func requireUnused(ctx context.Context, conn *pgx.Conn, schema string) error {
	table := pgx.Identifier{schema, precious[schema]}.Sanitize()
	var present, ours, used bool
	const lookUp = `
SELECT EXISTS (SELECT FROM pg_class WHERE relnamespace = to_regnamespace($1)), to_regclass($2) IS NOT NULL`
	if err := conn.QueryRow(ctx, lookUp, schema, table).Scan(&present, &ours); err != nil || !present {
		return err
	}
	if !ours {
		return fmt.Errorf("the database has a schema %s with other tables; restore into an empty database", schema)
	}
	if err := conn.QueryRow(ctx, "SELECT EXISTS (SELECT FROM "+table+")").Scan(&used); err != nil || !used {
		return err
	}
	return fmt.Errorf("the database already holds rows of %s.%s; restore into an empty one", schema, precious[schema])
}

// Load adds a part of a table's rows.
func (l *Loader) Load(ctx context.Context, table string, part io.Reader) error {
	i := slices.IndexFunc(l.schema.Tables, func(t Table) bool { return t.Name == table })
	if i < 0 {
		return fmt.Errorf("the schema %s has no table %.80q", l.schema.Name, table)
	}
	_, err := l.conn.PgConn().CopyFrom(ctx, part, "COPY "+l.schema.Tables[i].target(l.schema.Name)+" FROM STDIN")
	return err
}

// Finish comes after the last part.
func (l *Loader) Finish(ctx context.Context) error {
	for name, value := range l.schema.Sequences {
		sequence := pgx.Identifier{l.schema.Name, name}.Sanitize()
		if _, err := l.conn.Exec(ctx, "SELECT setval($1::text::regclass, $2)", sequence, value); err != nil {
			return err
		}
	}
	return execute(ctx, l.conn, l.foreignKeys)
}

func execute(ctx context.Context, conn *pgx.Conn, statements []string) error {
	for _, statement := range statements {
		if _, err := conn.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}
