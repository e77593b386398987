//go:build full

package fabric_test

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/testkit/fabricca"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/internal/testkit/testimage"
)

// wrapped returns a folder with a Dockerfile, in which a shell script starts a checkout's chaincode as /cc.
func (w world) wrapped(folder, script string, files map[string]string) string {
	w.t.Helper()
	dir := w.t.TempDir()
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", filepath.Join(dir, "cc"), w.folder(folder))
	build.Env = append(build.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		w.t.Fatalf("%v\n%s", err, output)
	}
	base := testimage.Make(w.t, testimage.Recipe{Name: "empty"})
	w.write(dir, "Dockerfile", "FROM "+base+"\nCOPY cc start /\nWORKDIR /work\nCMD [\"/start\"]\n")
	w.write(dir, "start", "#!/bin/sh\n"+script+"\n")
	for name, content := range files {
		w.write(dir, name, content)
	}
	return dir
}

func (w world) write(dir, name, content string) {
	w.t.Helper()
	if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o755); err != nil {
		w.t.Fatal(err)
	}
}

// member returns an account of a new organisation with that MSP.
func (w world) member(msp string) *stacktest.Client {
	w.t.Helper()
	name, dir := strings.ToLower(msp), w.t.TempDir()
	if err := fabricca.New(msp).WriteFolder(dir); err != nil {
		w.t.Fatal(err)
	}
	w.MustRun("fabric", "msp", "add", dir, "--id", msp)
	created := w.MustRun("account", "create", name, "--organisation", strings.TrimSuffix(name, "msp"), "--json")
	return stacktest.NewClient(w.t, w.URL, stacktest.Field([]byte(created), "api_key"))
}

func TestAServerNeedsNoFlagAndEachOrganisationHasItsPeer(t *testing.T) {
	t.Parallel()
	w := start(t, stacktest.WithEnv("INDENTURE_MAX_CONTAINERS=3"))
	w.deploy(serverFolder, "server")
	w.equal("dials_out", w.Admin.Get("/v1/contracts/server").Field("abi.fabric.dials_out"), "")
	members := map[string]*stacktest.Client{"Org1MSP": w.member("Org1MSP"), "Org2MSP": w.member("Org2MSP")}
	for range 2 {
		for msp, member := range members {
			w.equal("a query's peer", w.query(member, "server", "peerMSP"), msp)
			w.equal("a call's peer", member.Call("server", "peerMSP", "[]").Want(http.StatusOK).Field("result"), msp)
		}
	}
	w.refused("query server crash", "exit code 3")
	w.equal("the next container's answer", w.query(w.Admin, "server", "echo", "back"), "back")
}

func TestAnyImageIsServedOverEveryTransport(t *testing.T) {
	t.Parallel()
	for _, transport := range []string{"socket", "tcp", "relay"} {
		t.Run(transport, func(t *testing.T) {
			w := start(t, stacktest.WithEnv("INDENTURE_CONTRACT_TRANSPORT="+transport,
				"INDENTURE_RELAY_IMAGE="+testimage.Python(t)))
			// The shims for Node and Java take no socket, and nor does this script.
			w.deploy(w.wrapped(dialFolder, `case "$1" in *unix*) exit 9; esac; exec /cc "$@"`, nil), "dials")
			w.deploy(w.wrapped(serverFolder, "/cc", nil), "serves")
			for _, name := range []string{"dials", "serves"} {
				w.equal(name+"'s answer", w.query(w.Admin, name, "echo", "here"), "here")
			}
		})
	}
}

func TestADefinitionKeepsWhatAnUpdateLeavesOut(t *testing.T) {
	t.Parallel()
	w := start(t)
	dir := w.wrapped(dialFolder, `exec /cc "$@"`, map[string]string{
		"collections_config.json": "\uFEFF" + `[{"name":"bids","policy":"OR('Org1MSP.member')","maxPeerCount":1}]`,
	})
	w.member("Org1MSP")
	deploy := "deploy " + dir + " --name cc"
	w.refused(deploy, "--protocol")
	w.refused(deploy+" --channel trade", "need --protocol fabric")
	w.refused(deploy+" --protocol fabric --indexes "+dir, "has no index")
	w.run(deploy+" --protocol Fabric --channel trade --chaincode Bids --init-required --init put --init k --init v",
		"created")
	w.equal("what Init wrote", w.query(w.Admin, "cc", "getMany", "initialised", "k"), "yes,v")
	w.run(deploy, "unchanged")
	w.run("contract update cc", "unchanged")
	w.run("contract update cc --endorsement-policy OR('Org1MSP.peer') --unendorsed", "updated")
	w.run("contract show cc", "trade", "Bids", "required", "bids", "OR('Org1MSP.peer')", "not enforced")
	w.run("query cc transient a --transient a=secret", "secret")

	image := w.Admin.Get("/v1/contracts/cc").Field("image")
	w.run("contract create other " + image + " --protocol fabric --init-required")
	w.refused("call other put k v", "init")
	w.run("call other put k v --is-init", "executed")
	w.refused("call token transfer --is-init", "protocol fabric")
	w.refused("call nobody put k v", `there is no contract "nobody"`)
}

func TestChaincodeThatCannotStartIsRefusedWithItsOutput(t *testing.T) {
	t.Parallel()
	w := start(t)
	deploy := "deploy " + w.wrapped(dialFolder, `date > started || exit 7; exec /cc "$@"`, nil) +
		" --name cc --protocol fabric"
	w.refused(deploy, "exit code 7", "Read-only file system", "--scratch")
	w.run(deploy+" --scratch", "created")
	w.equal("dials_out", w.Admin.Get("/v1/contracts/cc").Field("abi.fabric.dials_out"), "true")
	w.equal("the answer", w.query(w.Admin, "cc", "echo", "here"), "here")
}

func TestAHungCallEndsAtTheTimeOut(t *testing.T) {
	t.Parallel()
	w := start(t, stacktest.WithEnv("INDENTURE_EXECUTION_TIMEOUT=2s"))
	w.deploy(dialFolder, "cc")
	w.refused("query cc hang", "within 2s")
	w.equal("the next answer", w.query(w.Admin, "cc", "echo", "here"), "here")
}
