package indenture

import (
	"cmp"
	"fmt"
	"math/big"
	"strconv"
	"strings"
)

// MaxDecimalBytes bounds the text of a Decimal, and with it the cost of arithmetic on users' input.
const MaxDecimalBytes = 256

// Decimal is an exact decimal number, such as an amount of money. In JSON it is a string. The zero
// value is 0. Methods never change their operands. Compare with Cmp, not with ==.
type Decimal struct {
	units *big.Int // the number is units / 10^scale
	scale int
}

var zeroUnits = new(big.Int)

// NewDecimal returns a whole number.
func NewDecimal(n int64) Decimal { return Decimal{units: big.NewInt(n)} }

// ParseDecimal reads digits with an optional sign and point, such as "-12.50".
func ParseDecimal(text string) (Decimal, error) {
	unsigned, negative := strings.CutPrefix(text, "-")
	if !negative {
		unsigned = strings.TrimPrefix(text, "+")
	}
	whole, fraction, _ := strings.Cut(unsigned, ".")
	if len(text) > MaxDecimalBytes || whole == "" && fraction == "" || !onlyDigits(whole) || !onlyDigits(fraction) {
		return Decimal{}, fmt.Errorf("%.64q is not a decimal such as \"12.5\", of at most %d characters", text,
			MaxDecimalBytes)
	}
	fraction = strings.TrimRight(fraction, "0")
	digits, units := cmp.Or(whole+fraction, "0"), new(big.Int)
	if small, err := strconv.ParseUint(digits, 10, 64); err == nil {
		units.SetUint64(small)
	} else {
		units.SetString(digits, 10)
	}
	if negative {
		units.Neg(units)
	}
	return Decimal{units, len(fraction)}, nil
}

// MustDecimal is ParseDecimal for constants. It panics if text is malformed.
func MustDecimal(text string) Decimal {
	d, err := ParseDecimal(text)
	if err != nil {
		panic(err)
	}
	return d
}

// Add returns d + other.
func (d Decimal) Add(other Decimal) Decimal {
	scale := max(d.scale, other.scale)
	return Decimal{new(big.Int).Add(d.unitsAt(scale), other.unitsAt(scale)), scale}
}

// Sub returns d - other.
func (d Decimal) Sub(other Decimal) Decimal {
	scale := max(d.scale, other.scale)
	return Decimal{new(big.Int).Sub(d.unitsAt(scale), other.unitsAt(scale)), scale}
}

// Mul returns d × other, with every digit.
func (d Decimal) Mul(other Decimal) Decimal {
	return Decimal{new(big.Int).Mul(d.unitsAt(d.scale), other.unitsAt(other.scale)), d.scale + other.scale}
}

// Div returns d / other, cut toward zero after places digits, which is not negative. It panics if
// other is 0.
func (d Decimal) Div(other Decimal, places int) Decimal {
	scale := max(d.scale, other.scale)
	return Decimal{new(big.Int).Quo(d.unitsAt(scale+places), other.unitsAt(scale)), places}
}

// Truncate cuts d toward zero after places digits, which is not negative.
func (d Decimal) Truncate(places int) Decimal { return d.Div(NewDecimal(1), places) }

// Neg returns -d.
func (d Decimal) Neg() Decimal { return Decimal{}.Sub(d) }

// Cmp returns -1, 0 or 1 as d is less than, equal to or greater than other.
func (d Decimal) Cmp(other Decimal) int {
	scale := max(d.scale, other.scale)
	return d.unitsAt(scale).Cmp(other.unitsAt(scale))
}

// Sign returns -1, 0 or 1 as d is negative, zero or positive.
func (d Decimal) Sign() int { return d.unitsAt(d.scale).Sign() }

// Places counts the digits after the point, without trailing zeros.
func (d Decimal) Places() int {
	if d.scale == 0 {
		return 0
	}
	_, fraction, _ := strings.Cut(d.String(), ".")
	return len(fraction)
}

// String returns the canonical form, with no exponent and no needless zeros: "90", "0.5".
func (d Decimal) String() string {
	units := d.unitsAt(d.scale)
	var text string
	if units.IsInt64() {
		text = strconv.FormatInt(units.Int64(), 10)
	} else {
		text = units.String()
	}
	if d.scale == 0 {
		return text
	}
	digits := strings.TrimPrefix(text, "-")
	sign := text[:len(text)-len(digits)]
	digits = strings.Repeat("0", max(0, d.scale+1-len(digits))) + digits
	point := len(digits) - d.scale
	return strings.TrimSuffix(sign+digits[:point]+"."+strings.TrimRight(digits[point:], "0"), ".")
}

// MarshalText returns the canonical form. It fails for a number too long to be read back.
func (d Decimal) MarshalText() ([]byte, error) {
	text := d.String()
	if len(text) > MaxDecimalBytes {
		return nil, fmt.Errorf("a decimal has at most %d characters, not %d", MaxDecimalBytes, len(text))
	}
	return []byte(text), nil
}

// UnmarshalText is ParseDecimal.
func (d *Decimal) UnmarshalText(text []byte) (err error) {
	*d, err = ParseDecimal(string(text))
	return err
}

// UnmarshalJSON reads a string as ParseDecimal does, or a number with all its digits.
func (d *Decimal) UnmarshalJSON(data []byte) error {
	switch {
	case string(data) == "null":
		return nil
	case len(data) > 0 && (data[0] == '-' || onlyDigits(string(data[:1]))):
		text, _ := withoutExponent(string(data), MaxDecimalBytes) // too long a number gives no text, which is refused
		return d.UnmarshalText([]byte(text))
	}
	return d.UnmarshalText(unquote(data))
}

// unitsAt returns the units at a scale no smaller than d's. The caller must not change them.
func (d Decimal) unitsAt(scale int) *big.Int {
	if d.units == nil {
		return zeroUnits
	}
	if scale == d.scale {
		return d.units
	}
	factor := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale-d.scale)), nil)
	return factor.Mul(factor, d.units)
}

func onlyDigits(text string) bool {
	for i := range len(text) {
		if text[i] < '0' || text[i] > '9' {
			return false
		}
	}
	return true
}
