//go:build full

package fabric_test

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/app/fabricimport"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/testkit/fabricsnapshot"
)

// crashImport does what the command has done when it is killed after one chunk.
func (w world) crashImport(folder, chaincode string, definition *fabric.Definition) {
	w.t.Helper()
	target := fabricimport.Target{Contract: &ledger.Contract{Name: chaincode}, Definition: definition}
	snapshot, err := fabricimport.Open(folder)
	if err != nil {
		w.t.Fatal(err)
	}
	plan, err := snapshot.Plan(chaincode, target, func(fabricimport.Misfit) {})
	if err != nil {
		w.t.Fatal(err)
	}
	crash := errors.New("crash")
	err = plan.Send(plan.Digest, func(chunk ledger.Action) error {
		_, err := w.AdminSigner().ExecuteAll(w.t.Context(), system.Contracts("begin_import", plan.BeginImport), chunk)
		return errors.Join(err, crash)
	})
	if err.Error() != crash.Error() {
		w.t.Fatal(err)
	}
}

func TestASnapshotIsReportedImportedAndResumedUnderValidators(t *testing.T) {
	t.Parallel()
	w := start(t)
	org1 := w.member("Org1MSP")
	w.AddValidators("v1", "v2")
	const config = `[{"name": "bids", "policy": "OR('Org1MSP.member')"}]`
	indexes := t.TempDir()
	index := filepath.Join(indexes, "META-INF/statedb/couchdb/indexes/n.json")
	if err := errors.Join(os.MkdirAll(filepath.Dir(index), 0o700),
		os.WriteFile(index, []byte(`{"index":{"fields":["n"]},"name":"n","type":"json"}`), 0o600)); err != nil {
		t.Fatal(err)
	}
	w.deploy(dialFolder, "cc", "--collections-config", w.file(config), "--sealed-validators", "*", "--init-required",
		"--indexes", indexes)
	const awkward = "<é\u2028\x7f\t\"\\/>"
	type entry = fabricsnapshot.Entry
	entries := []entry{
		{Chaincode: "cc", Key: "\x00pair\x00a\x00", Value: awkward},
		{Chaincode: "cc", Key: strings.Repeat("k", 5000), Value: "too long"},
		{Chaincode: "cc", Key: strings.Repeat("a", 1000), Value: "long"},
		{Chaincode: "cc", Collection: "bids", Key: "bid", Value: "7"},
	}
	for i := range 1200 {
		entries = append(entries, entry{Chaincode: "cc", Key: fmt.Sprintf("k%04d", i), Value: fmt.Sprintf(`{"n":%d}`, i)})
	}
	entries = append(entries, entry{Chaincode: "cc", Key: "\x00\U0010FFFFinitialized", Value: "1.0"},
		entry{Chaincode: "other", Key: "a", Value: "1"})
	folder := fabricsnapshot.Write(t, entries...)
	command := "fabric import " + folder

	w.refused(command, "nothing was imported", "kkkk", "does not fit", "--leave-out",
		"no contract is the chaincode other")
	w.run(command+" cc --leave-out --dry-run", "1204", "ready", fabricsnapshot.LastBlockHash)
	w.equal("the state after a report", w.Admin.Get("/v1/state/cc").Field("items"), "[]")

	w.deploy(dialFolder, "other", "--sealed-validators", "*")
	definition := &fabric.Definition{Collections: []fabric.Collection{{Name: "bids"}}}
	w.crashImport(fabricsnapshot.Write(t, entries[4:700]...), "cc", definition)
	w.refused(command+" --leave-out", "unfinished import", "--abandon cc")
	w.run("fabric import --abandon cc", "empty again")
	w.equal("the state after that", w.Admin.Get("/v1/state/cc").Field("items"), "[]")

	w.crashImport(folder, "cc", definition)
	w.equal("a key of the first chunk", w.Admin.State("cc", fabric.StatePrefix+"k0001"), `{"n":1}`)
	w.contains(w.refusal(org1, "cc", "get", "k0001"), "import_unfinished")
	w.contains(string(org1.Call("other", "invoke", []string{"cc", "", "get", "k0001"}).Body), "import_unfinished")
	w.contains(string(org1.Post("/v1/queries/cc/get", `["k0001"]`).Body), "import_unfinished")
	for range 2 {
		w.run(command+" --leave-out", "done", "a snapshot has no private values")
	}
	record := w.Admin.Get("/v1/state/sys.contracts/import:cc").Want(http.StatusOK)
	w.equal("the source's hash", record.Field("value.source.last_block_hash"), fabricsnapshot.LastBlockHash)
	w.equal("the records", record.Field("value.imported"), "1204")
	w.equal("the last key", w.query(org1, "cc", "range", "k1199", ""), `k1199={"n":1199}`)
	w.equal("a composite key", w.query(org1, "cc", "get", "\x00pair\x00a\x00"), awkward)
	w.equal("a query by the index", w.query(org1, "cc", "query", `{"selector":{"n":{"$gt":1198}},"sort":["n"]}`),
		`k1199={"n":1199}`)

	w.contains(w.refusal(org1, "cc", "getPrivate", "bids", "bid"), "only the hash was imported")
	values := command + " cc --leave-out --private-values "
	w.refused(values+w.file(`{"collection":"bids","key":"bid","value":"8"}`), "line 1", "does not have the hash")
	w.run(values + w.file(`{"collection":"bids","key":"bid","value":"7"}`))
	w.equal("the private value", w.query(org1, "cc", "getPrivate", "bids", "bid"), "7")
	w.equal("an outsider's", w.Admin.State("cc", fabric.PrivatePrefix("bids")+"bid"), "")

	// A chaincode that has been in use takes no import, even when it is empty.
	org1.Call("other", "delete", `["a"]`).Want(http.StatusOK)
	forged := fabricsnapshot.Write(t, entry{Chaincode: "other", Key: "a", Value: "1000000"})
	w.refused("fabric import "+forged, "has had state")
	_, err := w.AdminSigner().ExecuteAll(t.Context(),
		system.Contracts("begin_import", fabric.BeginImport{Name: "other", Digest: ledger.Hash{1}}))
	w.contains(fmt.Sprint(err), "has had state")
	w.run("verify --execute --bundled processes --data "+w.Dir, "Verified")
}

func TestAnOwnerUnderSharedControlApprovesAnImportOnce(t *testing.T) {
	t.Parallel()
	w := start(t)
	w.Admin.Post("/v1/accounts", `{"name":"joint","control":{"threshold":1,"accounts":["admin"]}}`).
		Want(http.StatusCreated)
	w.Admin.Do(http.MethodPut, "/v1/accounts/joint/roles/contract_developer", nil).Want(http.StatusOK)
	w.deploy(dialFolder, "cc", "--for", "joint")
	command := "fabric import " + fabricsnapshot.Write(t, fabricsnapshot.Entry{Chaincode: "cc", Key: "a", Value: "1"})
	w.refused(command, "not_owner")
	w.run(command+" --for joint", "proposal")
	w.contains(w.refusal(w.Admin, "cc", "get", "a"), "import_unfinished")
	w.run(command+" --for joint", "done")
	w.equal("the key", w.query(w.Admin, "cc", "get", "a"), "1")
}
