package fabric

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"encoding/asn1"
	"fmt"
	"math/big"
	mathrand "math/rand/v2"
	"slices"
	"testing"
	"testing/cryptotest"

	"filippo.io/nistec"
)

func newP256(t testing.TB) *ecdsa.PrivateKey {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	return key
}

func signLow(t testing.TB, key *ecdsa.PrivateKey, message []byte) (r, s *big.Int) {
	digest := sha256.Sum256(message)
	r, s, err := ecdsa.Sign(rand.Reader, key, digest[:])
	if err != nil {
		t.Fatal(err)
	}
	if s.Cmp(p256HalfOrder) > 0 {
		s.Sub(p256Order, s)
	}
	return r, s
}

func sequence(numbers ...*big.Int) []byte {
	encoded, _ := asn1.Marshal(numbers) // integers always encode
	return encoded
}

func TestATableMultipliesAsTheCurveDoes(t *testing.T) {
	cryptotest.SetGlobalRandom(t, 1)
	table, random := multiplesOf(newP256(t).Public()), mathrand.New(mathrand.NewPCG(1, 2))
	edges := []byte{0, 1, 127, 128, 129, 255}
	for i := range 300 {
		var number [32]byte
		for j := range number {
			if number[j] = edges[random.IntN(len(edges))]; i < len(edges) {
				number[j] = edges[i]
			}
		}
		got := nistec.NewP256Point()
		table.addTimes(got, &number)
		want, err := nistec.NewP256Point().ScalarMult(&table[0][0], number[:])
		if err != nil || !bytes.Equal(got.Bytes(), want.Bytes()) {
			t.Fatalf("times %x: %v", number, err)
		}
	}
}

func TestATableGivesTheVerdictsOfTheStandardLibrary(t *testing.T) {
	cryptotest.SetGlobalRandom(t, 1)
	key, other := newP256(t), newP256(t)
	table, zero := multiplesOf(key.Public()), new(big.Int)
	secret, _ := key.Bytes() // it is valid
	sum := func(a, b *big.Int) *big.Int { return new(big.Int).Add(a, b) }
	for i := range 60 {
		message := fmt.Append(nil, i)
		digest := sha256.Sum256(message)
		r, s := signLow(t, key, message)
		good, negative := sequence(r, s), new(big.Int).Neg(s)
		flipped := slices.Clone(good)
		flipped[i%len(good)] ^= 1 << (i % 8)
		// With this r, the two products cancel.
		cancelling := new(big.Int).ModInverse(new(big.Int).SetBytes(secret), p256Order)
		cancelling.Mul(cancelling, new(big.Int).SetBytes(digest[:])).Neg(cancelling).Mod(cancelling, p256Order)
		for j, signature := range [][]byte{
			good, flipped, sequence(signLow(t, other, message)), sequence(signLow(t, key, nil)), sequence(s, r),
			sequence(r, sum(p256Order, negative)), sequence(r, negative), sequence(sum(r, p256Order), s),
			sequence(r, sum(s, p256Order)), sequence(zero, s), sequence(r, zero), sequence(zero, zero),
			sequence(p256Order, s), sequence(cancelling, s), sequence(r), sequence(r, s, s),
			append(slices.Clone(good), 0), good[:len(good)-1], nil,
			slices.Concat([]byte{0x30, 0x81}, good[1:]),
			slices.Concat([]byte{0x30, good[1] + 1, 2, good[3] + 1, 0}, good[4:]),
		} {
			got, want := table.accepts(digest, signature), verify(key.Public(), message, signature) == nil
			if got != want || want != (j == 0) {
				t.Fatalf("signature %d of message %d: the table says %v, and the library %v", j, i, got, want)
			}
		}
	}
}

func TestOnlyAFewBusyKeysHaveTables(t *testing.T) {
	var all tables
	private := newP256(t)
	signature := sequence(signLow(t, private, nil))
	keys := make([]clientKey, maxTables+1)
	for i := range keys {
		key := &keys[i]
		key.public, key.tables = private.Public(), &all
		key.passed.Store(checksBeforeTable - 1)
		if key.verify([]byte("other"), signature) == nil || key.table.Load() != nil {
			t.Fatal("a wrong signature has counted")
		}
		if key.verify(nil, signature) != nil || key.table.Load() == nil || key.verify(nil, signature) != nil ||
			key.verify([]byte("other"), signature) == nil {
			t.Fatalf("key %d has no table, or wrong verdicts", i)
		}
	}
	if keys[0].table.Load() != nil || keys[1].table.Load() == nil || keys[0].verify(nil, signature) != nil {
		t.Error("the oldest table, and only that, should have made way")
	}
}

func BenchmarkP256(b *testing.B) {
	key := newP256(b)
	signature, table := sequence(signLow(b, key, nil)), multiplesOf(key.Public())
	for name, do := range map[string]func(){
		"library":        func() { _ = verify(key.Public(), nil, signature) },
		"table":          func() { table.accepts(sha256.Sum256(nil), signature) },
		"making a table": func() { multiplesOf(key.Public()) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				do()
			}
		})
	}
}
