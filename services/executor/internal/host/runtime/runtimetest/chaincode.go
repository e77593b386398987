package runtimetest

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/hyperledger/fabric-protos-go-apiv2/common"
	"github.com/hyperledger/fabric-protos-go-apiv2/peer"
	"google.golang.org/protobuf/proto"

	"github.com/indenture/indenture/internal/ledger"
	rules "github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/internal/testkit/needs"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/host"
	"github.com/indenture/indenture/services/executor/internal/host/hosttest"
	"github.com/indenture/indenture/services/executor/internal/host/protocol"
	"github.com/indenture/indenture/services/executor/internal/host/protocol/fabric"
	"github.com/indenture/indenture/services/executor/internal/host/runtime"
)

// RunChaincode is the suite for a runtime with a sandbox. image makes one of a static program.
func RunChaincode(
	t *testing.T, newRuntime func(*testing.T) runtime.Runtime, image func(t *testing.T, path string) (ref, hash string),
) {
	for folder, modes := range map[string][]bool{"cmd": {true, false}, "server": {false}} {
		t.Run(folder, func(t *testing.T) {
			t.Parallel()
			target := &ledger.Contract{Name: "cc", Owner: hosttest.Author, Version: 1, Protocol: ledger.ProtocolFabric}
			target.Image, target.ImageHash = image(t, buildChaincode(t, folder))
			for _, dialsOut := range modes {
				protocols := map[ledger.Protocol]protocol.Protocol{ledger.ProtocolFabric: fabric.New()}
				r := hosttest.NewServing(t, host.Config{}, protocols, newRuntime(t))
				eachPeerHasItsContainer(t, r, target, &rules.Definition{DialsOut: dialsOut})
			}
		})
	}
}

func eachPeerHasItsContainer(t *testing.T, r *hosttest.Rig, target *ledger.Contract, definition *rules.Definition) {
	call := func(msp, function string) contract.Call {
		return contract.Call{Receiver: "cc", Code: "cc", Action: function, Fabric: &rules.Invocation{
			Definition: definition, TxID: runtime.ShortID(), Channel: "c", PeerMSP: msp,
			Args: [][]byte{[]byte(function)}, Proposal: anonymousProposal(),
		}}
	}
	session := hosttest.NewSession()
	run := contract.Run{
		Calls: []contract.Call{call("A", "peerMSP"), call("B", "peerMSP"), call("A", "peerMSP")}, Session: session,
	}
	if err := r.Run(t.Context(), target, run); err != nil {
		t.Fatal(err)
	}
	var answers string
	for _, outcome := range session.Outcomes {
		answers += string(outcome.Fabric.Response.Payload)
	}
	if answers != "ABA" || r.Starts() != 2 {
		t.Errorf("the peers were %s, in %d containers", answers, r.Starts())
	}
	hosttest.AsFailure(t, r.Run(t.Context(), target, hosttest.RunOf(call("A", "crash"))), "contract_crashed")
	r.AwaitInstances(1)
}

// anonymousProposal is the least that the shim takes.
func anonymousProposal() []byte {
	channel, _ := proto.Marshal(&common.ChannelHeader{Type: int32(common.HeaderType_ENDORSER_TRANSACTION)})
	header, _ := proto.Marshal(&common.Header{ChannelHeader: channel})
	proposal, _ := proto.Marshal(&peer.Proposal{Header: header})
	return proposal
}

func buildChaincode(t *testing.T, folder string) string {
	path := filepath.Join(t.TempDir(), folder)
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", path, "./internal/testkit/fabriccontract/"+folder)
	build.Dir, build.Env = needs.Root(t), append(build.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("build the chaincode: %v\n%s", err, output)
	}
	return path
}
