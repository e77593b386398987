// Package mutate gives a fuzz target many inputs near its seeds, in every ordinary run of the tests.
package mutate

import (
	"iter"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
)

var (
	token = regexp.MustCompile(`"[^"]*"|[\w.+-]+|(?s:.)`)
	odd   = []string{"", " ", "\n", ",", ":", `"`, `\`, "{", "}", "[", "]", "{}", "[]", `""`, "null", "true", "0", "-0",
		"-1", "01", "1.0", "1e2", "999999999999999", "9999999999999999999", `"\u0041"`, `"\ud800"`, "\xff", "\x00", "é"}
)

// JSON yields count inputs, the same each time. Each is a seed in which up to three tokens or bytes have given
// way to an oddity, or to a stretch of another seed.
func JSON(seeds []string, count int) iter.Seq[[]byte] {
	tokens := make([][]string, len(seeds))
	for i, seed := range seeds {
		tokens[i] = token.FindAllString(seed, -1)
	}
	return func(yield func([]byte) bool) {
		random := rand.New(rand.NewPCG(1, 2))
		for range count {
			parts := slices.Clone(tokens[random.IntN(len(tokens))])
			for range 1 + random.IntN(3) {
				part, other := &parts[random.IntN(len(parts))], tokens[random.IntN(len(tokens))]
				from, oddity := random.IntN(len(other)), odd[random.IntN(len(odd))]
				switch at := random.IntN(len(*part) + 1); random.IntN(4) {
				case 0:
					*part = oddity
				case 1:
					*part = (*part)[:at] + oddity + (*part)[at:]
				case 2:
					*part = other[from]
				default:
					*part += strings.Join(other[from:min(from+4, len(other))], "")
				}
			}
			if !yield([]byte(strings.Join(parts, ""))) {
				return
			}
		}
	}
}
