package host

import (
	"github.com/indenture/indenture/internal/chaincode"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// peer is how chaincode's container is started. Chaincode reads its peer's organisation from its environment, so each
// organisation needs containers of its own. All of them count toward MaxContainers.
type peer struct {
	msp  string
	mode chaincode.Mode
}

func peerOf(call *contract.Call) peer {
	if call.Fabric == nil {
		return peer{mode: chaincode.Either}
	}
	if definition := call.Fabric.Definition; definition != nil && definition.DialsOut {
		return peer{call.Fabric.PeerMSP, chaincode.DialsOut}
	}
	return peer{call.Fabric.PeerMSP, chaincode.Either}
}

// forOnePeer returns the first call's peer, and the calls up to the first that is for another.
func forOnePeer(calls []contract.Call) (peer, []contract.Call) {
	first, count := peerOf(&calls[0]), 1
	for count < len(calls) && peerOf(&calls[count]) == first {
		count++
	}
	return first, calls[:count]
}
