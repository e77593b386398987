package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"unicode"

	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
)

// Listing holds the flag of a command that prints a list.
type Listing struct {
	Limit uint `default:"100" help:"Print at most this many. 0 means all."`
}

// withSession connects and runs a command.
func (c *Connection) withSession(run func(*Session) error) error {
	session, err := c.Connect()
	if err != nil {
		return err
	}
	err = run(session)
	if made, isProposal := errors.AsType[*proposed](err); isProposal {
		return made.print(c.Output)
	}
	return c.refused(err)
}

// refused prints a problem under --json, where a program expects its answer, and makes a
// contract's message safe for a terminal.
func (o Output) refused(err error) error {
	refusal, ok := errors.AsType[*problem.Problem](err)
	if !ok {
		return err
	}
	if o.JSON {
		_ = o.Print(refusal, nil) // the error below says the same
	}
	if refusal.ID != "" {
		return fmt.Errorf("%s (transaction %s)", printable(err.Error()), printable(refusal.ID))
	}
	return errors.New(printable(err.Error()))
}

// printOne prints what a path answers: under --json as it came, and otherwise through text.
func printOne[T any](ctx context.Context, c *Connection, path string, text func(io.Writer, T)) error {
	return printAnswer(ctx, c, http.MethodGet, path, nil, text)
}

// printAnswer is printOne for any request.
func printAnswer[T any](
	ctx context.Context, c *Connection, method, path string, body any, text func(io.Writer, T),
) error {
	return c.withSession(func(s *Session) error {
		var answer jsonx.Raw
		if err := s.Ledger.Do(ctx, method, path, body, &answer); err != nil {
			return err
		}
		return printDecoded(c.Output, answer, text)
	})
}

func printDecoded[T any](output Output, value jsonx.Raw, text func(io.Writer, T)) error {
	var decoded T
	if err := jsonx.Unmarshal(value, &decoded); err != nil {
		return err
	}
	return output.Print(value, func(w io.Writer) { text(w, decoded) })
}

// table is a list of the API's with the columns that show it.
type table[T any] struct {
	path   string
	query  url.Values
	header string
	row    func(T) []any
}

// print follows the list's pages. Under --json each item is a line.
func (t table[T]) print(ctx context.Context, c *Connection, listing Listing) error {
	return c.withSession(func(s *Session) error { return t.printWith(ctx, s, c.Output, listing) })
}

func (t table[T]) printWith(ctx context.Context, s *Session, output Output, listing Listing) error {
	query := url.Values{}
	for name := range t.query {
		if t.query.Get(name) != "" {
			query[name] = t.query[name]
		}
	}
	for printed := uint(0); ; {
		size := uint(httpx.MaxPageSize)
		if listing.Limit > 0 {
			size = min(size, listing.Limit-printed)
		}
		query.Set("limit", fmt.Sprint(size))
		var page httpx.Page[jsonx.Raw]
		if err := s.Ledger.Do(ctx, http.MethodGet, t.path+"?"+query.Encode(), nil, &page); err != nil {
			return err
		}
		if err := t.printPage(output, page.Items, !query.Has("cursor")); err != nil || page.Next == nil {
			return err
		}
		printed += uint(len(page.Items))
		if printed == listing.Limit {
			note("there may be more; --limit 0 prints all")
			return nil
		}
		query.Set("cursor", *page.Next)
	}
}

func (t table[T]) printPage(output Output, items []jsonx.Raw, first bool) error {
	decoded := make([]T, len(items))
	for i, item := range items {
		err := jsonx.Unmarshal(item, &decoded[i])
		if err == nil && output.JSON {
			err = output.Print(item, nil)
		}
		if err != nil {
			return err
		}
	}
	if output.JSON {
		return nil
	}
	return output.Print(nil, func(w io.Writer) {
		if first && t.header != "" {
			fmt.Fprintln(w, t.header)
		} else if first && len(items) > 0 { // the items have their own columns
			names, _ := membersOf(items[0])
			fmt.Fprintln(w, strings.ToUpper(strings.Join(names, "\t")))
		}
		for _, item := range decoded {
			printRow(w, t.row(item)...)
		}
	})
}

// printRow writes cells as columns.
func printRow(w io.Writer, cells ...any) {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		switch cell := cell.(type) {
		case []string:
			texts[i] = strings.Join(cell, ", ")
		case jsonx.Raw:
			texts[i] = string(jsonx.MustMarshal(cell))
		default:
			texts[i] = fmt.Sprint(cell)
		}
		texts[i] = printable(texts[i])
	}
	fmt.Fprintln(w, strings.Join(texts, "\t"))
}

// printable escapes what could move a terminal's cursor or reorder its text, as JSON would.
func printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// printableLines is printable for text that keeps its line breaks.
func printableLines(text string) string {
	var lines []string
	for line := range strings.Lines(text) {
		lines = append(lines, printable(strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    ")))
	}
	return strings.Join(lines, "\n")
}

// note tells the user something beside the command's output.
func note(format string, args ...any) {
	fmt.Fprintln(os.Stderr, printable(fmt.Sprintf(format, args...)))
}

func noteWarnings(warnings []string) {
	for _, warning := range warnings {
		note("warning: %s", warning)
	}
}

// route joins segments, each of which may hold any text, into a path below /v1.
func route(segments ...string) string {
	path := "/v1"
	for _, segment := range segments {
		path += "/" + url.PathEscape(segment)
	}
	return path
}

// numberOrNone leaves a zero out of a query.
func numberOrNone[N int | int64](n N) string {
	if n == 0 {
		return ""
	}
	return strconv.FormatInt(int64(n), 10)
}
