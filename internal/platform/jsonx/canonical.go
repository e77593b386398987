package jsonx

import (
	"bytes"
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Canonical returns bytes that are equal for two values with one meaning: whatever the order of their
// members, their escapes and the spelling of their numbers. Unlike RFC 8785 it rounds no number.
// What is not JSON comes back as it is.
func Canonical(value []byte) []byte {
	var out bytes.Buffer
	decoder, encoder := jsontext.NewDecoder(bytes.NewReader(value)), jsontext.NewEncoder(&out)
	for {
		token, err := decoder.ReadToken()
		switch {
		case err == nil && token.Kind() == '0':
			err = encoder.WriteValue(Raw(canonicalNumber(token.String())))
		case err == nil:
			err = encoder.WriteToken(token)
		}
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return value
		}
	}
	sorted := Raw(out.Bytes())
	if sorted.Format(jsontext.ReorderRawObjects(true), jsontext.PreserveRawStrings(false)) != nil {
		return value
	}
	return sorted
}

// canonicalNumber writes a number as digits with no zero at either end, and an exponent.
func canonicalNumber(number string) string {
	mantissa, written, hasExponent := strings.Cut(strings.ToLower(number), "e")
	exponent, err := strconv.ParseInt(written, 10, 32)
	if hasExponent && err != nil {
		return number
	}
	unsigned := strings.TrimPrefix(mantissa, "-")
	sign := mantissa[:len(mantissa)-len(unsigned)]
	whole, fraction, _ := strings.Cut(unsigned, ".")
	padded := strings.TrimLeft(whole+fraction, "0")
	digits := strings.TrimRight(padded, "0")
	if digits == "" {
		return "0"
	}
	return sign + digits + "e" + strconv.FormatInt(exponent+int64(len(padded)-len(digits)-len(fraction)), 10)
}
