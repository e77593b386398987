// Package textfile reads text as Windows editors and PowerShell save it.
package textfile

import (
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode gives UTF-8 without a byte order mark, for text that has that of UTF-8 or UTF-16. Any other
// is returned as it is, invalid bytes included, for its reader to refuse.
func Decode(data []byte) []byte {
	if len(data) == 0 || data[0] < 0xef { // spares every request's body a copy
		return data
	}
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // these decoders never fail
	return decoded
}

// Read is Decode for a file.
func Read(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	return Decode(data), err
}
