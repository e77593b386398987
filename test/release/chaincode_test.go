//go:build full

package release_test

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"

	"github.com/hyperledger/fabric-gateway/pkg/client"

	"github.com/indenture/indenture/internal/testkit/fabricca"
	"github.com/indenture/indenture/internal/testkit/fabriccontract"
	"github.com/indenture/indenture/internal/testkit/fabricsnapshot"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

const peerName = "peer0.org1.example.com"

var fabricAddress = regexp.MustCompile(`serving the Fabric Gateway.*address\W+([\d.]+:\d+)`)

// chaincode is the chapter of the history that comes from Fabric.
func (h *history) chaincode() {
	ca, folder := fabricca.New("AcmeMSP"), h.t.TempDir()
	ca.Revoke(ca.Issue("Leaver", fabricca.Options{}))
	must(h.t, ca.WriteFolder(folder))
	h.MustRun("fabric", "msp", "add", folder, "--id", ca.MSP, "--organisation", "acme")

	indexes := filepath.Join(folder, "META-INF/statedb/couchdb/indexes")
	must(h.t, os.MkdirAll(indexes, 0o700))
	must(h.t, os.WriteFile(filepath.Join(indexes, "owner.json"),
		[]byte(`{"index":{"fields":["owner","n"]},"name":"owner","type":"json"}`), 0o600))
	collections := filepath.Join(folder, "collections.json")
	must(h.t, os.WriteFile(collections, []byte(`[{"name":"bids","policy":"OR('AcmeMSP.member')","blockToLive":1000}]`), 0o600))
	const source = "internal/testkit/fabriccontract/cmd"
	h.Deploy(source, "--name", "assets", "--protocol", "fabric", "--indexes", folder)
	h.Deploy(source, "--name", "auction", "--protocol", "fabric", "--collections-config", collections,
		"--endorsement-policy", "OR('AcmeMSP.member')")

	type entry = fabricsnapshot.Entry
	h.MustRun("fabric", "import", fabricsnapshot.Write(h.t,
		entry{Chaincode: "assets", Key: "\x00pair\x00a\x00", Value: "\xff"},
		entry{Chaincode: "assets", Key: "boat", Value: `{"owner":"Zoë","n":1.50}`},
		entry{Chaincode: "auction", Collection: "bids", Key: "old", Value: "7"}))

	h.submitThroughGateway(ca.Issue("User1", fabricca.Options{}))
	step := fabriccontract.Step
	nested := h.do(h.olga, "POST /v1/calls/assets/do", []string{
		step("history", "n"), step("query", `{"selector":{"owner":"Zoë"}}`), step("put", "car", `{"owner": "ann", "n": 2}`),
		step("invoke", "auction", "", "put", "lot", "car"),
	}).Field("id")
	h.olga.Call("assets", "refuse", `["no such asset"]`).Want(http.StatusUnprocessableEntity)
	h.show("/v1/state/sys.fabric", "/v1/contracts/auction", "/v1/state/assets", "/v1/state/auction?prefix=p:",
		"/v1/state/sys.contracts/import:assets", "/v1/transactions/"+nested, "/v1/transactions?account=acme")
}

func (h *history) submitThroughGateway(identity *fabricca.Identity) {
	addresses := fabricAddress.FindAllStringSubmatch(h.Dev.Log(), -1)
	connection := fabricca.Dial(h.t, addresses[len(addresses)-1][1], h.tls.Trust(peerName))
	network := identity.Connect(connection, client.WithEndorseTimeout(stacktest.Patience)).GetNetwork("mychannel")
	endorse := func(chaincode, function string, options ...client.ProposalOption) *client.Transaction {
		proposal, err := network.GetContract(chaincode).NewProposal(function, options...)
		must(h.t, err)
		transaction, err := proposal.Endorse()
		must(h.t, err)
		return transaction
	}
	commit := func(transaction *client.Transaction, isValid bool) {
		submitted, err := transaction.Submit()
		must(h.t, err)
		status, err := submitted.Status()
		must(h.t, err)
		if status.Successful != isValid {
			h.t.Fatalf("%s is %v", transaction.TransactionID(), status.Code)
		}
	}
	overtaken := endorse("assets", "count", client.WithArguments("n"))
	commit(endorse("assets", "count", client.WithArguments("n")), true)
	commit(overtaken, false)
	commit(endorse("assets", "event", client.WithArguments("Sold", "\x00\xff")), true)
	commit(endorse("auction", "putTransient", client.WithArguments("bids", "new", "bid"),
		client.WithTransient(map[string][]byte{"bid": []byte("9")})), true)
}
