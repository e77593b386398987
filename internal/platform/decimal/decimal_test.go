package decimal_test

import (
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/platform/decimal"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

func TestArithmeticAgreesWithFractions(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func() decimal.Decimal {
		return decimal.New(random.Int64N(1<<62)>>random.IntN(62)-500, random.IntN(24)-18)
	}
	fraction := func(x decimal.Decimal) *big.Rat {
		r, _ := new(big.Rat).SetString(x.String())
		return r
	}
	cut := func(r, step *big.Rat) *big.Rat {
		steps := new(big.Rat).Quo(r, step)
		return steps.Mul(new(big.Rat).SetInt(new(big.Int).Quo(steps.Num(), steps.Denom())), step)
	}
	for range 3000 {
		x, y := draw().Mul(draw()), draw()
		if y.IsZero() {
			continue
		}
		a, b := fraction(x), fraction(y)
		for name, pair := range map[string][2]*big.Rat{
			"add":   {fraction(x.Add(y)), new(big.Rat).Add(a, b)},
			"sub":   {fraction(x.Sub(y)), new(big.Rat).Sub(a, b)},
			"mul":   {fraction(x.Mul(y)), new(big.Rat).Mul(a, b)},
			"div":   {fraction(x.Div(y)), cut(new(big.Rat).Quo(a, b), big.NewRat(1, 1e18))},
			"floor": {fraction(x.Floor(y)), cut(a, b)},
			"same":  {fraction(x), a},
		} {
			if pair[0].Cmp(pair[1]) != 0 {
				t.Fatalf("%s of %s and %s is %s, want %s", name, x, y, pair[0], pair[1])
			}
		}
		if x.Cmp(y) != a.Cmp(b) {
			t.Fatalf("%s and %s compare as %d", x, y, x.Cmp(y))
		}
	}
}

func TestJSONKeepsEveryDigit(t *testing.T) {
	for in, want := range map[string]string{
		`"1.500"`: `"1.5"`, `9007199254740993`: `"9007199254740993"`, `"-0.0"`: `"0"`, `1e3`: `"1000"`, `".5"`: `"0.5"`,
		`"100.0"`: `"100"`,
	} {
		var x decimal.Decimal
		if err := jsonx.Unmarshal([]byte(in), &x); err != nil || string(jsonx.MustMarshal(x)) != want {
			t.Errorf("%s became %s, %v; want %s", in, x, err, want)
		}
	}
	for _, in := range []string{"", "NaN", "Inf", "1,000", "1e999", "0x10", strings.Repeat("9", 200)} {
		if x, err := decimal.Parse(in); err == nil {
			t.Errorf("%q was read as %s", in, x)
		}
	}
}
