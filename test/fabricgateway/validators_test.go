//go:build full

package fabricgateway

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/hyperledger/fabric-gateway/pkg/client"
	"github.com/hyperledger/fabric-protos-go-apiv2/peer"
	"google.golang.org/grpc/status"

	"github.com/indenture/indenture/internal/testkit/fabricca"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

func TestValidatorsCheckClientsAndEndorseForTheirOrganisations(t *testing.T) {
	n := start(t, stacktest.Dev)
	refused := func(text string, args ...string) {
		t.Helper()
		if output, err := n.Command(args...).CombinedOutput(); err == nil || !strings.Contains(string(output), text) {
			t.Errorf("%q: %v, %s", args, err, output)
		}
	}
	endorse := []string{"contract", "update", chaincode, "--endorsement-policy", "AND('Org1MSP.peer','Org2MSP.peer')"}
	refused("--unendorsed", endorse...)
	n.AddValidators("v1", "v2")
	n.MustRun("organisation", "add-member", "org1", "v1")
	n.MustRun("organisation", "add-member", "org2", "v2")
	n.MustRun(append(endorse, "--policy", "majority", "--sealed-validators", "v1,v2")...)

	user := n.org1.Issue("User1", fabricca.Options{})
	app := n.connect(t, user)
	app.send("put", "k", "1")
	secret := client.WithTransient(map[string][]byte{"price": []byte("7"), "buyer": []byte("bob")})
	if got := app.commit(app.endorse("transient", client.WithArguments("price"), secret)); !got.Successful {
		t.Errorf("with transient data: %v", got.Code)
	}
	stale := app.endorse("get", client.WithArguments("k"))
	app.send("put", "k", "2")
	if got := app.commit(stale); got.Code != peer.TxValidationCode_MVCC_READ_CONFLICT {
		t.Errorf("with a changed response: %v", got.Code)
	}

	endorsed := app.endorse("put", client.WithArguments("k", "3"))
	n.org1.Revoke(user)
	n.setMSP(t, n.org1)
	if _, err := endorsed.Submit(); status.Code(err) == 0 || !strings.Contains(describe(err), "revoked") {
		t.Errorf("after a revocation: %s", describe(err))
	}
	n.MustRun("fabric", "msp", "remove", "Org1MSP")
	if listed := strings.Join(strings.Fields(n.MustRun("fabric", "msp", "list")), " "); !strings.HasSuffix(listed,
		"Org1MSP org1 0 0 0 Org2MSP org2 1 0 4") {
		t.Errorf("the MSPs are %s", listed)
	}
	n.member(t, n.org2).want("2", "get", "k")

	// A name that only happens to match hands no organisation to a CA.
	dir := t.TempDir()
	must(0, fabricca.New("AcmeMSP").WriteFolder(dir))
	n.MustRun("organisation", "create", "acme")
	refused("--organisation acme", "fabric", "msp", "add", dir, "--id", "AcmeMSP")
	n.MustRun("fabric", "msp", "reserve", "AcmeMSP", "acme")
	n.MustRun("fabric", "msp", "add", dir, "--id", "AcmeMSP")

	n.MustRun("verify", "--execute")
	n.MustRun("replay", chaincode)
	n.MustRun("export", filepath.Join(t.TempDir(), "ledger"))
}
