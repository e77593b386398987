package admit

import (
	"net/http"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/auth"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
)

// knownClaims are all that a new transaction may hold. The lower ones are those that JWT libraries add.
type knownClaims struct {
	ledger.Claims
	NotBefore float64   `json:"nbf"`
	IssuedAt  jsonx.Raw `json:"iat"`
	ID        jsonx.Raw `json:"jti"`
	Issuer    jsonx.Raw `json:"iss"`
	Subject   jsonx.Raw `json:"sub"`
	Audience  jsonx.Raw `json:"aud"`
}

// clockTolerance lets a signer whose clock is ahead set nbf to its own now.
const clockTolerance = time.Minute

// checkClaims refuses a signed transaction that would not do what its signer wrote. These are no rules
// of the ledger, since stored blocks may hold such transactions.
func checkClaims(tx *ledger.Transaction, now time.Time) error {
	if err := auth.CheckSeconds("exp", tx.Exp); err != nil {
		return problem.New(http.StatusBadRequest, "malformed_transaction", "%v", err)
	}
	if !tx.Extended {
		return nil
	}
	var claims knownClaims
	if err := jsonx.UnmarshalStrict(tx.Payload(), &claims); err != nil {
		return problem.New(http.StatusBadRequest, "malformed_transaction", "the claims: %v", jsonx.Reword(err))
	}
	if err := auth.CheckSeconds("nbf", claims.NotBefore); err != nil {
		return problem.New(http.StatusBadRequest, "malformed_transaction", "%v", err)
	}
	if claims.NotBefore > float64(now.Add(clockTolerance).Unix()) {
		return problem.New(http.StatusBadRequest, "not_yet_valid",
			"the transaction's nbf is %.0f, and it is now %d (Unix seconds); send it then", claims.NotBefore,
			now.Unix())
	}
	return nil
}
