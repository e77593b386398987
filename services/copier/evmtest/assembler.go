package evmtest

import (
	"fmt"
	"math/big"
	"slices"

	"github.com/indenture/indenture/services/copier/internal/venue/evm/eth"
)

// code is EVM bytecode: an expression that leaves one word on the stack, or a statement that leaves
// none. Its jumps are relative, so pieces can be joined freely.
type code []byte

// instruction makes a function whose operands are code, ints, variables, addresses or hashes.
func instruction(opcode byte) func(operands ...any) code {
	return func(operands ...any) (c code) {
		for _, operand := range slices.Backward(operands) {
			c = append(c, value(operand)...)
		}
		return append(c, opcode)
	}
}

var (
	stop, add, mul           = instruction(0x00), instruction(0x01), instruction(0x02)
	sub, div                 = instruction(0x03), instruction(0x04)
	less, equal, not, either = instruction(0x10), instruction(0x14), instruction(0x15), instruction(0x17)
	shiftRight, keccak       = instruction(0x1c), instruction(0x20)
	self, caller, callValue  = instruction(0x30)(), instruction(0x33)(), instruction(0x34)()
	inputAt, copyCode        = instruction(0x35), instruction(0x39)
	timestamp, gasLeft       = instruction(0x42)(), instruction(0x5a)()
	readMemory, writeMemory  = instruction(0x51), instruction(0x52)
	load, store              = instruction(0x54), instruction(0x55)
	jumpIf, jumpTarget, here = instruction(0x57), instruction(0x5b)(), instruction(0x58)()
	log2, log3               = instruction(0xa2), instruction(0xa3)
	create, rawCall          = instruction(0xf0), instruction(0xf1)
	finish, revert           = instruction(0xf3), instruction(0xfd)
)

// variable is a word of memory, by number.
type variable int

// Memory begins with room for a result or a hash's input. Then come the variables, and a call's input.
const (
	variablesAt = 0x80
	callAt      = 0x400
)

func (v variable) set(to any) code { return writeMemory(variablesAt+32*int(v), to) }

func value(operand any) code {
	const push0, mload = 0x5f, 0x51
	push := func(data []byte) code { return append(code{push0 + byte(len(data))}, data...) }
	switch operand := operand.(type) {
	case code:
		return operand
	case variable:
		return append(value(variablesAt+32*int(operand)), mload)
	case int:
		return push(big.NewInt(int64(operand)).Bytes())
	case eth.Address:
		return push(operand[:])
	case eth.Hash:
		return push(operand[:])
	case eth.Bytes:
		return push(operand)
	}
	panic(fmt.Sprintf("an operand of type %T", operand))
}

func do(statements ...code) code { return slices.Concat(statements...) }

func when(condition any, statements ...code) code {
	const jumpLength = 3 // PC, ADD and JUMPI
	body := do(statements...)
	return do(jumpIf(add(here, len(body)+jumpLength), not(condition)), body, jumpTarget)
}

func require(condition any) code { return when(not(condition), revert(0, 0)) }
func atLeast(x, y any) code      { return not(less(x, y)) }
func argument(n int) code        { return inputAt(4 + 32*n) }

// function is one case of a contract's dispatch.
func function(signature string, statements ...code) code {
	return when(equal(shiftRight(224, inputAt(0)), eth.Selector(signature)), do(statements...), stop())
}

// words writes to memory. All are computed first, since computing one may use that memory.
func words(at int, values ...any) (c code) {
	for _, v := range slices.Backward(values) {
		c = append(c, value(v)...)
	}
	for i := range values {
		c = append(c, writeMemory(at+32*i)...)
	}
	return c
}

func returns(values ...any) code { return do(words(0, values...), finish(0, 32*len(values))) }

// slot is the place in storage of a mapping's entry.
func slot(keys ...any) code { return do(words(0, keys...), keccak(0, 32*len(keys))) }

// invoke calls a contract, paying it some of the native coin. Its result is at the start of memory.
func invoke(contract, payment any, signature string, arguments ...any) code {
	input := words(callAt, append([]any{eth.Selector(signature)}, arguments...)...)
	return do(input, require(rawCall(gasLeft, contract, payment, callAt+28, 4+32*len(arguments), 0, 64)))
}

// ask is invoke as an expression.
func ask(contract any, signature string, arguments ...any) code {
	return do(invoke(contract, 0, signature, arguments...), readMemory(0))
}

func pay(to, amount any) code { return require(rawCall(gasLeft, to, amount, 0, 0, 0, 0)) }

// embed copies data, which it carries with it, to memory.
func embed(at int, data code) code {
	padded := do(data, make(code, 32)) // the padding ends any push that the data seems to begin
	skip := when(0, padded)
	fromHere := len(copyCode(at, add(here))) + len(skip) - len(padded) - len(jumpTarget)
	return do(copyCode(at, add(here, fromHere), len(data)), skip)
}

// creation returns the input of a transaction that creates a contract.
func creation(functions ...code) code {
	runtime := do(do(functions...), revert(0, 0))
	return do(embed(0, runtime), finish(0, len(runtime)))
}
