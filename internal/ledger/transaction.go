package ledger

import (
	"crypto"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/indenture/indenture/internal/platform/jsonx"
)

// The types of transactions, and of their receipts.
const (
	TypeCreateContract  = 103
	TypeCall            = 104
	TypeReceipt         = 105
	TypeDisableContract = 106
	TypeUpdateContract  = 107
)

// DefaultLifetime is how long a transaction may wait when its sender did not choose.
const DefaultLifetime = 10 * time.Minute

// Action asks one contract to do one thing.
type Action struct {
	Contract string    `json:"contract"`
	Action   string    `json:"action"`
	Args     jsonx.Raw `json:"args,omitzero"`
	// Version, if set, refuses the action unless the contract is at that version.
	Version int `json:"version,omitzero"`
}

// Nonce is used once per sender. It is read from a JSON string or number.
type Nonce string

// NewNonce returns a random nonce.
func NewNonce() Nonce { return Nonce(rand.Text()) }

// UnmarshalJSON implements json.Unmarshaler.
func (n *Nonce) UnmarshalJSON(data []byte) error {
	if jsonx.Raw(data).Kind() == '0' {
		*n = Nonce(data)
		return nil
	}
	return jsonx.Unmarshal(data, (*string)(n))
}

// Claims are the payload of a transaction's JWS.
type Claims struct {
	Version int    `json:"v,omitzero"` // absent means 1
	Ledger  string `json:"ledger"`
	Sender  string `json:"sender"`
	Nonce   Nonce  `json:"nonce"`
	// Exp is in Unix seconds, as in a JWT. Only what the ledger sends itself has none.
	Exp     float64  `json:"exp,omitzero"`
	Actions []Action `json:"actions"`
}

// Expired reports whether it is too late to run the transaction.
func (c *Claims) Expired(now time.Time) bool {
	return c.Exp != 0 && float64(now.UnixMilli()) >= c.Exp*1000
}

// NonceKey is equal for two transactions of which only one may enter the ledger.
func (c *Claims) NonceKey() [16]byte {
	b := append(append(make([]byte, 0, 256), "indenture/nonce/v1\n"...), c.Sender...)
	sum := sha256.Sum256(append(append(b, '\n'), c.Nonce...))
	return [16]byte(sum[:])
}

// Type classifies a transaction by its first action.
func (c *Claims) Type() int {
	if first := c.Actions[0]; first.Contract == ContractsContract {
		switch first.Action {
		case "create":
			return TypeCreateContract
		case "disable":
			return TypeDisableContract
		case "update":
			return TypeUpdateContract
		}
	}
	return TypeCall
}

// Transaction is a compact JWS with its claims decoded. One that the executor vouches for has the
// algorithm "none" and no signature.
type Transaction struct {
	Claims
	// ID hashes the signed bytes and not the signature, so a second signature makes no second id.
	ID        Hash
	Body      string
	Signature []byte
	// Extended is set if the payload has members that Claims lacks. They have no effect.
	Extended bool
	// Fabric is set if it came through the Fabric Gateway. Signature is then the client's, on its envelope.
	Fabric *FabricClaim
	es256  bool

	// sealedNonce is what is left of a signed transaction whose Body has been erased.
	sealedNonce *[16]byte
}

// Proves reports whether the transaction has the kind of signature that an authority needs, and no other.
func (t *Transaction) Proves(auth Auth) bool {
	return (auth == AuthFabric) == (t.Fabric != nil) &&
		(auth == AuthFabric || auth == AuthSignature) == (t.Signature != nil)
}

// Algorithm is the one that a signed transaction's header names.
func (t *Transaction) Algorithm() Algorithm {
	if t.es256 {
		return ES256
	}
	return EdDSA
}

// SignedBytes returns what the signature covers.
func (t *Transaction) SignedBytes() []byte { return t.appendSigned(nil) }

func (t *Transaction) appendSigned(b []byte) []byte {
	return append(b, t.Body[:strings.LastIndexByte(t.Body, '.')]...)
}

var (
	base64URL     = base64.RawURLEncoding.Strict()
	signedHeader  = base64URL.EncodeToString([]byte(`{"alg":"EdDSA"}`))
	es256Header   = base64URL.EncodeToString([]byte(`{"alg":"ES256"}`))
	vouchedHeader = base64URL.EncodeToString([]byte(`{"alg":"none"}`))
)

// Sign makes a transaction that proves its sender.
func Sign(claims Claims, key ed25519.PrivateKey) *Transaction {
	tx := encodeTransaction(signedHeader, claims)
	tx.Signature = ed25519.Sign(key, tx.SignedBytes())
	tx.Body += base64URL.EncodeToString(tx.Signature)
	return tx
}

// SignWith is Sign for any key: Ed25519 or P-256, here or in a KMS or an HSM.
func SignWith(claims Claims, key crypto.Signer) (*Transaction, error) {
	claims.Version = FormatVersion
	payload, err := jsonx.Marshal(&claims)
	if err != nil {
		return nil, err
	}
	body, err := SignJWS(payload, key)
	if err != nil {
		return nil, err
	}
	return ParseTransaction(body)
}

// Vouch makes a transaction for whose sender the executor answers.
func Vouch(claims Claims) *Transaction { return encodeTransaction(vouchedHeader, claims) }

func encodeTransaction(header string, claims Claims) *Transaction {
	claims.Version = FormatVersion
	body := base64URL.AppendEncode([]byte(header+"."), jsonx.MustMarshal(&claims))
	return &Transaction{Claims: claims, ID: sha256.Sum256(body), Body: string(append(body, '.'))}
}

// ParseTransaction decodes body and checks its form. It does not check the signature, and it
// accepts a vouched transaction, which has none.
func ParseTransaction(body string) (*Transaction, error) {
	if len(body) > MaxTransactionBytes {
		return nil, fmt.Errorf("a transaction has at most %d bytes, not %d", MaxTransactionBytes, len(body))
	}
	header, rest, _ := strings.Cut(body, ".")
	payload, signature, found := strings.Cut(rest, ".")
	if !found || strings.IndexByte(body, '\n') >= 0 || strings.IndexByte(body, '\r') >= 0 {
		return nil, errors.New("not a compact JWS: expected header.payload.signature on one line")
	}
	tx := &Transaction{Body: body}
	tx.ID = sha256.Sum256(tx.appendSigned(make([]byte, 0, 512)))
	if header == fabricHeader {
		return tx, tx.readFabric(payload, signature)
	}
	if header != vouchedHeader || signature != "" {
		if err := tx.readHeader(header); err != nil {
			return nil, err
		}
		var err error
		tx.Signature, err = base64URL.DecodeString(signature)
		if err != nil || len(tx.Signature) != ed25519.SignatureSize {
			return nil, errors.New("the signature is not 64 bytes in base64url without padding")
		}
	}
	if err := decodeSegment(payload, tx, decodeClaims); err != nil {
		return nil, fmt.Errorf("JWS payload: %w", err)
	}
	return tx, tx.check()
}

func decodeClaims(payload []byte, tx *Transaction) error {
	if tx.readPlain(payload) {
		return nil
	}
	tx.Claims = Claims{}
	if jsonx.UnmarshalStrict(payload, &tx.Claims) == nil {
		return nil
	}
	tx.Claims, tx.Extended = Claims{}, true
	return jsonx.Unmarshal(payload, &tx.Claims)
}

func decodeSegment[T any](segment string, into T, unmarshal func([]byte, T) error) error {
	decoded, err := base64URL.DecodeString(segment)
	if err != nil {
		return fmt.Errorf("not base64url without padding: %w", err)
	}
	return unmarshal(decoded, into)
}

func (t *Transaction) readHeader(segment string) error {
	if segment == signedHeader {
		return nil
	}
	var header struct {
		Algorithm string   `json:"alg"`
		Critical  []string `json:"crit"`
	}
	if err := decodeSegment[any](segment, &header, jsonx.Unmarshal); err != nil {
		return fmt.Errorf("JWS header: %w", err)
	}
	t.es256 = header.Algorithm == string(ES256)
	if !t.es256 && header.Algorithm != string(EdDSA) && header.Algorithm != "Ed25519" {
		return fmt.Errorf("JWS header: alg must be EdDSA or ES256, not %q", header.Algorithm)
	}
	if len(header.Critical) > 0 {
		return errors.New("JWS header: crit is not supported")
	}
	return nil
}

func (t *Transaction) check() error {
	switch {
	case t.Version != 0 && t.Version != FormatVersion:
		return fmt.Errorf("transaction format %d is not supported", t.Version)
	case t.Nonce == "" || len(t.Nonce) > MaxNonceBytes:
		return fmt.Errorf("the claim nonce must have 1 to %d bytes", MaxNonceBytes)
	case t.Signature != nil && t.Exp <= 0:
		return errors.New("the claim exp must be a time in Unix seconds")
	}
	if err := CheckName(t.Sender); err != nil {
		return fmt.Errorf("sender: %w", err)
	}
	return NormalizeActions(t.Actions)
}

// NormalizeActions checks the form of decoded actions and tidies their args in place. Missing
// args become an empty object.
func NormalizeActions(actions []Action) error {
	if len(actions) == 0 || len(actions) > MaxActions {
		return fmt.Errorf("a transaction has 1 to %d actions, not %d", MaxActions, len(actions))
	}
	for i := range actions {
		action := &actions[i]
		err := CheckName(action.Contract)
		if err != nil {
			return fmt.Errorf("contract: %w", err)
		}
		if action.Action == "" || len(action.Action) > MaxNameBytes {
			return fmt.Errorf("an action's name has 1 to %d bytes", MaxNameBytes)
		}
		if jsonx.IsNull(action.Args) {
			action.Args = jsonx.Raw("{}")
			continue
		}
		action.Args, err = jsonx.Tidy(action.Args)
		if err != nil {
			return fmt.Errorf("args of %s: %w", action.Action, err)
		}
	}
	return nil
}
