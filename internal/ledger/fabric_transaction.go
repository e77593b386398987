package ledger

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/indenture/indenture/internal/platform/jsonx"
)

// maxFabricSignatureBytes is room for a signature on P-384 in DER.
const maxFabricSignatureBytes = 128

var fabricHeader = base64URL.EncodeToString([]byte(`{"alg":"Fabric"}`))

// FabricClaim is the claim "fabric": what it takes, beside the one action, to spell the proposal and the envelope
// that a Fabric client signed. Package fabric makes and checks it.
type FabricClaim struct {
	Channel   string `json:"channel"`
	Chaincode string `json:"chaincode"`
	MSP       string `json:"msp"`
	// Certificate, Language, Time and Nonce give the proposal, if the client spelled it in the usual way.
	Certificate string    `json:"certificate,omitzero"`
	Language    uint64    `json:"language,omitzero"`
	Time        time.Time `json:"time,omitzero"`
	Nonce       []byte    `json:"nonce,omitzero"`
	// Proposal stands in their place otherwise.
	Proposal []byte `json:"proposal,omitzero"`
	// Signature is the client's on the proposal.
	Signature []byte `json:"signature"`
	// Status, Message and Text or Bytes are the response that the client was shown.
	Status  int32  `json:"status,omitzero"`
	Message string `json:"message,omitzero"`
	Text    string `json:"text,omitzero"`
	Bytes   []byte `json:"bytes,omitzero"`
	// Seal is set if the claims hold a secret. It is the salt and the key with which the envelope hides them.
	Seal []byte `json:"seal,omitzero"`
}

type fabricClaims struct {
	Claims
	Fabric *FabricClaim `json:"fabric"`
}

// FabricPayload spells the claims of a transaction that its client is yet to sign.
func FabricPayload(claims Claims, claim *FabricClaim) ([]byte, error) {
	claims.Version = FormatVersion
	payload, err := jsonx.Marshal(&fabricClaims{claims, claim})
	if err != nil {
		return nil, err
	}
	return payload, checkFabricSize(payload, maxFabricSignatureBytes)
}

func checkFabricSize(payload []byte, signatureBytes int) error {
	size := len(fabricHeader) + base64URL.EncodedLen(len(payload)) + base64URL.EncodedLen(signatureBytes) + len("..")
	if size > MaxTransactionBytes {
		return fmt.Errorf("a transaction has at most %d bytes once encoded, and this one has %d",
			MaxTransactionBytes, size)
	}
	return nil
}

// ProposeFabric makes a transaction that its client is yet to sign.
func ProposeFabric(claims Claims, claim *FabricClaim) (*Transaction, error) {
	claims.Version = FormatVersion
	payload, err := FabricPayload(claims, claim)
	if err != nil {
		return nil, err
	}
	tx := encodeFabric(payload, nil)
	tx.Claims, tx.Fabric = claims, claim
	return tx, tx.check()
}

// encodeFabric returns a transaction that has only its id and its body.
func encodeFabric(payload, signature []byte) *Transaction {
	body := make([]byte, 0, 4096) // on the stack, and enough for most
	body = base64URL.AppendEncode(append(append(body, fabricHeader...), '.'), payload)
	return &Transaction{ID: sha256.Sum256(body), Body: string(base64URL.AppendEncode(append(body, '.'), signature))}
}

// ParseFabric joins the claims that an envelope carried with the client's signature, which it does not check. It gives
// what ParseTransaction gives for the result's body.
func ParseFabric(payload, signature []byte) (*Transaction, error) {
	if err := checkFabricSize(payload, len(signature)); err != nil {
		return nil, err
	}
	tx := encodeFabric(payload, signature)
	return tx, tx.takeFabric(payload, signature)
}

func (t *Transaction) readFabric(payloadSegment, signatureSegment string) error {
	payload, err := base64URL.DecodeString(payloadSegment)
	signature, signatureErr := base64URL.DecodeString(signatureSegment)
	if err := cmp.Or(err, signatureErr); err != nil {
		return fmt.Errorf("JWS: not base64url without padding: %w", err)
	}
	return t.takeFabric(payload, signature)
}

func (t *Transaction) takeFabric(payload, signature []byte) error {
	if len(signature) == 0 || len(signature) > maxFabricSignatureBytes {
		return fmt.Errorf("the signature is not 1 to %d bytes", maxFabricSignatureBytes)
	}
	t.Signature = signature
	var claims fabricClaims
	if err := jsonx.UnmarshalStrict(payload, &claims); err != nil {
		return fmt.Errorf("JWS payload: %w", err)
	}
	if claims.Fabric == nil || len(claims.Actions) != 1 {
		return errors.New("a Fabric client's transaction has the claim fabric, and one action")
	}
	t.Claims, t.Fabric = claims.Claims, claims.Fabric
	return t.check()
}

// Payload returns the claims as the JWS spells them.
func (t *Transaction) Payload() []byte {
	_, rest, _ := strings.Cut(t.Body, ".")
	segment, _, _ := strings.Cut(rest, ".")
	payload, _ := base64URL.DecodeString(segment) // whoever made the transaction has checked it
	return payload
}

// FabricNonceKey is the NonceKey of a Fabric transaction id. That id hashes its client's certificate, so nobody
// else can use it up, and the key need not name the sender.
func FabricNonceKey(txID string) [16]byte {
	sum := sha256.Sum256([]byte("indenture/fabric-nonce/v1\n" + txID))
	return [16]byte(sum[:])
}

// NonceKey is equal for two transactions of which only one may enter the ledger.
func (t *Transaction) NonceKey() [16]byte {
	if t.Fabric != nil {
		return FabricNonceKey(string(t.Nonce))
	}
	return t.Claims.NonceKey()
}
