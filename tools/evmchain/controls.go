package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"math/big"
	"sync"

	"github.com/ethereum/go-ethereum/beacon/engine"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/eth"
	"github.com/ethereum/go-ethereum/miner"
)

// controls stand in for the consensus client. They are the JSON-RPC methods test_mine and so on.
type controls struct {
	mutex   sync.Mutex
	backend *eth.Ethereum
}

// Mine makes a block of the waiting transactions, no earlier than a Unix time, and returns its number.
func (c *controls) Mine(ctx context.Context, earliest uint64) (uint64, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if err := c.backend.TxPool().Sync(); err != nil {
		return 0, err
	}
	parent := c.backend.BlockChain().CurrentBlock()
	args := &miner.BuildPayloadArgs{
		Parent: parent.Hash(), Timestamp: max(earliest, parent.Time+1),
		Withdrawals: types.Withdrawals{}, BeaconRoot: &common.Hash{}, Version: engine.PayloadV3,
	}
	_, _ = rand.Read(args.Random[:]) // so that a block made again after a rewind has another hash
	payload, err := c.backend.Miner().BuildPayload(ctx, args, false)
	if err != nil {
		return 0, err
	}
	payload.ResolveFull()
	block, _, _, _ := payload.FullBlockAndReceipts()
	if _, err := c.backend.BlockChain().InsertBlockWithoutSetHead(ctx, block, false); err != nil {
		return 0, err
	}
	return block.NumberU64(), c.setHead(block)
}

// Rewind makes an earlier block the head. The transactions after it wait to be mined again.
func (c *controls) Rewind(number uint64) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	block, err := c.block(number)
	if err != nil {
		return err
	}
	return c.setHead(block)
}

// Finalize moves the tags finalized and safe to a block.
func (c *controls) Finalize(number uint64) error {
	block, err := c.block(number)
	if err != nil {
		return err
	}
	c.backend.BlockChain().SetFinalized(block.Header())
	c.backend.BlockChain().SetSafe(block.Header())
	return nil
}

// Drop forgets the waiting transactions.
func (c *controls) Drop() { c.backend.TxPool().Clear() }

// DemandTip leaves transactions waiting that tip less than so many wei a gas.
func (c *controls) DemandTip(wei uint64) error {
	return c.backend.Miner().SetGasTip(new(big.Int).SetUint64(wei))
}

// Sync returns when the pool has taken in all transactions that were sent.
func (c *controls) Sync() error { return c.backend.TxPool().Sync() }

func (c *controls) block(number uint64) (*types.Block, error) {
	block := c.backend.BlockChain().GetBlockByNumber(number)
	if block == nil {
		return nil, fmt.Errorf("there is no block %d", number)
	}
	return block, nil
}

func (c *controls) setHead(block *types.Block) error {
	if _, err := c.backend.BlockChain().SetCanonical(block); err != nil {
		return err
	}
	return c.backend.TxPool().Sync()
}
