package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/reports/query"
)

// A collection has three tables. Sealed records lie apart from public ones, since a condition in a view would not keep
// them from a reader's functions. The third has a row for each name in a sealed record's audience, with the fields that
// are in indexes, so that a party's query costs the same however many records are hidden from it.

func publicTable(id int64) string  { return fmt.Sprintf("c%d", id) }
func sealedTable(id int64) string  { return fmt.Sprintf("c%d_sealed", id) }
func partiesTable(id int64) string { return fmt.Sprintf("c%d_parties", id) }

func dropTables(id int64) string {
	return fmt.Sprintf("DROP TABLE IF EXISTS %s, %s, %s CASCADE", publicTable(id), sealedTable(id), partiesTable(id))
}

// locks counts the tables, TOAST tables and indexes that a write may lock.
func (t *table) locks() int {
	each := 4 + len(t.Indexes)
	if t.sealable {
		return 3 * each
	}
	return each
}

// column is one of a record's row.
type column struct {
	name, sqlType string
	// field is its name in a view.
	field string
	// inParties is set if the table of parties has it too.
	inParties bool
}

func (t *table) columns() []column {
	columns := []column{{"key", "text", "key", true}}
	for i, field := range t.Fields {
		columns = append(columns, column{query.FieldColumn(i), query.SQLType(field.Type), field.Name, field.Indexed})
	}
	return append(columns, column{"block_num", "bigint", "block_num", false}, column{"value", "text", "value", false})
}

func (t *table) partyColumns() []column {
	return slices.DeleteFunc(t.columns(), func(c column) bool { return !c.inParties })
}

// list joins a text for each column. The format has the words NAME, TYPE and FIELD.
func list(columns []column, format string) string {
	texts := make([]string, len(columns))
	for i, c := range columns {
		texts[i] = strings.NewReplacer("NAME", c.name, "TYPE", c.sqlType, "FIELD", pgx.Identifier{c.field}.Sanitize()).
			Replace(format)
	}
	return strings.Join(texts, ", ")
}

func definitions(columns []column) string {
	return strings.ReplaceAll(list(columns, "NAME TYPE"), " text", ` text COLLATE "C"`)
}

// create returns the statements that make the tables.
func (t *table) create() string {
	public, sealed, parties, all := publicTable(t.id), sealedTable(t.id), partiesTable(t.id), t.columns()
	const room = "WITH (fillfactor = 80)" // for updates that touch no index
	statements := []string{
		fmt.Sprintf("CREATE TABLE %s (%s, PRIMARY KEY (key)) %s", public, definitions(all), room),
		fmt.Sprintf(`CREATE TABLE %s (%s, audience text[] COLLATE "C", PRIMARY KEY (key)) %s`, sealed, definitions(all),
			room),
		fmt.Sprintf(`CREATE TABLE %s (party text COLLATE "C", %s, PRIMARY KEY (party, key))`, parties,
			definitions(t.partyColumns())),
		// Statistics would keep samples of erased records.
		fmt.Sprintf("ALTER TABLE %s %s", sealed, list(all, "ALTER NAME SET STATISTICS 0")),
		fmt.Sprintf("ALTER TABLE %s %s", parties, list(t.partyColumns(), "ALTER NAME SET STATISTICS 0")),
	}
	for _, index := range t.Indexes {
		var fields string
		for _, field := range index.Fields {
			fields += query.FieldColumn(field) + ", "
		}
		statements = append(statements, fmt.Sprintf("CREATE INDEX ON %s (%skey)", public, fields),
			fmt.Sprintf("CREATE INDEX ON %s (%skey)", sealed, fields),
			fmt.Sprintf("CREATE INDEX ON %s (party, %skey)", parties, fields))
	}
	return strings.Join(statements, ";\n")
}

// The schemas that have a view of each collection.
const (
	publicSchema = "reports"
	sealedSchema = "reports_sealed"
)

// view returns the query of a schema's view. The columns that it has so far keep their places, since Postgres can
// replace a view only by one with further columns at its end.
func (t *table) view(schema string, soFar []string) string {
	shown, from := t.columns(), publicTable(t.id)
	shown[len(shown)-1].name = "readable_json(value)"
	if schema == sealedSchema {
		shown = append(shown, column{name: "audience", field: "_audience"})
		from = fmt.Sprintf(`(SELECT *, NULL::text[] COLLATE "C" AS audience FROM %s UNION ALL SELECT * FROM %s) t`,
			from, sealedTable(t.id))
	}
	place := func(c column) int { return cmp.Or(slices.Index(soFar, c.field)+1, len(soFar)+1) }
	slices.SortStableFunc(shown, func(a, b column) int { return place(a) - place(b) })
	return fmt.Sprintf("SELECT %s FROM %s WHERE (SELECT require_ready('%s', obstacle) FROM readiness WHERE id = %d)",
		list(shown, "NAME AS FIELD"), from, viewName(t.contract, t.Name), t.id) // a name holds no quote
}

// sources returns where the rows are that a viewer sees.
func (t *table) sources(args *query.Arguments, viewer ledger.Viewer) []query.Source {
	sources := []query.Source{{From: publicTable(t.id)}}
	switch {
	case !t.sealable:
		return sources
	case viewer.All:
		return append(sources, query.Source{From: sealedTable(t.id)})
	}
	names := args.Add(slices.Compact(slices.Sorted(slices.Values(viewer.Names))), "text[]")
	others := slices.DeleteFunc(t.columns(), func(c column) bool { return c.inParties })
	// A record that is for several of the viewer's names comes under the first. OFFSET keeps the planner, which has no
	// statistics, from beginning with all sealed records.
	from := fmt.Sprintf(`(SELECT %s, %s FROM %s p, LATERAL (SELECT * FROM %s WHERE key = p.key OFFSET 0) s
		WHERE p.party = viewer.name AND NOT s.audience && (%s)[:viewer.place - 1])`,
		list(t.partyColumns(), "p.NAME"), list(others, "s.NAME"), partiesTable(t.id), sealedTable(t.id), names)
	return append(sources, query.Source{From: from, Each: "unnest(" + names + ") WITH ORDINALITY viewer (name, place)"})
}
