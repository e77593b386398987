//go:build full

package release_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"flag"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/pgserver"
	"github.com/indenture/indenture/internal/testkit/unruly"
)

var record = flag.String("record", "", "keep the fixture as that of this release, such as 1")

func TestMain(m *testing.M) {
	defer unruly.Cleanup()
	m.Run()
}

// unfilled tables hold only what is under way at the moment of the dump, what a restore leaves, or what only a
// replica has.
var unfilled = []string{
	"events.leases", "executor.index_stale", "executor.resumptions", "executor.gaps", "executor.fetched_as",
}

// TestRecord makes a fixture and opens it. Without -record it keeps nothing.
func TestRecord(t *testing.T) {
	folder := filepath.Join("testdata", *record)
	if *record == "" {
		folder = t.TempDir()
	}
	t.Run("make", func(t *testing.T) { makeFixture(t, folder) })
	t.Run("import", func(t *testing.T) { importExport(t, folder) })
	t.Run("serve", func(t *testing.T) { serveDatabase(t, folder) })
}

func makeFixture(t *testing.T, folder string) {
	h := makeHistory(t)
	recorded := answers{Key: h.olga.Key, Used: h.used, Bodies: map[string]jsonx.Raw{}}
	for _, path := range h.paths {
		answer := h.olga.Get(path).Want(http.StatusOK)
		recorded.Bodies[path] = asJSON(answer)
		if strings.HasPrefix(path, "/v1/collections/") { // the rest names the newest block
			recorded.Bodies[path] = jsonx.MustMarshal(object{"items": jsonx.Raw(answer.Field("items"))})
		}
	}
	recorded.Pending = h.leavePending()
	database, err := pgserver.URLIn(filepath.Join(h.Dir, "postgres"))
	must(t, err)
	dump := run(t, nil, postgresProgram(t, "pg_dump"), "--no-owner", "--no-privileges", database)
	for _, empty := range regexp.MustCompile(`(?m)^COPY (\S+) .*\n\\\.$`).FindAllSubmatch(dump, -1) {
		// The projection is made from the other tables, and has some for each collection that it may never need.
		if table := string(empty[1]); !slices.Contains(unfilled, table) && !strings.HasPrefix(table, "projection.") {
			t.Errorf("the history leaves the table %s empty", table)
		}
	}
	indented := jsonx.MustMarshal(recorded)
	must(t, indented.Indent(jsontext.WithIndent(" ")))

	files := map[string][]byte{
		dumpFile: pack(t, dump), exportFile: pack(t, []byte(h.MustRun("export", "-", "--no-images"))),
		answersFile:    append(indented, '\n'),
		checkpointFile: h.Admin.Get("/v1/checkpoint").Want(http.StatusOK).Body, specificationFile: api.Specification,
	}
	for _, name := range []string{
		"executor.pem", "executor-2.pem", "executor.pub", "admin.pem", "admin.key", "copier.pem", "copier.secret",
	} {
		files[filepath.Join(keysFolder, name)] = read(t, h.Dir, name)
	}
	must(t, os.MkdirAll(filepath.Join(folder, keysFolder), 0o755))
	for name, content := range files {
		must(t, os.WriteFile(filepath.Join(folder, name), content, 0o644))
	}
}

func pack(t *testing.T, content []byte) []byte {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err := writer.Write(content)
	must(t, errors.Join(err, writer.Close()))
	return packed.Bytes()
}
