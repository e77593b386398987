//go:build full

package fabricgateway

import (
	"bytes"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/hyperledger/fabric-gateway/pkg/client"
	"google.golang.org/grpc/codes"

	"github.com/indenture/indenture/internal/testkit/fabriccontract"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

// An erasure takes a transaction's envelope. Applications still ask for that transaction by its id.
func TestAPurgeErasesTheSecretAndKeepsTheTransaction(t *testing.T) {
	n := start(t, stacktest.Dev)
	config := filepath.Join(t.TempDir(), "collections.json")
	if err := os.WriteFile(config, []byte(`[{"name": "own", "policy": "OR('Org1MSP.member')"}]`), 0o600); err != nil {
		t.Fatal(err)
	}
	n.Deploy("internal/testkit/fabriccontract/cmd", "--name", chaincode, "--collections-config", config)
	auditor := n.Admin.CreateAccount("audrey")
	n.Admin.Do(http.MethodPut, "/v1/accounts/audrey/roles/auditor", nil).Want(http.StatusOK)
	finds := func(reader *stacktest.Client) bool {
		return bytes.Contains(reader.Get("/v1/transactions?limit=1000").Want(http.StatusOK).Body, []byte("secret-"))
	}
	member, other, step := n.member(t, n.org1), n.member(t, n.org2), fabriccontract.Step

	put := member.endorse("do", client.WithTransient(map[string][]byte{"v": []byte("secret-value")}),
		client.WithArguments(step("putTransient", "own", "secret-key", "v"), step("put", "public", "1"),
			step("event", "made", "open")))
	submitted := must(put.Submit())
	committed := must(submitted.Status())
	member.want("secret-value", "getPrivate", "own", "secret-key")
	_, err := other.EvaluateTransaction("getPrivate", "own", "secret-key")
	wantError(t, err, codes.Unknown, "is not available")
	other.want("", "rangePrivate", "own", "", "")
	if !committed.Successful || finds(n.Admin) || !finds(auditor) {
		t.Fatalf("%v; the owner finds the secret: %v", committed.Code, finds(n.Admin))
	}

	member.send("purgePrivate", "own", "secret-key")
	stacktest.Eventually(t, "the secret is erased", func() bool { return !finds(auditor) })
	if again, err := submitted.Status(); err != nil || *again != *committed {
		t.Errorf("the status is now %+v: %v", again, err)
	}
	if event := <-other.events(client.WithStartBlock(committed.BlockNumber)); event == nil ||
		event.TransactionID != committed.TransactionID || string(event.Payload) != "open" {
		t.Errorf("the event is now %+v", event)
	}
	if history := must(other.EvaluateTransaction("history", "public")); !bytes.HasPrefix(history,
		[]byte(committed.TransactionID)) {
		t.Errorf("the history is now %s", history)
	}
	if repeated, err := put.Submit(); err == nil {
		must(repeated.Status())
	}
	member.want("", "getPrivate", "own", "secret-key")
	n.MustRun("verify", "--data", n.Dir)
}
