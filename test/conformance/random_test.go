package conformance

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
)

// randomStepsAgreeWithAMap mixes writes and reads of few keys, so that pages often straddle both
// what is stored and what the call has written.
func randomStepsAgreeWithAMap(t tester) {
	random, model := rand.New(rand.NewPCG(1, 1)), map[string]int{}
	parts := []string{"", "a", "b", "~", "é", "\uff5e", "😀"}
	key := func() string { return "m:" + parts[random.IntN(len(parts))] + parts[random.IntN(3)] }
	for range 10 {
		steps, want := []any{}, []any{}
		for i := range 30 {
			switch k := key(); random.IntN(5) {
			case 0, 1:
				steps, model[k] = append(steps, []any{"put", k, i}), i
			case 2:
				steps = append(steps, []any{"delete", k})
				delete(model, k)
			case 3:
				steps, want = append(steps, []any{"get", k}), append(want, nil)
				if value, found := model[k]; found {
					want[len(want)-1] = value
				}
			default:
				start, end, after := min(k, key()), max(k, key()), min(key(), key(), key())
				steps = append(steps, []any{"scan", map[string]any{
					"prefix": "m:", "start": start, "end": end, "after": after, "limit": 1 + random.IntN(4),
				}})
				want = append(want, slices.DeleteFunc(append([]string{}, slices.Sorted(maps.Keys(model))...),
					func(k string) bool { return k < start || k >= end || k <= after }))
			}
		}
		t.reads(t.run("probe", "%s", listed(steps)), "%s", listed(want))
	}
}

func randomDecimalsAgreeWithFractions(t tester) {
	random := rand.New(rand.NewPCG(2, 2))
	draw := func() (string, *big.Rat) {
		text := fmt.Sprintf("%s%d.%0*d", []string{"", "-"}[random.IntN(2)], random.Uint64()>>random.IntN(65),
			random.IntN(30), 1+random.Uint64()>>(1+random.IntN(63)))
		fraction, _ := new(big.Rat).SetString(text)
		return text, fraction
	}
	canonical := func(exact *big.Rat) string {
		return strings.TrimSuffix(strings.TrimRight(exact.FloatString(60), "0"), ".")
	}
	steps, want, sum := []any{}, []any{}, new(big.Rat)
	for range 100 {
		a, x := draw()
		b, y := draw()
		places := random.IntN(20)
		unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(places)), nil)
		quotient := new(big.Rat).Quo(x, y)
		cut := new(big.Int).Quo(new(big.Int).Mul(quotient.Num(), unit), quotient.Denom())
		steps = append(steps, []any{"add", "random sum", a}, []any{"multiply", a, b}, []any{"divide", a, b, places})
		want = append(want, canonical(sum.Add(sum, x)), canonical(new(big.Rat).Mul(x, y)),
			canonical(quotient.SetFrac(cut, unit)))
	}
	t.reads(t.run("probe", "%s", listed(steps)), "%s", listed(want))
}

// listed is JSON without the outer brackets.
func listed(values []any) []byte {
	encoded, _ := json.Marshal(values) // they are strings, numbers, lists and maps
	return encoded[1 : len(encoded)-1]
}
