//go:build full

package fabric_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/indenture/indenture/internal/testkit/fabriccontract"
)

// indexing returns a folder with an index of the fields type and n, in each of some folders of its couchdb.
func (w world) indexing(folders ...string) string {
	dir := w.t.TempDir()
	for _, folder := range folders {
		folder = filepath.Join(dir, "META-INF/statedb/couchdb", folder)
		if err := os.MkdirAll(folder, 0o700); err != nil {
			w.t.Fatal(err)
		}
		w.write(folder, "n.json", `{"index":{"fields":["type","n"]},"ddoc":"d","name":"n","type":"json"}`)
	}
	return dir
}

func TestAnUpdatesIndexServesQueriesOnALargeState(t *testing.T) {
	t.Parallel()
	w := start(t)
	w.deploy(dialFolder, "cc")
	for part := range 10 {
		fill := fabriccontract.Step("repeat", "4000", "put", fmt.Sprint(part, "-#"),
			fmt.Sprintf(`{"type":"asset","n":"#%d"}`, part))
		w.Admin.Call("cc", "do", []string{fabriccontract.Step("batch"), fill}).Want(http.StatusOK)
	}
	const query = `{"selector":{"type":"asset","n":{"$gt":"039997"}},"fields":[]}`
	w.contains(w.refusal(w.Admin, "cc", "query", query), "limit_exceeded")

	w.run("contract update cc --indexes " + w.indexing("indexes"))
	w.run("contract progress cc --wait", "40000")
	w.equal("the rows", w.query(w.Admin, "cc", "query", query), "8-03999={},9-03999={}")
	w.Admin.Call("cc", "put", []string{"9-03999", "no document"}).Want(http.StatusOK)
	const descending = `{"selector":{"type":"asset"},"sort":[{"n":"desc"}],"fields":[]}`
	page := strings.Split(w.query(w.Admin, "cc", "queryPage", descending, "2", ""), "|")
	w.equal("the first page", page[0], "8-03999={},7-03999={}")
	w.contains(w.query(w.Admin, "cc", "queryPage", descending, "2", page[2]), "6-03999={},5-03999={}|2|")
}

func TestValidatorsAgreeOnHistoriesAndPrivateQueries(t *testing.T) {
	t.Parallel()
	w := start(t)
	org1, outsider := w.member("Org1MSP"), w.member("Org2MSP")
	auditor := w.Admin
	w.Admin.Do(http.MethodPut, "/v1/accounts/admin/roles/auditor", nil).Want(http.StatusOK)
	w.AddValidators("v1", "v2")
	w.deploy(dialFolder, "cc", "--sealed-validators", "*",
		"--indexes", w.indexing("indexes", "collections/bids/indexes"),
		"--collections-config", w.file(`[{"name": "bids", "policy": "OR('Org1MSP.member')"}]`))

	// Each call writes the same value, so only its place in the history tells it from the others.
	lengths := make([]int, 12)
	var calling sync.WaitGroup
	for i := range lengths {
		calling.Go(func() {
			steps := []string{fabriccontract.Step("history", "k"), fabriccontract.Step("put", "k", "same")}
			answer, err := org1.Try(http.MethodPost, "/v1/calls/cc/do?wait=60s", steps)
			if err != nil || answer.Status != http.StatusOK {
				t.Errorf("%v, %+v", err, answer)
				return
			}
			lengths[i] = strings.Count(answer.Field("result"), "same")
		})
	}
	calling.Wait()
	slices.Sort(lengths)
	w.equal("the histories' lengths", fmt.Sprint(lengths), "[0 1 2 3 4 5 6 7 8 9 10 11]")
	id := org1.Call("cc", "delete", `["absent"]`).Want(http.StatusOK).Field("id")
	w.contains(w.query(org1, "cc", "history", "absent"), id+"|")

	for key, n := range map[string]int{"kept": 2, "purged-key": 1} {
		bid := fmt.Sprintf(`{"type":"bid","n":%d}`, n)
		org1.Call("cc", "putPrivate", []string{"bids", key, bid}).Want(http.StatusOK)
	}
	query := []string{"bids", `{"selector":{"type":"bid","n":{"$gt":0}},"fields":[]}`}
	w.equal("a member's rows", org1.Call("cc", "queryPrivate", query).Want(http.StatusOK).Field("result"),
		"purged-key={},kept={}")
	w.equal("an outsider's rows", w.query(outsider, "cc", "queryPrivate", query...), "null")
	const entry, transactions = `"value":"purged-key"`, "/v1/transactions?contract=cc&limit=1000"
	w.contains(string(auditor.Get(transactions).Body), entry)
	if seen := string(outsider.Get(transactions).Want(http.StatusOK).Body); strings.Contains(seen, "sys.index") {
		t.Errorf("an outsider sees index entries: %s", seen)
	}
	w.run("replay cc", "16 replayed, 0 different")
	w.run("verify --execute --bundled processes --data "+w.Dir, "Verified")

	org1.Call("cc", "purgePrivate", []string{"bids", "purged-key"}).Want(http.StatusOK)
	w.equal("the rows that are left", w.query(org1, "cc", "queryPrivate", query...), "kept={}")
	w.awaitErasure(auditor, entry)
	w.run("verify --execute --bundled processes --data "+w.Dir, "Verified")
}
