package query

import (
	"fmt"
	"slices"
	"strings"
)

// Arguments are the values of a statement.
type Arguments []any

// Add returns the placeholder of one more value, cast to a type.
func (a *Arguments) Add(value any, sqlType string) string {
	*a = append(*a, value)
	return fmt.Sprintf("$%d::%s", len(*a), sqlType)
}

// Source holds some of the rows that a reader may see. No row is in two sources.
type Source struct {
	// From is a table, or a subquery in parentheses.
	From string
	// Each, if set, is an item of FROM to whose columns From refers. From is read once for each of its rows.
	Each string
}

// SQL returns the statement. Its rows have the outputs and then, for a page, the values of a cursor. A page has one
// row more than its limit if more follow.
//
// Each source is read apart, and so is each stretch after the cursor. So each can go by an index and stop at the limit.
func (q *Query) SQL(args *Arguments, sources ...Source) string {
	filters := []string{"true"}
	for _, filter := range q.filters {
		filters = append(filters, filter(args))
	}
	stretches, ending := q.stretches(args), q.ending()

	innerStretches, innerEnding := stretches, ending
	if q.aggregates != nil {
		innerStretches, innerEnding = []string{"true"}, ""
	} else if q.Limit == 0 {
		innerEnding = ""
	}
	var branches []string
	for _, source := range sources {
		for _, stretch := range innerStretches {
			branch := fmt.Sprintf("(SELECT %s FROM %s t WHERE %s AND %s%s)", strings.Join(q.needed, ", "), source.From,
				strings.Join(filters, " AND "), stretch, innerEnding)
			if source.Each != "" {
				branch = fmt.Sprintf("(SELECT t.* FROM %s, LATERAL %s t)", source.Each, branch)
			}
			branches = append(branches, branch)
		}
	}
	from := "(" + strings.Join(branches, "\nUNION ALL ") + ") t"
	if q.aggregates != nil {
		from = fmt.Sprintf("(%s) t WHERE %s", q.grouping(from), strings.Join(stretches, " OR "))
	}
	var selected []string
	for _, output := range q.outputs {
		selected = append(selected, output.sql)
	}
	if q.form == Page {
		for _, t := range q.order {
			selected = append(selected, t.sql)
		}
	}
	return fmt.Sprintf("SELECT %s FROM %s%s", strings.Join(selected, ", "), from, ending)
}

func (q *Query) grouping(from string) string {
	selected := make([]string, len(q.outputs))
	for i, output := range q.outputs {
		selected[i] = q.aggregates[i] + " AS " + output.sql
	}
	sql := fmt.Sprintf("SELECT %s FROM %s", strings.Join(selected, ", "), from)
	if len(q.groups) > 0 {
		sql += " GROUP BY " + strings.Join(q.groups, ", ")
	}
	return sql
}

func (q *Query) ending() (sql string) {
	if len(q.order) > 0 {
		sql = " ORDER BY " + q.orderBy()
	}
	switch {
	case q.form == Page:
		sql += fmt.Sprintf(" LIMIT %d", q.Limit+1)
	case q.Limit > 0:
		sql += fmt.Sprintf(" LIMIT %d", q.Limit)
	}
	return sql
}

func (q *Query) orderBy() string {
	terms := make([]string, len(q.order))
	for i, t := range q.order {
		direction, nulls := " ASC", " NULLS LAST"
		if t.descending {
			direction = " DESC"
		}
		if t.nullsFirst {
			nulls = " NULLS FIRST"
		}
		terms[i] = t.sql + direction + nulls
	}
	return strings.Join(terms, ", ")
}

// stretches returns conditions that no row meets twice, and that together are met by all rows after the cursor.
func (q *Query) stretches(args *Arguments) (all []string) {
	if q.after == nil {
		return []string{"true"}
	}
	var tied []string
	add := func(further string) {
		all = append(all, "("+strings.Join(append(slices.Clone(tied), further), " AND ")+")")
	}
	for i, t := range q.order {
		if q.after[i] == nil {
			if t.nullsFirst {
				add(t.sql + " IS NOT NULL")
			}
			tied = append(tied, t.sql+" IS NULL")
			continue
		}
		value := args.Add(*q.after[i], t.sqlType())
		if t.descending {
			add(t.sql + " < " + value)
		} else {
			add(t.sql + " > " + value)
		}
		if t.nullable && !t.nullsFirst {
			add(t.sql + " IS NULL")
		}
		tied = append(tied, t.sql+" = "+value)
	}
	if all == nil {
		return []string{"false"}
	}
	return all
}
