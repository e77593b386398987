// Package decimal is exact arithmetic on prices and sizes, as immutable values. Only Div, DivTo,
// Floor, Ceil and Truncate lose digits, and each says in which direction.
package decimal

import (
	"fmt"
	"regexp"

	"github.com/cockroachdb/apd/v3"

	"github.com/indenture/indenture/internal/platform/jsonx"
)

// Places is how many decimal places a quotient keeps.
const Places = 18

// The bounds on the digits keep every operation cheap, whoever wrote the number.
var notation = regexp.MustCompile(`^[+-]?(\d{1,96}(\.\d{0,60})?|\.\d{1,60})([eE][+-]?[0-2]?\d)?$`)

// Decimal is a number. Its zero value is 0. It is written as a JSON string.
type Decimal struct{ d apd.Decimal }

// New returns coefficient × 10^exponent.
func New(coefficient int64, exponent int) (x Decimal) {
	x.d.SetFinite(coefficient, int32(exponent))
	return x
}

// Int returns a whole number.
func Int(n int64) Decimal { return New(n, 0) }

// Parse reads a finite number such as "-12.5".
func Parse(text string) (x Decimal, err error) {
	if !notation.MatchString(text) {
		return x, fmt.Errorf("%.40q is not a decimal number such as 1250.5, with a point and no separators", text)
	}
	_, _, err = x.d.SetString(text)
	return x, err
}

// Must is Parse for a constant.
func Must(text string) Decimal {
	x, err := Parse(text)
	if err != nil {
		panic(err)
	}
	return x
}

// exact panics where an operation left the exponent's range, which parsed numbers are far from.
func exact(_ apd.Condition, err error) {
	if err != nil {
		panic(fmt.Errorf("decimal: %w", err))
	}
}

// Add returns x + y.
func (x Decimal) Add(y Decimal) (z Decimal) {
	exact(apd.BaseContext.Add(&z.d, &x.d, &y.d))
	return z
}

// Sub returns x − y.
func (x Decimal) Sub(y Decimal) Decimal { return x.Add(y.Neg()) }

// Mul returns x × y.
func (x Decimal) Mul(y Decimal) (z Decimal) {
	exact(apd.BaseContext.Mul(&z.d, &x.d, &y.d))
	return z
}

// Div returns x / y, cut toward zero after Places. It panics if y is zero.
func (x Decimal) Div(y Decimal) Decimal { return x.quotient(y, Places) }

// DivTo is Div with so many decimal places.
func (x Decimal) DivTo(y Decimal, places int) Decimal { return x.quotient(y, places) }

// Truncate cuts x toward zero after so many decimal places.
func (x Decimal) Truncate(places int) Decimal { return x.quotient(Int(1), places) }

// Floor cuts x toward zero to a multiple of step.
func (x Decimal) Floor(step Decimal) Decimal { return x.quotient(step, 0).Mul(step) }

// Ceil raises a positive x to a multiple of step.
func (x Decimal) Ceil(step Decimal) Decimal {
	floor := x.Floor(step)
	if floor.Less(x) {
		return floor.Add(step)
	}
	return floor
}

// MultipleOf reports whether x is a whole number of steps.
func (x Decimal) MultipleOf(step Decimal) bool { return x.Floor(step).Equal(x) }

func (x Decimal) quotient(y Decimal, places int) (z Decimal) {
	shift := int64(x.d.Exponent) - int64(y.d.Exponent) + int64(places)
	var scaled apd.BigInt
	scaled.Exp(apd.NewBigInt(10), apd.NewBigInt(max(shift, -shift)), nil)
	if shift >= 0 {
		z.d.Coeff.Quo(scaled.Mul(&scaled, &x.d.Coeff), &y.d.Coeff)
	} else {
		z.d.Coeff.Quo(&x.d.Coeff, scaled.Mul(&scaled, &y.d.Coeff))
	}
	z.d.Exponent, z.d.Negative = int32(-places), x.d.Negative != y.d.Negative
	return z
}

// Neg returns −x.
func (x Decimal) Neg() Decimal {
	x.d.Negative = !x.d.Negative
	return x
}

// Abs returns x without its sign.
func (x Decimal) Abs() Decimal {
	x.d.Negative = false
	return x
}

// Cmp returns -1, 0 or 1 as x is below, equal to or above y.
func (x Decimal) Cmp(y Decimal) int { return x.d.Cmp(&y.d) }

// Less reports whether x < y.
func (x Decimal) Less(y Decimal) bool { return x.Cmp(y) < 0 }

// Equal reports whether x and y are the same number, however many zeros follow.
func (x Decimal) Equal(y Decimal) bool { return x.Cmp(y) == 0 }

// Sign returns -1, 0 or 1.
func (x Decimal) Sign() int { return x.d.Sign() }

// IsZero reports whether x is 0.
func (x Decimal) IsZero() bool { return x.Sign() == 0 }

// Magnitude returns the power of ten of x's first digit: 2 for 345, and -1 for 0.5.
func (x Decimal) Magnitude() int { return int(x.d.NumDigits()) + int(x.d.Exponent) - 1 }

// Min returns the lesser number.
func Min(x, y Decimal) Decimal {
	if y.Less(x) {
		return y
	}
	return x
}

// Max returns the greater number.
func Max(x, y Decimal) Decimal { return Min(x.Neg(), y.Neg()).Neg() }

// Float returns an approximation, for metrics.
func (x Decimal) Float() float64 {
	f, _ := x.d.Float64() // out of range gives an infinity, which is the approximation
	return f
}

// String writes x with no exponent and no trailing zeros.
func (x Decimal) String() string {
	if x.IsZero() {
		return "0"
	}
	text := x.d.Text('f')
	if x.d.Exponent < 0 {
		for text[len(text)-1] == '0' {
			text = text[:len(text)-1]
		}
		if text[len(text)-1] == '.' {
			text = text[:len(text)-1]
		}
	}
	return text
}

// MarshalText implements encoding.TextMarshaler.
func (x Decimal) MarshalText() ([]byte, error) { return []byte(x.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (x *Decimal) UnmarshalText(text []byte) (err error) {
	*x, err = Parse(string(text))
	return err
}

// UnmarshalJSON reads a string or a number, digit for digit. Null is zero.
func (x *Decimal) UnmarshalJSON(data []byte) error {
	switch {
	case jsonx.IsNull(data):
		*x = Decimal{}
		return nil
	case data[0] == '"':
		data = data[1 : len(data)-1]
	}
	return x.UnmarshalText(data)
}
