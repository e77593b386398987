package state

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/indenture/indenture/internal/ledger"
)

func TestTheCacheGivesTheLastVersionOrNoneAndKeepsToItsLimit(t *testing.T) {
	const limit = 64 << 10
	c, random, last := newCache(limit), rand.New(rand.NewPCG(1, 2)), map[ledger.Key]Version{}
	var hits, misses int
	var held, heldCopy []byte
	for position := range int64(50_000) {
		// "a" with "bc" must not be taken for "ab" with "c".
		key := ledger.Key{Contract: "ab"[:1+random.IntN(2)], Key: fmt.Sprint("b"[:random.IntN(2)], random.IntN(300))}
		if got, found := c.get(key); !found {
			misses++
		} else if !reflect.DeepEqual(got, last[key]) {
			t.Fatalf("%v is %+v, not %+v", key, got, last[key])
		} else {
			hits++
			if held == nil {
				held, heldCopy = got.Value, bytes.Clone(got.Value)
			}
		}
		version := Version{Position: position - 1}
		if size := []int{0, 1, 10, 100, 2000}[random.IntN(5)]; size > 0 {
			version.Value = bytes.Repeat([]byte{byte(position)}, 1+random.IntN(size))
		}
		c.put(key, version)
		last[key] = version
		if used := len(c.segments)*limit/cacheSegments + len(c.index)*indexSlotBytes; used > limit+limit/cacheSegments {
			t.Fatalf("it holds %d bytes", used)
		}
	}
	if hits < 1000 || misses < 2000 || c.first == 0 {
		t.Errorf("%d hits, %d misses and %d evictions try too little", hits, misses, c.first)
	}
	if !bytes.Equal(held, heldCopy) {
		t.Error("a value changed after it was handed out")
	}
}
