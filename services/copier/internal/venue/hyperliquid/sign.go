package hyperliquid

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"math/big"
	"strings"

	"github.com/decred/dcrd/dcrec/secp256k1/v4"
	"github.com/decred/dcrd/dcrec/secp256k1/v4/ecdsa"
	"github.com/vmihailenco/msgpack/v5"
	"golang.org/x/crypto/sha3"
)

const (
	addressBytes = 20
	wordBytes    = 32
	chainID      = 1337
)

// Signature is an action's, as the venue takes it.
type Signature struct {
	R string `json:"r"`
	S string `json:"s"`
	V byte   `json:"v"`
}

func keccak(parts ...[]byte) []byte {
	hash := sha3.NewLegacyKeccak256()
	for _, part := range parts {
		_, _ = hash.Write(part)
	}
	return hash.Sum(nil)
}

// ActionHash returns an action's connection id. The order of the action's members counts. The
// vault may be nil, and expiresAfter zero.
func ActionHash(action any, nonce int64, vault []byte, expiresAfter int64) ([]byte, error) {
	var packed bytes.Buffer
	encoder := msgpack.NewEncoder(&packed)
	encoder.UseCompactInts(true)
	encoder.SetCustomStructTag("json")
	if err := encoder.Encode(action); err != nil {
		return nil, err
	}
	data := binary.BigEndian.AppendUint64(packed.Bytes(), uint64(nonce))
	if vault == nil {
		data = append(data, 0)
	} else {
		data = append(append(data, 1), vault...)
	}
	if expiresAfter != 0 {
		data = binary.BigEndian.AppendUint64(append(data, 0), uint64(expiresAfter))
	}
	return keccak(data), nil
}

// Digest returns the EIP-712 digest that is signed for an action's hash.
func Digest(actionHash []byte, testnet bool) []byte {
	text := func(s string) []byte { return keccak([]byte(s)) }
	source := "a"
	if testnet {
		source = "b"
	}
	domain := keccak(text("EIP712Domain(string name,string version,uint256 chainId,address verifyingContract)"),
		text("Exchange"), text("1"), big.NewInt(chainID).FillBytes(make([]byte, wordBytes)), make([]byte, wordBytes))
	return keccak([]byte{0x19, 0x01}, domain,
		keccak(text("Agent(string source,bytes32 connectionId)"), text(source), actionHash))
}

func sign(key *secp256k1.PrivateKey, digest []byte) Signature {
	compact := ecdsa.SignCompact(key, digest, false)
	number := func(word []byte) string { return "0x" + new(big.Int).SetBytes(word).Text(16) }
	return Signature{R: number(compact[1 : 1+wordBytes]), S: number(compact[1+wordBytes:]), V: compact[0]}
}

// Address returns the address of a public key, in lower case.
func Address(key *secp256k1.PublicKey) string {
	return "0x" + hex.EncodeToString(keccak(key.SerializeUncompressed()[1:])[wordBytes-addressBytes:])
}

func decodeHex(text string, size int) ([]byte, bool) {
	decoded, err := hex.DecodeString(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(text)), "0x"))
	return decoded, err == nil && len(decoded) == size
}

// parseKey never quotes its input, which is a secret.
func parseKey(text string) (*secp256k1.PrivateKey, error) {
	decoded, ok := decodeHex(text, wordBytes)
	var scalar secp256k1.ModNScalar
	if !ok || scalar.SetByteSlice(decoded) || scalar.IsZero() {
		return nil, errors.New("an agent key is a secp256k1 private key of 64 hexadecimal digits")
	}
	return secp256k1.NewPrivateKey(&scalar), nil
}
