// Package wavesid spells the ledger's names as the base58 addresses and ids that a Waves contract expects.
// Each holds its name, so it maps back without a table. Contracts store them, so the spelling never changes.
package wavesid

import (
	"bytes"
	"encoding/binary"
	"math/big"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/crypto/blake2b"
	"golang.org/x/crypto/sha3"

	"github.com/indenture/indenture/internal/ledger"
)

// Kind is one way to spell names: a prefix, the name as a number, and Waves' checksum of the two.
type Kind struct {
	prefix string
	// size is the number of bytes in all. A name that does not fit makes it longer.
	size int
}

// The kinds. An address has its usual 26 bytes for a name of up to 30 characters, and the others
// their 32 bytes for one of up to 40.
var (
	Address   = Kind{"\x01I", 26} // the format's version, and the network's letter
	PublicKey = Kind{"K", 32}
	Contract  = Kind{"C", 32}
	Group     = Kind{"G", 32}
)

const (
	checksumSize = 4
	// nameDigits are the characters of names, as the digits from 1.
	nameDigits = "abcdefghijklmnopqrstuvwxyz0123456789._-"
)

var nameBase = big.NewInt(int64(len(nameDigits)) + 1)

// Of returns the base58 text for a valid name.
func (k Kind) Of(name string) string { return Encode(k.bytes(name)) }

func (k Kind) bytes(name string) []byte {
	number := new(big.Int)
	for i := range len(name) {
		number.Mul(number, nameBase).Add(number, big.NewInt(int64(strings.IndexByte(nameDigits, name[i])+1)))
	}
	body := make([]byte, max(k.size-len(k.prefix)-checksumSize, len(number.Bytes())))
	b := append([]byte(k.prefix), number.FillBytes(body)...)
	first, second := blake2b.Sum256(b), sha3.NewLegacyKeccak256()
	second.Write(first[:])
	return append(b, second.Sum(nil)[:checksumSize]...)
}

// Name is the reverse of Of. It takes no other spelling, since contracts compare ids as text and keep
// accounts by them.
func (k Kind) Name(text string) (name string, ok bool) { return k.NameOfBytes(Decode(text)) }

// NameOfBytes is the reverse of Of, for the bytes that it spells.
func (k Kind) NameOfBytes(b []byte) (name string, ok bool) {
	if len(b) < k.size || len(b) > maxBytes {
		return "", false
	}
	var letters []byte
	number, digit := new(big.Int).SetBytes(b[len(k.prefix):len(b)-checksumSize]), new(big.Int)
	for number.Sign() > 0 {
		number.DivMod(number, nameBase, digit)
		if digit.Sign() == 0 {
			return "", false
		}
		letters = append(letters, nameDigits[digit.Int64()-1])
	}
	slices.Reverse(letters)
	name = string(letters)
	return name, ledger.CheckName(name) == nil && bytes.Equal(k.bytes(name), b)
}

// AssetSize is the bytes of an asset's id, and the most characters of a symbol.
const AssetSize = 32

var symbolForm = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,31}$`)

// Asset returns the id of a token that no Waves contract issued: its symbol, padded with zeros.
func Asset(symbol string) string {
	var id [AssetSize]byte
	copy(id[:], symbol)
	return Encode(id[:])
}

// NewAsset returns the id that a Waves node gives to an asset which a transaction issues.
func NewAsset(transactionID []byte, nonce int32) string {
	id := blake2b.Sum256(append(slices.Clip(transactionID), byte(nonce)))
	return Encode(id[:])
}

// Symbol returns the token that an id of either sort stands for. A NewAsset is too long for a symbol, so its
// beginning serves. A symbol stands for itself.
func Symbol(asset string) (symbol string, ok bool) {
	id := Decode(asset)
	if len(id) != AssetSize || len(asset) <= AssetSize {
		return asset, symbolForm.MatchString(asset)
	}
	if symbol := string(bytes.TrimRight(id, "\x00")); symbolForm.MatchString(symbol) {
		return symbol, true
	}
	return asset[:AssetSize], true
}

// Call returns the id of the call at a place among a transaction's actions. On a Waves node each call is a
// transaction, so contracts count on no two having the same id.
func Call(transaction ledger.Hash, place int) string {
	if place == 0 {
		return Encode(transaction[:])
	}
	return Encode(append(transaction[:], byte(place))) // ledger.MaxActions fit
}

// CallOf is the reverse of Call.
func CallOf(id string) (transaction ledger.Hash, place int, ok bool) {
	b := Decode(id)
	if copy(transaction[:], b) < len(b) {
		place = int(b[len(transaction)])
	}
	return transaction, place, Call(transaction, place) == id
}

const signatureSize = 64

// Signature returns what names a block: its id, zeros, and its number.
func Signature(id ledger.Hash, num int64) string {
	var b [signatureSize]byte
	copy(b[:], id[:])
	binary.BigEndian.PutUint64(b[signatureSize-8:], uint64(num))
	return Encode(b[:])
}

// BlockNum returns the number in a Signature, or 0.
func BlockNum(signature string) int64 {
	b := Decode(signature)
	if len(b) != signatureSize {
		return 0
	}
	return int64(binary.BigEndian.Uint64(b[signatureSize-8:]))
}
