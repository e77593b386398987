package eth

import (
	"fmt"
	"math/big"
)

const wordSize = len(Hash{})

// Selector returns the four bytes that name a function such as "balanceOf(address)".
func Selector(signature string) Bytes {
	hash := Keccak([]byte(signature))
	return hash[:4:4]
}

// Encode returns the input of a call. An argument is an Address, an []Address, a Number, an int,
// or a *big.Int of at most 256 bits.
func Encode(signature string, arguments ...any) Bytes {
	head, tail := Selector(signature), Bytes{}
	for _, argument := range arguments {
		list, isList := argument.([]Address)
		if !isList {
			head = append(head, word(argument)...)
			continue
		}
		head = append(head, word(len(arguments)*wordSize+len(tail))...)
		tail = append(tail, word(len(list))...)
		for _, address := range list {
			tail = append(tail, word(address)...)
		}
	}
	return append(head, tail...)
}

func word(value any) []byte {
	switch value := value.(type) {
	case Address:
		topic := value.Topic()
		return topic[:]
	case int:
		return word(big.NewInt(int64(value)))
	case Number:
		return word(new(big.Int).SetUint64(uint64(value)))
	case *big.Int:
		return value.FillBytes(make([]byte, wordSize))
	}
	panic(fmt.Sprintf("eth: an argument of type %T", value))
}

// Word returns the nth word of a call's result, or zero if the result is shorter.
func (b Bytes) Word(n int) Hash {
	if len(b) < (n+1)*wordSize {
		return Hash{}
	}
	return Hash(b[n*wordSize:])
}

// Int returns the word as a number.
func (h Hash) Int() *big.Int { return new(big.Int).SetBytes(h[:]) }
