//go:build full

package fabric_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/internal/testkit/fabriccontract"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

const collectionsConfig = `[
	{"name": "shared", "policy": "OR('Org1MSP.member', 'Org2MSP.member')",
		"memberOnlyRead": true, "memberOnlyWrite": true},
	{"name": "brief", "policy": "OR('Org1MSP.member')", "blockToLive": 1}
]`

func (w world) file(text string) string {
	path := filepath.Join(w.t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		w.t.Fatal(err)
	}
	return path
}

// refusal returns what a call is refused with.
func (w world) refusal(client *stacktest.Client, contract, function string, args ...string) string {
	w.t.Helper()
	answer := client.Call(contract, function, append([]string{}, args...))
	if answer.Status < http.StatusBadRequest {
		w.t.Errorf("%s %q is not refused: %s", function, args, answer.Body)
	}
	return string(answer.Body)
}

func (w world) contains(text, part string) {
	w.t.Helper()
	if !strings.Contains(text, part) {
		w.t.Errorf("%.1000s lacks %s", text, part)
	}
}

// awaitErasure waits until an auditor finds a text in no transaction.
func (w world) awaitErasure(auditor *stacktest.Client, text string) {
	w.t.Helper()
	stacktest.Eventually(w.t, text+" is erased", func() bool {
		all := auditor.Get("/v1/transactions?contract=cc&limit=1000").Want(http.StatusOK)
		return !bytes.Contains(all.Body, []byte(text))
	})
}

func TestPrivateDataIsReadPurgedAndExpiresUnderValidators(t *testing.T) {
	t.Parallel()
	w := start(t)
	config := w.file(collectionsConfig)
	org1, org2, org3 := w.member("Org1MSP"), w.member("Org2MSP"), w.member("Org3MSP")
	deploy := "deploy " + w.folder(dialFolder) + " --name cc --protocol fabric --collections-config "
	auditor := w.Admin.CreateAccount("audrey")
	w.Admin.Do(http.MethodPut, "/v1/accounts/audrey/roles/auditor", nil).Want(http.StatusOK)
	w.AddValidators("v1", "v2")
	w.run(deploy + config + " --sealed-validators *")
	w.refused(deploy+w.file(strings.Replace(collectionsConfig, `": 1`, `": 2`, 1)), "must stay 1")
	w.refused(deploy+w.file("[]")+" --allow-breaking", "cannot be removed")

	call := func(client *stacktest.Client, function string, args ...string) {
		t.Helper()
		client.Call("cc", function, args).Want(http.StatusOK)
	}
	long := "purged-key-" + strings.Repeat("k", 900)
	call(org1, "putPrivate", "shared", long, "purged-value-1")
	call(org2, "putPrivate", "shared", long, "purged-value-2")
	call(org1, "putPrivate", "shared", "kept", "kept-value")
	w.equal("a member's read", w.query(org2, "cc", "rangePrivate", "shared", "", "l"), "kept=kept-value")
	w.equal("its state", org2.State("cc", fabric.PrivatePrefix("shared")+"kept"), "kept-value")
	for _, outsider := range []*stacktest.Client{org3, w.Admin} {
		w.contains(w.refusal(outsider, "cc", "getPrivate", "shared", "kept"), "does not have read access")
		w.equal("an outsider's state", outsider.State("cc", fabric.PrivatePrefix("shared")+"kept"), "")
		w.equal("the hash", w.query(outsider, "cc", "hashPrivate", "shared", "kept"),
			fmt.Sprintf("%x", sha256.Sum256([]byte("kept-value"))))
	}
	w.contains(string(auditor.Get("/v1/transactions?contract=cc&limit=1000").Body), "purged-value-1")
	call(org1, "purgePrivate", "shared", long)
	w.awaitErasure(auditor, "purged-")
	w.contains(w.query(org1, "cc", "do", fabriccontract.Step("hashPrivate", "shared", long)), `[""]`)

	ended := func() string { return org1.State("cc", fabric.PeriodsKey) }
	endPeriod := func(steps ...string) {
		stacktest.Eventually(t, "no period is open", func() bool {
			return w.Admin.Get("/v1/schedules?contract=cc").Field("items") == "[]"
		})
		before := ended()
		call(org1, "do", append(steps, fabriccontract.Step("add", "n"))...)
		stacktest.Eventually(t, "the period ends", func() bool { return ended() != before })
	}
	// There are more of them than one step deletes.
	endPeriod(fabriccontract.Step("repeat", "70", "putPrivate", "brief", "expired-#", "expired-value"),
		fabriccontract.Step("putPrivate", "brief", "renewed", "expired-too"))
	endPeriod(fabriccontract.Step("putPrivate", "brief", "renewed", "new-value"))
	w.equal("a value in its last period", w.query(org1, "cc", "getPrivate", "brief", "expired-00069"), "expired-value")
	w.contains(w.refusal(org2, "cc", "getPrivate", "brief", "renewed"), "is not available")
	endPeriod()
	w.awaitErasure(auditor, "expired-")
	w.equal("what is left", w.query(org1, "cc", "rangePrivate", "brief", "", ""), "renewed=new-value")
	w.contains(w.query(org1, "cc", "do", fabriccontract.Step("hashPrivate", "brief", "expired-00069")), `[""]`)
	w.equal("another collection", w.query(org1, "cc", "getPrivate", "shared", "kept"), "kept-value")
	stacktest.Eventually(t, "every erasure is done", func() bool {
		return w.Admin.Get("/v1/state/sys.erasure?prefix=open:").Field("items") == "[]"
	})
	w.run("verify --execute --bundled processes --data "+w.Dir, "Verified")
}
