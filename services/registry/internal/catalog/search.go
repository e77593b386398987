package catalog

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
)

const (
	// catchUpPatience is how long a search waits for the copy to reach the ledger's head.
	catchUpPatience = 10 * time.Second
	// maxExamined bounds the records that one page looks at, in the index and then again by name.
	maxExamined = httpx.MaxPageSize
	// termLetters is how many letters of a name make a term.
	termLetters = 3
)

// Search selects records. Its zero members select all.
type Search struct {
	Kind Kind
	// Text is part of the name.
	Text string
	// Has holds what the record must have, by the fields of search_terms: owner, member, policy,
	// disabled, organisation, controller, account and status. An empty value selects all.
	Has map[string]string
	// Controllers, if there are any, include one of the record's.
	Controllers []string
	// Role is held by the account at the time Now.
	Role  string
	Now   time.Time
	After string
	Limit int
}

// Record is a value of the ledger's state.
type Record struct {
	Name     string
	Value    jsonx.Raw
	BlockNum int64
}

// Terms leave open whether a name has the letters in a row, and whether a role has run out.
const (
	passes = `(strpos(name, @text) > 0 AND (@role = '' OR EXISTS (
		SELECT FROM jsonb_array_elements(nullif(record -> 'roles', 'null')) AS held
		WHERE held ->> 'role' = @role AND coalesce((held ->> 'until')::timestamptz > @now, true))))`
	hasTerms = `search_terms(kind, name, record) @> @terms`
	// No index would answer this if it stood in every query, behind an OR.
	hasOneOf = ` AND search_terms(kind, name, record) && @one_of`

	// No estimate may turn a bounded read into a scan of the table.
	keepToIndexes = `SELECT set_config('enable_seqscan', 'off', true), set_config('enable_sort', 'off', true),
		set_config('jit', 'off', true)`
	namesByTerms = `SELECT name, ` + passes + ` FROM records WHERE ` + hasTerms + `%s LIMIT @most`
	// The subquery's limit keeps the filter outside, where it is asked only of the rows that are fetched.
	inOrder = `
		SELECT kind, name, record, block_num FROM records
		WHERE kind = @kind AND name > @after ORDER BY name LIMIT @most`
	passingInOrder = `
		SELECT name, record, block_num FROM (` + inOrder + `) AS examined
		WHERE ` + passes + ` AND (cardinality(@terms::text[]) = 0 OR ` + hasTerms + `)%s
		ORDER BY name LIMIT @wanted`
	lastExamined = `
		SELECT name FROM records WHERE kind = @kind AND name > @after ORDER BY name OFFSET @most - 1 LIMIT 1`
	// Each name is a look into the key, in their order. For `name = ANY`, the planner may walk the whole kind.
	byNames = `
		SELECT found.* FROM unnest(@names::text[]) AS wanted,
			LATERAL (SELECT name, record, block_num FROM records WHERE kind = @kind AND name = wanted LIMIT 1) AS found`
)

// Search returns a page of records by name. They reflect every block that was committed when it was
// called, so a caller finds its own writes on any replica. The page may be short although more follows.
func (c *Catalog) Search(ctx context.Context, search Search) (page httpx.Page[Record], _ error) {
	info, err := c.ledger.Info(ctx)
	if err != nil {
		return page, err
	}
	patience := time.NewTimer(catchUpPatience)
	defer patience.Stop()
	for {
		seen, saved, moved := c.position()
		if seen >= info.Head.Num {
			if page, err := c.read(ctx, search, saved); !errors.Is(err, errReset) {
				return page, err
			}
		}
		select {
		case <-moved:
		case <-time.After(saveInterval): // another replica may rebuild the copy before this one sees it gone
		case <-ctx.Done():
			return page, ctx.Err()
		case <-patience.C:
			return page, problem.New(http.StatusServiceUnavailable, "catching_up",
				"the registry's lists are at block %d of %d; try again", seen, info.Head.Num)
		}
	}
}

func (c *Catalog) read(ctx context.Context, search Search, saved int64) (page httpx.Page[Record], err error) {
	err = pgx.BeginTxFunc(ctx, c.pool, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly},
		func(tx pgx.Tx) error {
			if _, err := progressSince(ctx, tx, readProgress, saved); err != nil {
				return err
			}
			page, err = search.run(ctx, tx)
			return err
		})
	return page, err
}

// run takes rare terms from the index, which has no order. Common ones are soon met among the names in order.
func (s Search) run(ctx context.Context, tx pgx.Tx) (page httpx.Page[Record], _ error) {
	if _, err := tx.Exec(ctx, keepToIndexes); err != nil {
		return page, err
	}
	s.Text = strings.ToLower(s.Text)
	terms := s.terms()
	args := pgx.NamedArgs{
		"kind": s.Kind, "text": s.Text, "role": s.Role, "now": s.Now, "after": s.After, "terms": terms,
		"most": maxExamined + 1, "wanted": s.Limit + 1,
	}
	also, oneOf := "", make([]string, len(s.Controllers))
	for i, name := range s.Controllers {
		also, oneOf[i] = hasOneOf, s.term("controller", name)
	}
	args["one_of"] = oneOf
	query, indexed := fmt.Sprintf(passingInOrder, also), len(terms)+len(oneOf) > 0
	if indexed {
		names, rare, err := s.fromIndex(ctx, tx, fmt.Sprintf(namesByTerms, also), args)
		if err != nil {
			return page, err
		}
		if rare {
			query, args["names"] = byNames, names
		}
	}
	rows, _ := tx.Query(ctx, query, args)
	records, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (record Record, err error) {
		err = row.Scan(&record.Name, (*[]byte)(&record.Value), &record.BlockNum)
		return record, err
	})
	page = httpx.NewPage(records, s.Limit, func(record Record) string { return record.Name })
	if err == nil && page.Next == nil && query != byNames && (indexed || s.Text != "") {
		err = tx.QueryRow(ctx, lastExamined, args).Scan(&page.Next)
	}
	if errors.Is(err, pgx.ErrNoRows) {
		err = nil // the last record was examined
	}
	return page, err
}

// fromIndex returns the names of the page and of the record after it, if few records have the terms.
func (s Search) fromIndex(
	ctx context.Context, tx pgx.Tx, query string, args pgx.NamedArgs,
) (names []string, rare bool, _ error) {
	var (
		name   string
		passed bool
	)
	rows, _ := tx.Query(ctx, query, args)
	tag, err := pgx.ForEachRow(rows, []any{&name, &passed}, func() error {
		if passed && name > s.After {
			names = append(names, name)
		}
		return nil
	})
	slices.Sort(names)
	return names[:min(len(names), s.Limit+1)], tag.RowsAffected() <= maxExamined, err
}

func (s Search) term(field, value string) string { return string(s.Kind) + " " + field + " " + value }

// terms are some of those that search_terms gives every record that passes.
func (s Search) terms() []string {
	terms := []string{}
	add := func(field, value string) {
		if value != "" {
			terms = append(terms, s.term(field, value))
		}
	}
	add("role", s.Role)
	for field, value := range s.Has {
		add(field, value)
	}
	// No name is longer, and each term is a look into the index.
	letters := []rune(s.Text)
	for i := 0; i+termLetters <= min(len(letters), ledger.MaxNameBytes); i++ {
		add("name", string(letters[i:i+termLetters]))
	}
	return terms
}
