package host

import (
	"crypto/rand"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/indenture/indenture/services/executor/internal/host/protocol"
)

const tokenAudience = "indenture-contract"

// endpoint ties a protocol's server to the instance that it serves. It implements protocol.Host.
type endpoint struct {
	protocol.Endpoint
	token    string
	dialsTCP bool
	current  atomic.Pointer[instance]
	// newInstance is set for a debugger, where each connection is a new instance.
	newInstance func() *instance
}

func (h *Host) openEndpoint(key poolKey, writeTimeout time.Duration) (*endpoint, error) {
	server := h.parts.Protocols[key.protocol]
	if server == nil {
		return nil, fmt.Errorf("this executor does not serve the protocol %s", key.protocol)
	}
	token, err := jwt.NewWithClaims(jwt.SigningMethodRS256, jwt.RegisteredClaims{
		Issuer: h.parts.Ledger, Subject: key.name, Audience: jwt.ClaimStrings{tokenAudience},
		ID: rand.Text(), IssuedAt: jwt.NewNumericDate(h.now()),
	}).SignedString(h.parts.TokenKey)
	if err != nil {
		return nil, fmt.Errorf("sign a connection token: %w", err)
	}
	e := &endpoint{token: token, dialsTCP: server.DialsTCP()}
	e.Endpoint = server.Open(protocol.Spec{
		Contract: key.name, PeerMSP: key.peer.msp, Token: token, WriteTimeout: writeTimeout, Host: e, Log: h.log,
	})
	return e, nil
}

func (e *endpoint) Instance() protocol.Instance {
	if in := e.current.Load(); in != nil {
		return in
	}
	return nil
}

func (e *endpoint) Accept() protocol.Instance {
	in := e.current.Load()
	if e.newInstance != nil {
		in = e.newInstance()
	}
	connectedBefore := in.accepted.Swap(true)
	if connectedBefore {
		return nil
	}
	return in
}
