package nonces

const filterIndexBits = 19

// FilterCapacity is the number of hashes past which a Filter rules out too few others to be worth filling.
const FilterCapacity = 32 << 20

// Filter is a Bloom filter of 4 MiB, with all of a hash's bits in one word. Holding 3.5 million hashes it rules
// out 98% of others, and holding 10 million, 75%. It is not safe for concurrent use.
type Filter [1 << filterIndexBits]uint64

// Add takes a hash.
func (f *Filter) Add(hash Hash) {
	word, bits := f.place(hash)
	*word |= bits
}

// MayHold is false only for a hash that was never added.
func (f *Filter) MayHold(hash Hash) bool {
	word, bits := f.place(hash)
	return *word&bits == bits
}

func (f *Filter) place(hash Hash) (word *uint64, bits uint64) {
	for i := range 4 {
		bits |= 1 << (hash >> (6 * i) & 63)
	}
	return &f[hash>>(8*HashBytes-filterIndexBits)], bits
}
