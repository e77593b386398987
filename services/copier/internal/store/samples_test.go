package store

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSamplesArePickedEvenlyAmongThoseThatAreKept(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 500 {
		newest, most := 1+random.Int64N(5*keptSamples), 1+random.IntN(200)
		var kept, want []int64
		for num := newest; num > 0; num-- {
			if num > newest-keptSamples || num%thinnedSamples == 1 {
				kept = append(kept, num)
			}
		}
		kept = kept[random.IntN(len(kept)):]
		kept = kept[:1+random.IntN(len(kept))]
		for back := 0; back < len(kept); back += (len(kept) + most - 1) / most {
			want = append(want, kept[back])
		}
		if got := pickSamples(kept[len(kept)-1], kept[0], newest, int64(most)); !slices.Equal(got, want) {
			t.Fatalf("of %d: got %v, want %v", newest, got, want)
		}
	}
}
