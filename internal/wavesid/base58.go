package wavesid

import (
	"bytes"
	"math/big"
	"strings"
)

const (
	alphabet = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"
	// bigDigits are what package big uses for the same values.
	bigDigits = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUV"
	// maxBytes is the size of the longest id. It bounds the work of decoding, which is quadratic.
	maxBytes = signatureSize
)

// Encode returns base58 as Bitcoin writes it.
func Encode(b []byte) string {
	number := bytes.TrimLeft(b, "\x00")
	zeros := strings.Repeat(alphabet[:1], len(b)-len(number))
	if len(number) == 0 {
		return zeros
	}
	return zeros + translate(new(big.Int).SetBytes(number).Text(len(alphabet)), bigDigits, alphabet)
}

// Decode returns nil for text that is not base58, or is too long for any id.
func Decode(text string) []byte {
	if len(text) > 2*maxBytes || strings.Trim(text, alphabet) != "" {
		return nil
	}
	digits := strings.TrimLeft(text, alphabet[:1])
	number, _ := new(big.Int).SetString("0"+translate(digits, alphabet, bigDigits), len(alphabet))
	return append(make([]byte, len(text)-len(digits)), number.Bytes()...)
}

func translate(digits, from, to string) string {
	return strings.Map(func(digit rune) rune { return rune(to[strings.IndexRune(from, digit)]) }, digits)
}
