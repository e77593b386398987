package eth

import (
	"encoding/hex"
	"errors"
	"math/big"
	"slices"
	"strings"

	"github.com/decred/dcrd/dcrec/secp256k1/v4"
	"github.com/decred/dcrd/dcrec/secp256k1/v4/ecdsa"
)

// Key is a wallet's private key.
type Key struct{ private *secp256k1.PrivateKey }

// ParseKey never quotes its input, which is a secret.
func ParseKey(text string) (Key, error) {
	decoded, err := hex.DecodeString(withoutPrefix(strings.TrimSpace(strings.TrimPrefix(text, "\ufeff"))))
	var scalar secp256k1.ModNScalar
	overflow := scalar.SetByteSlice(decoded)
	if err != nil || len(decoded) != wordSize || overflow || scalar.IsZero() {
		return Key{}, errors.New("a wallet's key is 64 hexadecimal digits, not a recovery phrase or a keystore file")
	}
	return Key{secp256k1.NewPrivateKey(&scalar)}, nil
}

// Address returns the key's wallet.
func (k Key) Address() Address {
	return Keccak(k.private.PubKey().SerializeUncompressed()[1:]).Address()
}

// Unsigned is a transaction to be signed.
type Unsigned struct {
	ChainID, Nonce, Gas Number
	// To is nil to create a contract.
	To    *Address
	Value *Amount
	Input Bytes
	// MaxFee is the most to pay for a gas, and Tip the block producer's part of that. Without a Tip
	// the transaction has the form from before EIP-1559, and pays MaxFee in full.
	MaxFee, Tip *big.Int
}

// Sign returns the bytes to send. Their Keccak is the transaction's hash.
func (k Key) Sign(tx Unsigned) Bytes {
	var to []byte
	if tx.To != nil {
		to = tx.To[:]
	}
	call := slices.Concat(rlpInt(tx.MaxFee), rlpNumber(tx.Gas), rlpBytes(to), rlpInt(tx.Value.Int()),
		rlpBytes(tx.Input))
	if tx.Tip == nil { // EIP-155
		fields := slices.Concat(rlpNumber(tx.Nonce), call)
		parity, rs := k.signature(rlpList(fields, rlpNumber(tx.ChainID), rlpNumber(0), rlpNumber(0)))
		return rlpList(fields, rlpNumber(2*tx.ChainID+35+parity), rs)
	}
	kind, accessList := []byte{2}, rlpList()
	fields := slices.Concat(rlpNumber(tx.ChainID), rlpNumber(tx.Nonce), rlpInt(tx.Tip), call, accessList)
	parity, rs := k.signature(slices.Concat(kind, rlpList(fields)))
	return slices.Concat(kind, rlpList(fields, rlpNumber(parity), rs))
}

// signature returns r and s already encoded.
func (k Key) signature(message []byte) (parity Number, rs []byte) {
	const compactOffset = 27
	digest := Keccak(message)
	compact := ecdsa.SignCompact(k.private, digest[:], false)
	numbers := Bytes(compact[1:])
	r, s := numbers.Word(0).Int(), numbers.Word(1).Int()
	return Number(compact[0] - compactOffset), slices.Concat(rlpInt(r), rlpInt(s))
}

func rlpNumber(n Number) []byte { return rlpInt(new(big.Int).SetUint64(uint64(n))) }
func rlpInt(n *big.Int) []byte  { return rlpBytes(n.Bytes()) }

func rlpBytes(data []byte) []byte {
	if len(data) == 1 && data[0] < 0x80 {
		return data
	}
	return rlpPrefixed(0x80, data)
}

func rlpList(encoded ...[]byte) []byte { return rlpPrefixed(0xc0, slices.Concat(encoded...)) }

func rlpPrefixed(kind byte, payload []byte) []byte {
	const longestShort = 55
	if len(payload) <= longestShort {
		return slices.Concat([]byte{kind + byte(len(payload))}, payload)
	}
	length := big.NewInt(int64(len(payload))).Bytes()
	return slices.Concat([]byte{kind + longestShort + byte(len(length))}, length, payload)
}
