//go:build full

package fabric_test

import (
	"fmt"
	"net/http"
	"path/filepath"
	"sync"
	"testing"

	"github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

const clients = 32

// count has every client add to one key, and checks that none of those updates is lost.
func (w world) count(contract string, each int) {
	w.t.Helper()
	var calling sync.WaitGroup
	for range clients {
		calling.Go(func() {
			for range each {
				answer, err := w.Admin.Try(http.MethodPost, "/v1/calls/"+contract+"/count?wait=60s", `["n"]`)
				if err != nil {
					w.t.Error(err)
				} else if answer.Status != http.StatusOK && answer.Status != http.StatusAccepted {
					w.t.Errorf("%s", answer.Body)
				}
			}
		})
	}
	calling.Wait()
	stacktest.Eventually(w.t, "no call is pending", func() bool {
		return w.Admin.Get("/v1/pending").Want(http.StatusOK).Field("items") == "[]"
	})
	w.equal("the count", w.query(w.Admin, contract, "get", "n"), fmt.Sprint(clients*each))
}

func TestChaincodeLosesNoUpdateAndRunsAgain(t *testing.T) {
	t.Parallel()
	w := start(t)
	w.deploy(dialFolder, "cc")
	w.count("cc", 3)
	w.run("replay cc", "96 replayed, 0 different")
	w.run("replay cc --dir "+w.folder(dialFolder), "96 replayed, 0 different")
	w.run("verify --execute --bundled processes --data "+w.Dir, "Verified")

	id := w.Admin.Call("cc", "random", `["r"]`).Want(http.StatusOK).Field("id")
	w.refused("replay "+id, "1 different")
	w.refused("verify --execute --bundled processes --data " + w.Dir)
}

func TestValidatorsAgreeOnChaincodeAndItsProofHolds(t *testing.T) {
	t.Parallel()
	w := start(t)
	validators := w.AddValidators("v1", "v2", "v3")
	w.run("deploy "+w.folder(serverFolder)+" --name cc --protocol fabric", "majority")
	w.count("cc", 1)
	for _, validator := range validators {
		stacktest.Eventually(t, validator.Name+" has the count", func() bool {
			return w.Admin.At(validator.URL).State("cc", fabric.StatePrefix+"n") == fmt.Sprint(clients)
		})
	}
	// Each validator must choose the same peer as the executor did.
	id := w.member("Org1MSP").Call("cc", "peerMSP", "[]").Want(http.StatusOK).Field("id")
	saved := filepath.Join(t.TempDir(), "proof.json")
	w.run("proof save " + id + " " + saved)
	w.run("proof verify "+saved+" --ledger-id "+w.Admin.Get("/v1/ledger").Field("id"), id)
	w.run("verify --execute --bundled processes --data "+w.Dir, "Verified")
}
