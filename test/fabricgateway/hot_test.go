//go:build full

package fabricgateway

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/hyperledger/fabric-gateway/pkg/client"
	"github.com/hyperledger/fabric-protos-go-apiv2/peer"

	"github.com/indenture/indenture/internal/testkit/stacktest"
)

// The executor recalls and rehearses submissions. A replay does neither, and must come to the same receipts.
func TestSubmissionsOnHotKeysRunAgainAlike(t *testing.T) {
	t.Parallel()
	n := start(t, stacktest.Dev)
	apps, random := []application{n.member(t, n.org1), n.member(t, n.org2)}, rand.New(rand.NewPCG(1, 2))
	const count = 300
	for _, keys := range [][]string{{"0", "1"}, {"2", "3"}, {"4", "0"}} { // the executor learns which keys a move wants
		apps[0].send("move", keys...)
	}
	var transactions []*client.Transaction
	for i := range count {
		function, keys := "move", random.Perm(5)
		if i%10 == 9 { // one has a response that goes stale, and the other a key that its args do not name
			function = []string{"count", "follow"}[random.IntN(2)]
		}
		args := client.WithArguments(strconv.Itoa(keys[0]), strconv.Itoa(keys[1]))
		transactions = append(transactions, apps[i/50%2].endorse(function, args))
	}
	var submitting sync.WaitGroup
	for i, transaction := range transactions {
		submitting.Go(func() {
			code := apps[0].commit(transaction).Code
			if code != peer.TxValidationCode_VALID && (i%10 != 9 || code != peer.TxValidationCode_MVCC_READ_CONFLICT) {
				t.Errorf("submission %d: %v", i, code)
			}
		})
	}
	submitting.Wait()
	if replayed := n.MustRun("replay", chaincode); !strings.Contains(replayed, " 0 different") {
		t.Error(replayed)
	}
	n.MustRun("verify", "--execute", "--bundled", "processes", "--data", n.Dir)
}
