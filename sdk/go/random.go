package indenture

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"math"
)

const randomLabel = "indenture-random-1"

// randomStream is SHA-256(label, seed, block number as 8 big-endian bytes) for blocks 0, 1, 2 and
// so on. Every SDK draws the same stream.
type randomStream struct {
	seedHex []byte
	blocks  uint64
	unread  []byte
}

// RandomBytes returns the next n bytes of the call's seeded stream. The seed is in the receipt, so
// they are no secret.
func (c *Call) RandomBytes(n int) []byte {
	stream := &c.random
	for len(stream.unread) < n {
		input, err := hex.AppendDecode([]byte(randomLabel), stream.seedHex)
		if err != nil {
			c.halt(err)
		}
		block := sha256.Sum256(binary.BigEndian.AppendUint64(input, stream.blocks))
		stream.unread = append(stream.unread, block[:]...)
		stream.blocks++
	}
	drawn := stream.unread[:n:n]
	stream.unread = stream.unread[n:]
	return drawn
}

// RandomBelow returns a number from 0 to n-1, each as likely as the others.
func (c *Call) RandomBelow(n int) int {
	if n <= 0 {
		c.halt(Fatal("unexpected_error", "RandomBelow needs a positive bound, not %d", n))
	}
	bound := uint64(n)
	for {
		// The last, partial stretch of bound numbers would favour small results.
		drawn := binary.BigEndian.Uint64(c.RandomBytes(8))
		if drawn-drawn%bound <= math.MaxUint64-(bound-1) {
			return int(drawn % bound) //nolint:gosec // below n
		}
	}
}
