package fabric_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/ledger/fabric"
)

const boat = `{"id":"boat","owner":"` + fabric.AccountsMSP + `","value":300}`

func TestChaincodeDeploysAsItIsAndTakesCalls(t *testing.T) {
	t.Parallel()
	w := start(t)
	w.deploy(assetsFolder, "assets")
	shown := w.Admin.Get("/v1/contracts/assets").Want(http.StatusOK)
	w.equal("the channel", shown.Field("abi.fabric.channel"), "mychannel")
	w.equal("dials_out", shown.Field("abi.fabric.dials_out"), "true")
	w.equal("Read's query", shown.Field("abi.actions.Read.query"), "true")
	w.equal("Create's second arg", shown.Field("abi.actions.Create.args.prefixItems.1.description"), "integer")
	if !strings.Contains(shown.Field("abi.fabric.indexes"), "byOwner") {
		t.Errorf("the index is missing: %s", shown.Body)
	}

	feed := w.Admin.Events("type=ApplyTrx&from_block=1&contract=assets&action=Create")
	id := w.Admin.Call("assets", "Create", []string{"boat", "300"}).Want(http.StatusOK).Field("id")
	if message := feed.Next(); message.Field("id") != id || !strings.Contains(string(message.Data), "Created") {
		t.Errorf("the feed has %s", message.Data)
	}
	w.equal("the payload", w.query(w.Admin, "assets", "Read", "boat"), boat)
	w.equal("the command's output", w.MustRun("query", "assets", "Read", "boat"), boat+"\n")
	w.refused("call assets Create boat 1", "the asset boat exists")
	w.refused("call assets Sell boat", "Function Sell not found")
	w.run("call assets Transfer boat Org2MSP", "executed")
	w.equal("Org2MSP's", w.query(w.Admin, "assets", "OwnedBy", "Org2MSP"), `["boat"]`)
}
