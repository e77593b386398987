package waves

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// excusedMessages is how many messages may follow a call that the ledger ended, such as the error with which
// the contract reports that. They are not its fault.
const excusedMessages = 16

var errToken = status.Error(codes.Unauthenticated,
	"the metadata authorization must hold the auth_token of a call that is under way, with no Bearer")

// mark adds to the host's token for a call what shows, even after the call, that this endpoint gave it out.
func (e *endpoint) mark(hostToken string) string {
	mac := hmac.New(sha256.New, e.secret)
	mac.Write([]byte(hostToken))
	return hostToken + "." + hex.EncodeToString(mac.Sum(nil)[:8])
}

func (e *endpoint) remember(c *call) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.calls[c.token] = c
}

func (e *endpoint) find(token string) *call {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.calls[token]
}

func (e *endpoint) forget(c *call, excused int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	delete(e.calls, c.token)
	e.excused = min(e.excused+excused, concurrency*excusedMessages)
}

// refuseToken answers a message whose token names no call under way.
func (e *endpoint) refuseToken(token string, isResult bool) error {
	hostToken, _, _ := strings.Cut(token, ".")
	ended := hmac.Equal([]byte(e.mark(hostToken)), []byte(token))
	if in := e.Host.Instance(); in != nil && isResult && !ended {
		// The contract takes some call for done, which would otherwise wait for its time-out.
		in.Violate("%s committed a result with a wrong token; it must send the call's auth_token", e.Contract)
	}
	if ended && e.excuse() {
		return errToken
	}
	return e.stray(errToken)
}

func (e *endpoint) excuse() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.excused == 0 {
		return false
	}
	e.excused--
	return true
}
