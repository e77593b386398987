package indenture

import (
	"bytes"
	"strconv"
	"strings"
)

// maxWholeDigits admits any 256-bit number, and keeps a short one such as 1e400 from swelling.
const maxWholeDigits = 78

// wholeNumbers rewrites each whole number in JSON as an integer. To JSON Schema 2.0 and 2e0 are integers, so an ABI
// admits them as such.
func wholeNumbers(data []byte) []byte {
	var rewritten []byte
	copied := 0
	for i := 0; i < len(data); i++ {
		if data[i] == '"' {
			i = closingQuote(data, i+1)
		} else if data[i] == '-' || '0' <= data[i] && data[i] <= '9' {
			end := len(data) - len(bytes.TrimLeft(data[i:], "0123456789+-.eE"))
			if number := data[i:end]; bytes.ContainsAny(number, ".eE") || string(number) == "-0" {
				if text, fits := withoutExponent(string(number), maxWholeDigits); fits && !strings.Contains(text, ".") {
					rewritten, copied = append(append(rewritten, data[copied:i]...), text...), end
				}
			}
			i = end - 1
		}
	}
	if rewritten == nil {
		return data
	}
	return append(rewritten, data[copied:]...)
}

// withoutExponent spells a JSON number with no exponent and no needless zeros, unless its first digit lies more than
// maxDigits from the point.
func withoutExponent(number string, maxDigits int) (text string, fits bool) {
	unsigned := strings.TrimPrefix(number, "-")
	sign := number[:len(number)-len(unsigned)]
	mantissa, power, _ := strings.Cut(strings.ToLower(unsigned), "e")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	exponent, _ := strconv.ParseInt(power, 10, 30) // none gives 0, and a huge one the largest
	digits := strings.TrimLeft(whole+fraction, "0")
	point := len(digits) - len(fraction) + int(exponent)
	digits = strings.TrimRight(digits, "0")
	switch {
	case digits == "":
		return "0", true
	case point > maxDigits || point < -maxDigits:
		return "", false
	case point <= 0:
		return sign + "0." + strings.Repeat("0", -point) + digits, true
	case point < len(digits):
		return sign + digits[:point] + "." + digits[point:], true
	}
	return sign + digits + strings.Repeat("0", point-len(digits)), true
}
