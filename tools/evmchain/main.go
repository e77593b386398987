// Evmchain runs go-ethereum in memory for the copier's tests. It is a module of its own, so that
// go-ethereum stays out of the product.
//
// It reads the genesis accounts as JSON from its input, prints the URL of its JSON-RPC on loopback,
// and ends when its input closes. It has no peers, and makes a block only when asked (see controls).
package main

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"maps"
	"math/big"
	"os"

	"github.com/ethereum/go-ethereum/core"
	"github.com/ethereum/go-ethereum/core/rawdb"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/eth"
	"github.com/ethereum/go-ethereum/eth/ethconfig"
	"github.com/ethereum/go-ethereum/eth/filters"
	"github.com/ethereum/go-ethereum/node"
	"github.com/ethereum/go-ethereum/p2p"
	"github.com/ethereum/go-ethereum/params"
	"github.com/ethereum/go-ethereum/rpc"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	var accounts types.GenesisAlloc
	if err := json.NewDecoder(os.Stdin).Decode(&accounts); err != nil {
		return fmt.Errorf("the genesis accounts: %w", err)
	}
	stack, err := node.New(&node.Config{
		HTTPHost: "127.0.0.1", HTTPModules: []string{"eth", "test"}, HTTPTimeouts: rpc.DefaultHTTPTimeouts,
		P2P: p2p.Config{NoDiscovery: true, NoDial: true},
	})
	if err != nil {
		return err
	}
	backend, err := eth.New(stack, chainConfig(accounts))
	if err != nil {
		return err
	}
	stack.RegisterAPIs([]rpc.API{
		{Namespace: "eth",
			Service: filters.NewFilterAPI(filters.NewFilterSystem(backend.APIBackend, filters.Config{}))},
		{Namespace: "test", Service: &controls{backend: backend}},
	})
	if err := stack.Start(); err != nil {
		return err
	}
	fmt.Println(stack.HTTPEndpoint())
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}

func chainConfig(accounts types.GenesisAlloc) *ethconfig.Config {
	forks := *params.AllDevChainProtocolChanges
	forks.BogotaTime = nil // not on any public chain yet
	maps.Copy(accounts, core.SystemContractAllocs())

	config := ethconfig.Defaults
	config.Genesis = &core.Genesis{Config: &forks, GasLimit: config.Miner.GasCeil, Alloc: accounts}
	config.SyncMode = ethconfig.FullSync
	config.StateScheme, config.NoPruning = rawdb.HashScheme, true
	config.DatabaseCache, config.TrieCleanCache, config.TrieDirtyCache, config.SnapshotCache = 0, 0, 0, 0
	config.LogNoHistory = true
	config.TxPool.NoLocals = true // or the node would send dropped transactions again by itself
	config.Miner.GasPrice = big.NewInt(1)
	config.GPO.MaxPrice = big.NewInt(1e6) // the high tips by which a test goes first must not raise the advice
	return &config
}
