// Package confidential_test plants secrets on a running ledger, and looks for them on every way out.
package confidential_test

import (
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/klauspost/compress/zstd"

	"github.com/indenture/indenture/services/executor/storedtest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// canaries are secrets by name, each with the ways in which it may be spelled.
type canaries struct {
	texts     map[string]string
	spellings map[string][][]byte
}

// get returns the secret of a name, which is made when it is first asked for.
func (c *canaries) get(name string) string {
	if c.texts[name] == "" {
		text := "c" + strings.ToLower(rand.Text())
		// An index leaves out what a term shares with the one before, so only the end is looked for.
		c.add(name, []byte(text[len(text)-16:]))
		c.texts[name] = text
	}
	return c.texts[name]
}

// add looks for some bytes from now on, also under two layers of base64 or hexadecimal.
func (c *canaries) add(name string, secret []byte) {
	if c.texts == nil {
		c.texts, c.spellings = map[string]string{}, map[string][][]byte{}
	}
	c.texts[name] = string(secret)
	for _, once := range spell(secret) {
		c.spellings[name] = append(c.spellings[name], spell(once)...)
	}
}

func spell(text []byte) [][]byte {
	spellings := [][]byte{text, hex.AppendEncode(nil, text)}
	for skipped := range 3 {
		aligned := text[skipped:]
		aligned = aligned[:len(aligned)/3*3]
		spellings = append(spellings, base64.StdEncoding.AppendEncode(nil, aligned),
			base64.URLEncoding.AppendEncode(nil, aligned))
	}
	return slices.CompactFunc(spellings, bytes.Equal)
}

// in names the secrets that a text holds.
func (c *canaries) in(text []byte) (found []string) {
	for _, name := range slices.Sorted(maps.Keys(c.spellings)) {
		if slices.ContainsFunc(c.spellings[name], func(needle []byte) bool { return bytes.Contains(text, needle) }) {
			found = append(found, name)
		}
	}
	return found
}

func TestACanaryIsFoundHoweverItIsSpelled(t *testing.T) {
	var c canaries
	for _, padding := range []string{"", "a", "ab"} {
		text := []byte(padding + c.get("secret") + "}")
		inner := []byte(padding + base64.RawURLEncoding.EncodeToString(text))
		for _, spelled := range []string{
			string(text), hex.EncodeToString(text), string(inner), base64.StdEncoding.EncodeToString(inner),
			hex.EncodeToString(inner),
		} {
			if len(c.in([]byte(spelled))) != 1 {
				t.Errorf("it is missed in %s", spelled)
			}
		}
	}
	if found := c.in([]byte(strings.ToLower(rand.Text()))); found != nil {
		t.Errorf("another text holds %v", found)
	}
}

// unzipped returns a file with the content of every gzip stream in it.
func unzipped(file []byte) []byte {
	text := slices.Clone(file)
	for at := range file {
		if !bytes.HasPrefix(file[at:], []byte{0x1f, 0x8b, 8}) {
			continue
		}
		if reader, err := gzip.NewReader(bytes.NewReader(file[at:])); err == nil {
			content, _ := io.ReadAll(reader) // the archive goes on after the stream
			text = append(text, content...)
		}
	}
	return text
}

// unpackers know the columns whose bytes hide their text.
var unpackers = map[string]func([]byte) ([]byte, error){
	"executor.frames.packed": storedtest.Frame,
	"executor.parts.packed":  storedtest.Parts,
	"events.chunks.data": func(chunk []byte) ([]byte, error) {
		decoder := must(zstd.NewReader(nil))
		defer decoder.Close()
		return decoder.DecodeAll(chunk[1:], nil)
	},
}

// dump returns the text of every table of a database, by the table's name.
func dump(t *testing.T, url string) map[string][]byte {
	ctx := t.Context()
	conn := must(pgx.Connect(ctx, url))
	defer func() { _ = conn.Close(ctx) }()
	tx := must(conn.BeginTx(ctx, pgx.TxOptions{IsoLevel: pgx.RepeatableRead}))
	names, _ := tx.Query(ctx,
		`SELECT schemaname, tablename FROM pg_tables WHERE schemaname NOT IN ('pg_catalog', 'information_schema')`)
	tables := map[string][]byte{}
	for _, table := range must(pgx.CollectRows(names, pgx.RowToStructByPos[struct{ Schema, Name string }])) {
		name := table.Schema + "." + table.Name
		rows := must(tx.Query(ctx, "SELECT * FROM "+pgx.Identifier{table.Schema, table.Name}.Sanitize()))
		for rows.Next() {
			for i, value := range must(rows.Values()) {
				stored, isBytes := value.([]byte)
				if !isBytes {
					stored = fmt.Append(nil, value)
				}
				if unpack := unpackers[name+"."+rows.FieldDescriptions()[i].Name]; unpack != nil {
					tables[name] = append(tables[name], must(unpack(stored))...)
				}
				tables[name] = append(append(tables[name], stored...), '\n')
			}
		}
		if rows.Err() != nil {
			t.Fatal(rows.Err())
		}
	}
	return tables
}
