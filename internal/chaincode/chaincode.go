// Package chaincode says how a program that was written for Hyperledger Fabric is started.
//
// Such a program either dials its peer, or is a server that its peer dials. Its image does not say which.
package chaincode

import (
	"context"
	"net"
	"strings"
	"time"

	"github.com/indenture/indenture/internal/platform/sleep"
)

// Mode says which settings chaincode is started with.
type Mode string

const (
	// DialsOut is for chaincode that is known to dial its peer.
	DialsOut Mode = "dials out"
	// Either adds the settings of a server. The first connection counts.
	Either Mode = "either"
)

const (
	// PeerVariable holds the host and port that chaincode dials.
	PeerVariable = "CORE_PEER_ADDRESS"
	// ServerVariable holds those at which it listens.
	ServerVariable = "CHAINCODE_SERVER_ADDRESS"
	idVariable     = "CORE_CHAINCODE_ID_NAME"

	// ServerAddress is in the container's own network, so all have the same. Fabric's samples use this port.
	ServerAddress = "127.0.0.1:9999"
	// ServerMark is the first byte of a connection that leads to a chaincode's server. The executor cannot dial into
	// a sandbox, so the launcher dials both and joins them. No gRPC client begins with this byte.
	ServerMark = 'S'
)

// Env returns what a peer of the organisation peerMSP tells chaincode. address is http://HOST:PORT or unix://PATH.
func Env(contract, peerMSP, address string) []string {
	return []string{
		idVariable + "=" + contract, "CORE_PEER_LOCALMSPID=" + peerMSP, "CORE_PEER_TLS_ENABLED=false",
		PeerVariable + "=" + strings.TrimPrefix(address, "http://"),
	}
}

// PeerFlag returns the argument that the shims for Go, Node and Java all take. env comes from Env.
func PeerFlag(env []string) string { return "--peer.address=" + lookUp(env, PeerVariable) }

// ServerEnv returns what a chaincode's server needs beside env. Each program picks its own names for these
// settings, so they come under all the usual ones.
func ServerEnv(env []string) []string {
	id := lookUp(env, idVariable)
	return []string{
		ServerVariable + "=" + ServerAddress, "CORE_CHAINCODE_ADDRESS=" + ServerAddress,
		"CHAINCODE_ID=" + id, "CHAINCODE_CCID=" + id, "CORE_CHAINCODE_ID=" + id, "CHAINCODE_TLS_DISABLED=true",
	}
}

// DialServer connects to ServerAddress as soon as something listens there.
func DialServer(ctx context.Context) (net.Conn, error) {
	const longestPause = 200 * time.Millisecond
	for pause := 5 * time.Millisecond; ; pause = min(pause+pause/4, longestPause) {
		if conn, err := new(net.Dialer).DialContext(ctx, "tcp", ServerAddress); err == nil {
			return conn, nil
		}
		if !sleep.For(ctx, pause) {
			return nil, ctx.Err()
		}
	}
}

func lookUp(env []string, name string) (value string) {
	for _, entry := range env {
		if found, matches := strings.CutPrefix(entry, name+"="); matches {
			value = found
		}
	}
	return value
}
