// Package release_test keeps the promise of each release: that later code opens its ledgers and databases, and
// serves its API. testdata/README.md describes the fixtures.
package release_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/pgserver"
	"github.com/indenture/indenture/internal/testkit/pgtest"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

// The files of a fixture.
const (
	exportFile        = "ledger.tar.gz"
	dumpFile          = "database.sql.gz"
	checkpointFile    = "checkpoint"
	answersFile       = "answers.json"
	specificationFile = "openapi.yaml"
	keysFolder        = "keys"
)

// answers is what the API of a release said, and what it takes to ask again.
type answers struct {
	// Key is that of the account olga.
	Key string `json:"key"`
	// Used is a signed transaction that is in the ledger, and Pending the id of one that was not yet.
	Used    string `json:"used"`
	Pending string `json:"pending"`
	// Bodies are by path. One that is not JSON is kept as a string.
	Bodies map[string]jsonx.Raw `json:"bodies"`
}

func eachRelease(t *testing.T, test func(t *testing.T, folder string)) {
	found, _ := filepath.Glob(filepath.Join("testdata", "*", specificationFile))
	if len(found) == 0 {
		t.Fatal("testdata holds no release")
	}
	for _, path := range found {
		t.Run(filepath.Base(filepath.Dir(path)), func(t *testing.T) { test(t, filepath.Dir(path)) })
	}
}

func TestExportIsImported(t *testing.T) { eachRelease(t, importExport) }

func importExport(t *testing.T, folder string) {
	url, checkpoint := pgtest.URL(t), filepath.Join(folder, checkpointFile)
	run(t, unpack(t, folder, exportFile), stacktest.Binary(t), "import", "-", "--no-images", "--database-url", url,
		"--checkpoint", checkpoint)
	run(t, nil, stacktest.Binary(t), "verify", "--database-url", url, "--checkpoint", checkpoint)
}

func TestDatabaseIsServed(t *testing.T) { eachRelease(t, serveDatabase) }

func serveDatabase(t *testing.T, folder string) {
	url := pgtest.URL(t)
	run(t, unpack(t, folder, dumpFile), postgresProgram(t, "psql"), "--no-psqlrc", "--set=ON_ERROR_STOP=1",
		"--single-transaction", "--file=-", url)
	stack := stacktest.Dev(t, stacktest.WithArgs("--database-url", url), func(s *stacktest.Stack) {
		must(t, os.CopyFS(s.Dir, os.DirFS(filepath.Join(folder, keysFolder))))
	})
	var recorded answers
	must(t, jsonx.Unmarshal(read(t, folder, answersFile), &recorded))
	olga := stacktest.NewClient(t, stack.URL, recorded.Key)
	for path, then := range recorded.Bodies {
		if lost := missing("", then, asJSON(olga.Get(path).Want(http.StatusOK))); lost != "" {
			t.Errorf("%s: %s", path, lost)
		}
	}

	olga.Post("/v1/transactions", recorded.Used).Want(http.StatusConflict)
	stacktest.Eventually(t, "the transaction that was pending is aborted", func() bool {
		return olga.Get("/v1/transactions/"+recorded.Pending).Want(http.StatusOK).Field("status") == "aborted"
	})
	feed := olga.Events("type=ApplyTrx&account=olga&contract=token")
	paid := olga.Call("token", "transfer", `{"to":"admin","amount":"1","symbol":"USD"}`).Want(http.StatusOK).Field("id")
	for feed.Next().Field("id") != paid {
	}
	stack.MustRun("verify", "--database-url", url, "--checkpoint", filepath.Join(folder, checkpointFile))
}

// fleeting members depend on when they are asked for.
var fleeting = []string{"lag_blocks", "daily_loss", "alerts", "cursor", "next"}

// missing names a part of an old answer that a new one lacks. Objects and lists may have grown.
func missing(place string, then, now jsonx.Raw) string {
	var (
		oldMembers, newMembers map[string]jsonx.Raw
		oldItems, newItems     []jsonx.Raw
	)
	switch {
	case then.Kind() == '{' && jsonx.Unmarshal(then, &oldMembers) == nil && jsonx.Unmarshal(now, &newMembers) == nil:
		for name, member := range oldMembers {
			if lost := missing(place+"/"+name, member, newMembers[name]); lost != "" &&
				!slices.Contains(fleeting, name) {
				return lost
			}
		}
	case then.Kind() == '[' && jsonx.Unmarshal(then, &oldItems) == nil && jsonx.Unmarshal(now, &newItems) == nil &&
		len(newItems) >= len(oldItems):
		for i, item := range oldItems {
			if lost := missing(fmt.Sprint(place, "/", i), item, newItems[i]); lost != "" {
				return lost
			}
		}
	case !bytes.Equal(then, now):
		return fmt.Sprintf("%s was %.300s and is now %.300s", place, then, now)
	}
	return ""
}

func asJSON(response *stacktest.Response) jsonx.Raw {
	if strings.HasPrefix(response.Header.Get("Content-Type"), "application/json") {
		return response.Body
	}
	return jsonx.MustMarshal(string(response.Body))
}

func run(t *testing.T, input []byte, program string, args ...string) []byte {
	t.Helper()
	var complaints bytes.Buffer
	command := exec.CommandContext(t.Context(), program, args...)
	command.Env, command.Stdin, command.Stderr = stacktest.Environment(t), bytes.NewReader(input), &complaints
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%s %q: %v\n%.2000s%s", filepath.Base(program), args, err, output, &complaints)
	}
	return output
}

func postgresProgram(t *testing.T, name string) string {
	installed, err := pgserver.Find()
	must(t, err)
	return installed.Program(name)
}

func read(t *testing.T, folder, name string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(folder, name))
	must(t, err)
	return content
}

func unpack(t *testing.T, folder, name string) []byte {
	packed, err := gzip.NewReader(bytes.NewReader(read(t, folder, name)))
	must(t, err)
	content, err := io.ReadAll(packed)
	must(t, err)
	return content
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
