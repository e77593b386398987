package evm

import (
	"bytes"
	"fmt"
	"math/big"
	"os"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/testkit/needs"
	"github.com/indenture/indenture/services/copier/internal/venue/evm/eth"
)

var weth, _ = eth.ParseAddress("0xc02aaa39b223fe8d0a0e5c4f27ead9083c756cc2")

func readLines[T any](t *testing.T, name string) (rows []T) {
	data, err := os.ReadFile(needs.Shared(t, name))
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(data) {
		var row T
		if err := jsonx.Unmarshal(line, &row); err != nil {
			t.Fatal(err)
		}
		rows = append(rows, row)
	}
	return rows
}

// realBlocks returns the transactions of two blocks of Ethereum, and their logs.
func realBlocks(t *testing.T) (txs []eth.Transaction, logs map[eth.Hash][]eth.Log) {
	for _, row := range readLines[struct {
		Hash  eth.Hash    `json:"hash"`
		From  eth.Address `json:"from_address"`
		Value jsonx.Raw   `json:"value"`
	}](t, "evm/transactions.jsonl") {
		value, _ := new(big.Int).SetString(string(row.Value), 10)
		txs = append(txs, eth.Transaction{Hash: row.Hash, From: row.From, Value: (*eth.Amount)(value)})
	}
	logs = map[eth.Hash][]eth.Log{}
	for _, row := range readLines[struct {
		Hash    eth.Hash    `json:"transaction_hash"`
		Address eth.Address `json:"address"`
		Topics  []eth.Hash  `json:"topics"`
		Data    eth.Bytes   `json:"data"`
	}](t, "evm/logs.jsonl") {
		logs[row.Hash] = append(logs[row.Hash], eth.Log{Address: row.Address, Topics: row.Topics, Data: row.Data})
	}
	return txs, logs
}

func (c change) String() string {
	var parts []string
	lost, gained := c.sides()
	for _, token := range append(lost, gained...) {
		parts = append(parts, fmt.Sprintf("%+.3g %.6s", new(big.Float).SetInt(c[token]), token))
	}
	return strings.Join(parts, " ")
}

func TestNetChangesInRealBlocks(t *testing.T) {
	want := map[string]string{
		"0xec7cc4df": "-7.4e+18 0xc02a +1.52e+29 0x1ce2",                   // paid in ether
		"0x43c28d0c": "-8.05e+16 0xc02a +4.36e+12 0x9ce5",                  // 0.104 was sent, and the rest given back
		"0x120fc985": "-5.39e+17 0xc02a +2.2e+22 0xa9e8",                   // all was wrapped, and the rest unwrapped
		"0xc781990c": "-4.39e+13 0x86ea +1.39e+17 0xc02a",                  // sold for ether
		"0xda46ac19": "-1.26e+14 0xb02e +7.33e+17 0xc02a",                  // the token sold its tax on the way
		"0xe2fdd16f": "-9.54e+15 0x98a0 +5.6e+16 0xc02a",                   // the same, for wrapped ether
		"0xc11b64ab": "-5e+08 0xdac1 +1.61e+24 0x0414",                     // two pools
		"0xffe1e582": "-6e+17 0xc02a +9.03e+23 0x7b43",                     // Uniswap v3
		"0xdf39c831": "-3.88e+08 0x2260 +1.08e+11 0xdac1",                  // no Uniswap pool at all
		"0xec56bfb5": "-3.34e+26 0x3067 +4.12e+24 0x6982 +2.73e+17 0xc02a", // three tokens
		"0xcabb9e6d": "",                                                   // unwrapping
		"0x40924a01": "",                                                   // a bot's contract traded
	}
	swapTopic := eth.Keccak([]byte("Swap(address,uint256,uint256,uint256,uint256,address)"))
	mainnet := &exchange{wrapped: weth, quote: token{address: weth}, trusted: []eth.Address{weth}}
	txs, logs := realBlocks(t)
	withSwaps, traded := 0, 0
	for _, tx := range txs {
		net, short := senderChange(&tx, logs[tx.Hash], weth), tx.Hash.String()[:10]
		if expected, listed := want[short]; listed && net.String() != expected {
			t.Errorf("%s: got %s, want %s", short, net, expected)
		}
		delete(want, short)
		swaps := false
		for _, log := range logs[tx.Hash] {
			swaps = swaps || len(log.Topics) > 0 && log.Topics[0] == swapTopic
		}
		if !swaps {
			continue
		}
		withSwaps++
		// Whoever's tokens moved in a transaction with a swap has traded.
		tokens, _ := mainnet.traded(&move{change: net, sent: true}, nil)
		if moved := len(tokenChange(tx.From, logs[tx.Hash])) > 0; moved != (len(tokens) > 0) {
			t.Errorf("%s: the change %s is a trade in %v", short, net, tokens)
		} else if moved {
			traded++
		}
	}
	if len(want) > 0 || withSwaps != 58 || traded != 50 {
		t.Errorf("%d transactions with swaps, %d trades, and %v not found", withSwaps, traded, want)
	}
}

func TestWhichMovesAreTrades(t *testing.T) {
	quote, stable, gold, junk := eth.Address{1}, eth.Address{2}, eth.Address{3}, eth.Address{4}
	e := &exchange{quote: token{address: quote}, trusted: []eth.Address{quote, stable}}
	down, up := big.NewInt(-1), big.NewInt(1)
	for name, c := range map[string]struct {
		move
		want   []eth.Address
		priced bool
	}{
		"a gift":    {move{change: change{gold: up}}, nil, false},
		"a payment": {move{change: change{gold: down}, sent: true}, nil, false},
		"token for token": {move{change: change{junk: down, gold: up}, sent: true},
			[]eth.Address{junk, gold}, true},
		"an order that another filled": {move{change: change{stable: down, gold: up}}, []eth.Address{stable, gold},
			true},
		"a gift with a forged payment": {move{change: change{junk: down, gold: up}}, []eth.Address{junk}, true},
		"a stranger's token":           {move{change: change{{5}: down, gold: up}}, nil, false},
		"adding to a pool": {move{change: change{quote: down, gold: down, junk: up}, sent: true},
			[]eth.Address{gold}, false},
	} {
		got, priced := e.traded(&c.move, []eth.Address{junk})
		if fmt.Sprint(got, priced) != fmt.Sprint(c.want, c.priced) {
			t.Errorf("%s: got %v, %v", name, got, priced)
		}
	}
}
