package fabric

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/sha256"
	"math/big"
	"sync"
	"sync/atomic"

	"filippo.io/nistec"
	"golang.org/x/crypto/cryptobyte"
	"golang.org/x/crypto/cryptobyte/asn1"
)

// An application signs three times for each transaction, usually with one key. Most of a check multiplies that key by
// a number, which a table of the key's multiples turns into 33 additions. Nothing here is secret, so nothing needs to
// take constant time.

const (
	// A table takes as long to make as some 50 checks, so a key must have passed many more.
	checksBeforeTable = 1024
	// maxTables bounds their memory, which is 400 kB each.
	maxTables = 32
)

var (
	p256Order     = elliptic.P256().Params().N
	p256HalfOrder = new(big.Int).Rsh(p256Order, 1)
)

// clientKey is the public key of a certificate that an MSP has issued.
type clientKey struct {
	public crypto.PublicKey
	tables *tables
	// passed counts the good signatures since it last had a table.
	passed atomic.Int64
	table  atomic.Pointer[multiples]
}

// tables holds the keys that have one. The oldest makes way.
type tables struct {
	mu   sync.Mutex
	keys [maxTables]*clientKey
	next int
}

// verify gives the verdict of the function verify, which has the last word on whatever the table does not accept.
func (k *clientKey) verify(message, signature []byte) error {
	if table := k.table.Load(); table != nil && table.accepts(sha256.Sum256(message), signature) {
		return nil
	}
	err := verify(k.public, message, signature)
	if err == nil && k.passed.Add(1) == checksBeforeTable {
		if table := multiplesOf(k.public); table != nil {
			k.tables.give(k, table)
		}
	}
	return err
}

func (t *tables) give(key *clientKey, table *multiples) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if oldest := t.keys[t.next]; oldest != nil {
		oldest.table.Store(nil)
		oldest.passed.Store(0)
	}
	key.table.Store(table)
	t.keys[t.next], t.next = key, (t.next+1)%maxTables
}

// multiples holds a point times (j+1)·256^i at [i][j].
type multiples [33][128]nistec.P256Point

// multiplesOf returns nil unless the key is on P-256.
func multiplesOf(public crypto.PublicKey) *multiples {
	key, ok := public.(*ecdsa.PublicKey)
	if !ok || key.Curve != elliptic.P256() {
		return nil
	}
	encoded, err := key.Bytes()
	if err != nil {
		return nil
	}
	point, err := nistec.NewP256Point().SetBytes(encoded)
	if err != nil {
		return nil
	}
	m := new(multiples)
	for i := range m {
		row := &m[i]
		row[0].Set(point)
		for j := 1; j < len(row); j++ {
			row[j].Add(&row[j-1], point)
		}
		point.Double(&row[len(row)-1])
	}
	return m
}

// addTimes adds the point times a big-endian number to sum. It takes each byte as a digit from -127 to 128.
func (m *multiples) addTimes(sum *nistec.P256Point, number *[32]byte) {
	var negated nistec.P256Point
	carry := 0
	for i := range m {
		digit := carry
		if i < len(number) {
			digit += int(number[len(number)-1-i])
		}
		if carry = 0; digit > 128 {
			digit, carry = digit-256, 1
		}
		if digit > 0 {
			sum.Add(sum, &m[i][digit-1])
		} else if digit < 0 {
			sum.Add(sum, negated.Negate(&m[i][-digit-1]))
		}
	}
}

// accepts checks an ECDSA signature in DER with a low s, as FIPS 186-5 says in 6.4.2.
func (m *multiples) accepts(digest [32]byte, signature []byte) bool {
	var r, s big.Int
	var pair cryptobyte.String
	if rest := cryptobyte.String(signature); !rest.ReadASN1(&pair, asn1.SEQUENCE) || !rest.Empty() ||
		!pair.ReadASN1Integer(&r) || !pair.ReadASN1Integer(&s) || !pair.Empty() {
		return false
	}
	if r.Sign() <= 0 || s.Sign() <= 0 || r.Cmp(p256Order) >= 0 || s.Cmp(p256HalfOrder) > 0 {
		return false
	}
	var inverse, n big.Int
	var u1, u2 [32]byte
	inverse.ModInverse(&s, p256Order)
	n.Mod(n.Mul(n.SetBytes(digest[:]), &inverse), p256Order).FillBytes(u1[:])
	n.Mod(n.Mul(&r, &inverse), p256Order).FillBytes(u2[:])
	sum, err := nistec.NewP256Point().ScalarBaseMult(u1[:])
	if err != nil {
		return false
	}
	m.addTimes(sum, &u2)
	x, err := sum.BytesX() // it fails for the point at infinity
	return err == nil && n.Mod(n.SetBytes(x), p256Order).Cmp(&r) == 0
}
