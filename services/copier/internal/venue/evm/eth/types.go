// Package eth speaks to an EVM chain: its JSON-RPC, its call encoding and its signed transactions.
package eth

import (
	"encoding/hex"
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"time"

	"golang.org/x/crypto/sha3"
)

// Address names a wallet or a contract. It is written in lower case.
type Address [20]byte

// Hash names a block or a transaction. It is also a log's topic.
type Hash [32]byte

// Bytes are written in hexadecimal.
type Bytes []byte

// Number is a block's number, a nonce, a time or an amount of gas, written in hexadecimal.
type Number uint64

// Amount is a number of a coin's smallest units, written in hexadecimal.
type Amount big.Int

// Keccak returns the chain's hash of some bytes.
func Keccak(data []byte) Hash {
	hash := sha3.NewLegacyKeccak256()
	_, _ = hash.Write(data)
	return Hash(hash.Sum(nil))
}

// ParseAddress reads an address in one letter case, or in mixed case with the checksum of EIP-55.
// It never quotes its input, which may be a private key pasted in the wrong place.
func ParseAddress(text string) (Address, error) {
	digits := withoutPrefix(strings.TrimSpace(text))
	decoded, err := hex.DecodeString(digits)
	if err != nil || len(decoded) != len(Address{}) {
		return Address{}, fmt.Errorf("an address is 0x and %d hexadecimal digits", 2*len(Address{}))
	}
	address := Address(decoded)
	if digits != strings.ToLower(digits) && digits != strings.ToUpper(digits) && digits != address.checksummed() {
		return Address{}, fmt.Errorf("the capitals of 0x%s are not its checksum, so it has a typing error", digits)
	}
	return address, nil
}

func (a Address) checksummed() string {
	digits := []byte(hex.EncodeToString(a[:]))
	hash := Keccak(digits)
	for i, nibble := range hex.EncodeToString(hash[:len(a)]) {
		if nibble >= '8' && digits[i] >= 'a' {
			digits[i] -= 'a' - 'A'
		}
	}
	return string(digits)
}

func withoutPrefix(text string) string {
	return strings.TrimPrefix(strings.TrimPrefix(text, "0x"), "0X")
}

func decodeFixed(into, text []byte) error {
	decoded, err := hex.DecodeString(withoutPrefix(string(text)))
	if err != nil || len(decoded) != len(into) {
		return fmt.Errorf("%.80q is not %d bytes in hexadecimal", text, len(into))
	}
	copy(into, decoded)
	return nil
}

func (a Address) String() string { return Bytes(a[:]).String() }
func (h Hash) String() string    { return Bytes(h[:]).String() }
func (b Bytes) String() string   { return "0x" + hex.EncodeToString(b) }

// Topic returns the address as a log's topic or a call's argument holds it.
func (a Address) Topic() (topic Hash) {
	copy(topic[len(topic)-len(a):], a[:])
	return topic
}

// Address returns the address that a topic holds.
func (h Hash) Address() Address { return Address(h[len(h)-len(Address{}):]) }

// Int returns the amount for arithmetic. One that the node left out is zero.
func (a *Amount) Int() *big.Int {
	if a == nil {
		return new(big.Int)
	}
	return (*big.Int)(a)
}

// MarshalText implements encoding.TextMarshaler.
func (a Address) MarshalText() ([]byte, error) { return []byte(a.String()), nil }

// MarshalText implements encoding.TextMarshaler.
func (h Hash) MarshalText() ([]byte, error) { return []byte(h.String()), nil }

// MarshalText implements encoding.TextMarshaler.
func (b Bytes) MarshalText() ([]byte, error) { return []byte(b.String()), nil }

// MarshalText implements encoding.TextMarshaler.
func (n Number) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "0x%x", uint64(n)), nil }

// MarshalText implements encoding.TextMarshaler.
func (a *Amount) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "0x%x", a.Int()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (a *Address) UnmarshalText(text []byte) error { return decodeFixed(a[:], text) }

// UnmarshalText implements encoding.TextUnmarshaler.
func (h *Hash) UnmarshalText(text []byte) error { return decodeFixed(h[:], text) }

// UnmarshalText implements encoding.TextUnmarshaler.
func (b *Bytes) UnmarshalText(text []byte) (err error) {
	*b, err = hex.DecodeString(withoutPrefix(string(text)))
	return err
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (n *Number) UnmarshalText(text []byte) error {
	parsed, err := strconv.ParseUint(withoutPrefix(string(text)), 16, 63)
	*n = Number(parsed)
	return err
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (a *Amount) UnmarshalText(text []byte) error {
	if digits := withoutPrefix(string(text)); len(digits) <= 2*len(Hash{}) {
		if parsed, ok := a.Int().SetString(digits, 16); ok && parsed.Sign() >= 0 {
			return nil
		}
	}
	return fmt.Errorf("%.80q is not an amount in hexadecimal", text)
}

// Header is what the copier needs of a block.
type Header struct {
	Number    Number `json:"number"`
	Hash      Hash   `json:"hash"`
	Parent    Hash   `json:"parentHash"`
	Timestamp Number `json:"timestamp"`
	// BaseFee is nil on a chain without EIP-1559.
	BaseFee *Amount `json:"baseFeePerGas"`
}

// Time returns the block's timestamp.
func (h Header) Time() time.Time { return time.Unix(int64(h.Timestamp), 0).UTC() }

// Log is an event that a contract emitted.
type Log struct {
	Address     Address `json:"address"`
	Topics      []Hash  `json:"topics"`
	Data        Bytes   `json:"data"`
	BlockNumber Number  `json:"blockNumber"`
	BlockHash   Hash    `json:"blockHash"`
	TxHash      Hash    `json:"transactionHash"`
	TxIndex     Number  `json:"transactionIndex"`
	Index       Number  `json:"logIndex"`
}

// Transaction is one as the node reports it.
type Transaction struct {
	Hash  Hash    `json:"hash"`
	From  Address `json:"from"`
	Nonce Number  `json:"nonce"`
	Value *Amount `json:"value"`
	Input Bytes   `json:"input"`
}

// Receipt is what a mined transaction did.
type Receipt struct {
	TxHash      Hash    `json:"transactionHash"`
	BlockNumber Number  `json:"blockNumber"`
	BlockHash   Hash    `json:"blockHash"`
	Status      Number  `json:"status"`
	GasUsed     Number  `json:"gasUsed"`
	GasPrice    *Amount `json:"effectiveGasPrice"`
	// L1Fee is what some rollups charge beside the gas.
	L1Fee *Amount `json:"l1Fee"`
	Logs  []Log   `json:"logs"`
}

// Cost returns what the sender paid for the transaction, in the native coin's smallest units.
func (r *Receipt) Cost() *big.Int {
	cost := new(big.Int).Mul(big.NewInt(int64(r.GasUsed)), r.GasPrice.Int())
	return cost.Add(cost, r.L1Fee.Int())
}
