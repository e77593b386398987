package evm

import (
	"bytes"
	"maps"
	"math/big"
	"slices"

	"github.com/indenture/indenture/services/copier/internal/venue/evm/eth"
)

var (
	transferTopic   = eth.Keccak([]byte("Transfer(address,address,uint256)"))
	depositTopic    = eth.Keccak([]byte("Deposit(address,uint256)"))
	withdrawalTopic = eth.Keccak([]byte("Withdrawal(address,uint256)"))
)

// change is what a wallet gained of each token, or lost. No token's change is zero.
type change map[eth.Address]*big.Int

func (c change) of(token eth.Address) *big.Int {
	if units := c[token]; units != nil {
		return units
	}
	return new(big.Int)
}

func (c change) add(token eth.Address, units *big.Int) {
	c[token] = plus(c.of(token), units)
	if c[token].Sign() == 0 {
		delete(c, token)
	}
}

// applied returns a balance after the change.
func (c change) applied(token eth.Address, units *big.Int) *big.Int {
	return least(greatest(plus(units, c.of(token)), new(big.Int)), maxUnits)
}

// sides lists the tokens that were lost and those that were gained, each by address.
func (c change) sides() (lost, gained []eth.Address) {
	byAddress := func(a, b eth.Address) int { return bytes.Compare(a[:], b[:]) }
	for _, token := range slices.SortedFunc(maps.Keys(c), byAddress) {
		if c[token].Sign() < 0 {
			lost = append(lost, token)
		} else {
			gained = append(gained, token)
		}
	}
	return lost, gained
}

// transfer reports whether a log moves an ERC-20 token from or to a wallet. An NFT's has four topics.
func transfer(log *eth.Log, wallet eth.Address) bool {
	return len(log.Topics) == 3 && log.Topics[0] == transferTopic && slices.Contains(log.Topics[1:], wallet.Topic())
}

// transfersOf returns the filters for the logs from a wallet and to it.
func transfersOf(wallet eth.Address) [][]*eth.Hash {
	topic := wallet.Topic()
	return [][]*eth.Hash{{&transferTopic, &topic}, {&transferTopic, nil, &topic}}
}

// tokenChange nets a wallet's transfers in one transaction, whatever route they took.
func tokenChange(wallet eth.Address, logs []eth.Log) change {
	net := change{}
	for _, log := range logs {
		if !transfer(&log, wallet) {
			continue
		}
		units := log.Data.Word(0).Int()
		if log.Topics[2] == wallet.Topic() {
			net.add(log.Address, units)
		}
		if log.Topics[1] == wallet.Topic() {
			net.add(log.Address, units.Neg(units))
		}
	}
	return net
}

// senderChange is tokenChange for the wallet that sent the transaction, from all of its logs. It counts
// the native coin as the wrapped token, and leaves out gas.
//
// The native coin moves without a log, but a router wraps what it spends and unwraps what it pays out.
// What it unwraps before the wallet's last transfer is not the wallet's: that is a token selling its tax.
func senderChange(tx *eth.Transaction, logs []eth.Log, wrapped eth.Address) change {
	net, deposited, paidOut := tokenChange(tx.From, logs), new(big.Int), new(big.Int)
	for _, log := range logs {
		if transfer(&log, tx.From) {
			paidOut.SetInt64(0)
		}
		if log.Address != wrapped || len(log.Topics) != 2 {
			continue
		}
		switch units, own := log.Data.Word(0).Int(), log.Topics[1] == tx.From.Topic(); {
		case log.Topics[0] == depositTopic && own:
			net.add(wrapped, units)
		case log.Topics[0] == depositTopic:
			deposited.Add(deposited, units)
		case log.Topics[0] == withdrawalTopic && !own:
			paidOut.Add(paidOut, units)
		}
	}
	paid := tx.Value.Int()
	if deposited.Sign() > 0 {
		paid = least(paid, deposited) // the rest was given back
	}
	net.add(wrapped, minus(paidOut, paid))
	return net
}
