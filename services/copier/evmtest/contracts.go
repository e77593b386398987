package evmtest

import "github.com/indenture/indenture/services/copier/internal/venue/evm/eth"

func topic(event string) eth.Hash { return eth.Keccak([]byte(event)) }

// The token's mappings and numbers in storage.
const (
	balances = iota
	allowances
	frozen
	taxBps
)

// tokenContract is an ERC-20 token that also wraps the native coin. Like USDT it takes a new approval
// only from zero. Anybody may set a balance, a tax or a freeze.
func tokenContract(decimals int) code {
	const from, to, amount variable = 0, 1, 2
	change := func(place code, by func(...any) code, amount any) code { return store(place, by(load(place), amount)) }
	take := func(place code, amount any) code {
		return do(require(atLeast(load(place), amount)), change(place, sub, amount))
	}
	logTransfer := do(words(0, amount), log3(0, 32, topic("Transfer(address,address,uint256)"), from, to))
	move := do(
		require(not(either(load(slot(frozen, from)), load(slot(frozen, to))))),
		take(slot(balances, from), amount),
		amount.set(sub(amount, div(mul(amount, load(taxBps)), 10_000))),
		change(slot(balances, to), add, amount), logTransfer, returns(1),
	)
	threeArguments := do(from.set(argument(0)), to.set(argument(1)), amount.set(argument(2)))
	return creation(
		function("decimals()", returns(decimals)),
		function("balanceOf(address)", returns(load(slot(balances, argument(0))))),
		function("allowance(address,address)", returns(load(slot(allowances, argument(0), argument(1))))),
		function("approve(address,uint256)",
			require(either(not(argument(1)), not(load(slot(allowances, caller, argument(0)))))),
			store(slot(allowances, caller, argument(0)), argument(1)), returns(1)),
		function("transfer(address,uint256)", from.set(caller), to.set(argument(0)), amount.set(argument(1)), move),
		function("transferFrom(address,address,uint256)", threeArguments, take(slot(allowances, from, caller), amount),
			move),
		function("deposit()", change(slot(balances, caller), add, callValue),
			words(0, callValue), log2(0, 32, topic("Deposit(address,uint256)"), caller)),
		function("withdraw(uint256)", take(slot(balances, caller), argument(0)), pay(caller, argument(0)),
			words(0, argument(0)), log2(0, 32, topic("Withdrawal(address,uint256)"), caller)),
		function("setBalance(address,uint256)", store(slot(balances, argument(0)), argument(1))),
		function("setTax(uint256)", store(taxBps, argument(0))),
		function("setFrozen(address,uint256)", store(slot(frozen, argument(0)), argument(1))),
	)
}

// output is what a constant-product pool gives for an input, of which it keeps 0.3%.
func output(input, inputReserve, outputReserve any) code {
	return div(mul(mul(input, 997), outputReserve), add(mul(inputReserve, 1000), mul(input, 997)))
}

// poolContract holds two tokens. exchange pays out for what has been sent to it of one of them.
func poolContract() code {
	const tokens, reserves = 0, 2 // two slots each, the lower address first
	const in, out variable = 0, 1
	held := func(side any) code { return ask(load(add(tokens, side)), "balanceOf(address)", self) }
	reserve := func(side any) code { return load(add(reserves, side)) }
	sync := do(store(reserves, held(0)), store(reserves+1, held(1)))
	return creation(
		function("initialize(address,address)", store(tokens, argument(0)), store(tokens+1, argument(1))),
		function("getReserves()", returns(reserve(0), reserve(1), timestamp)),
		function("sync()", sync),
		function("exchange(address,address)",
			in.set(equal(argument(0), load(tokens+1))), out.set(not(in)),
			invoke(load(add(tokens, out)), 0, "transfer(address,uint256)",
				argument(1), output(sub(held(in), reserve(in)), reserve(in), reserve(out))),
			sync),
	)
}

// routerContract is its own factory. It has the functions of Uniswap's that the copier and the tests'
// leaders call, for paths of two or three tokens.
func routerContract(wrapped eth.Address) code {
	const pool, path, before, gained, recipient variable = 0, 1, 2, 3, 4
	pair := func(x, y any) code { return load(slot(x, y)) }
	token := func(n any) code { return inputAt(add(add(path, 36), mul(n, 32))) }
	length := inputAt(add(path, 4))
	hop := func(n int, to any) code {
		return invoke(pair(token(n), token(n+1)), 0, "exchange(address,address)", token(n), to)
	}
	received := ask(token(sub(length, 1)), "balanceOf(address)", recipient)
	// The arguments from the nth on are the minimum output, the path, the recipient and the deadline.
	swap := func(n int, to any, payment code) code {
		return do(
			require(atLeast(argument(n+3), timestamp)), path.set(argument(n+1)), recipient.set(to),
			pool.set(pair(token(0), token(1))), require(pool), payment, before.set(received),
			when(equal(length, 2), hop(0, recipient)),
			when(equal(length, 3), hop(0, pair(token(1), token(2))), hop(1, recipient)),
			gained.set(sub(received, before)), require(atLeast(gained, argument(n))),
		)
	}
	payTokens := invoke(token(0), 0, "transferFrom(address,address,uint256)", caller, pool, argument(0))
	payNative := do(invoke(wrapped, callValue, "deposit()"),
		invoke(wrapped, 0, "transfer(address,uint256)", pool, callValue))
	initialize := func(lower, higher code) code {
		return when(less(lower, higher), invoke(pool, 0, "initialize(address,address)", lower, higher))
	}
	return creation(
		when(not(inputAt(0)), stop()), // the native coin, from unwrapping
		function("factory()", returns(self)),
		function("WETH()", returns(wrapped)),
		function("getAmountOut(uint256,uint256,uint256)", returns(output(argument(0), argument(1), argument(2)))),
		function("getPair(address,address)", returns(pair(argument(0), argument(1)))),
		function("createPair(address,address)",
			embed(callAt, poolContract()), pool.set(create(0, callAt, len(poolContract()))),
			initialize(argument(0), argument(1)), initialize(argument(1), argument(0)),
			store(slot(argument(0), argument(1)), pool), store(slot(argument(1), argument(0)), pool)),
		function(swapTokens, swap(1, argument(3), payTokens)),
		function(swapFromNative, swap(0, argument(2), payNative)),
		function(swapToNative, swap(1, self, payTokens), invoke(wrapped, 0, "withdraw(uint256)", gained),
			pay(argument(3), gained)),
	)
}
