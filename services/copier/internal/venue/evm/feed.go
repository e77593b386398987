package evm

import (
	"context"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"time"

	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/venue"
	"github.com/indenture/indenture/services/copier/internal/venue/evm/eth"
)

const (
	// overlapBlocks are read again, since a provider's node that is behind may have left out their logs.
	overlapBlocks = 8
	// rewindBlocks are read again after a final block was replaced.
	rewindBlocks = 1_000
	// maxReads bounds the ranges and the blocks of one poll.
	maxReads = 24
	// keptStates is how many blocks' states even a pruning node has.
	keptStates = 100
	// maxHeld bounds each of the two lists of tokens that count in a leader's equity.
	maxHeld = 20
)

// checkpoint is how far a leader has been read.
type checkpoint struct {
	Chain eth.Number `json:"chain"`
	// Next is the first block that has not been read. Hash and Time are those of the one before, if known.
	Next eth.Number    `json:"next"`
	Hash eth.Hash      `json:"hash,omitzero"`
	Time time.Time     `json:"time,omitzero"`
	Held []eth.Address `json:"held"`
	// Owned are the leader's most valuable tokens, however it came by them.
	Owned  []eth.Address `json:"owned"`
	Search search        `json:"search"`
}

func (c *checkpoint) pass(block eth.Header) {
	if block.Number >= c.Next {
		c.Next, c.Hash, c.Time = block.Number+1, block.Hash, block.Time()
	}
}

// tokens returns those that count in the leader's equity, besides the trusted ones.
func (c *checkpoint) tokens() []eth.Address { return slices.Concat(c.Held, c.Owned) }

// note keeps track of the tokens that the leader has bought and not sold.
func (c *checkpoint) note(token eth.Address, fill *rules.Fill) {
	if fill.Unusable != "" {
		return
	}
	known := slices.Contains(c.Held, token)
	c.Held = slices.DeleteFunc(c.Held, func(held eth.Address) bool { return held == token })
	if fill.Side == rules.Buy || known && fill.End().Sign() > 0 {
		c.Held = append(c.Held, token)
	}
	c.Held = c.Held[max(0, len(c.Held)-maxHeld):]
}

type feed struct {
	venue   *Venue
	leader  string
	scanner *eth.Scanner
	// past reads old blocks, whose refusals must not narrow the ranges of new ones.
	past *eth.Scanner
	// searched holds the tokens that the search has met.
	searched map[eth.Address]bool
	// costs are what the leader paid for its tokens, as far as that has been worked out.
	costs map[eth.Address]*cost
	// read holds the blocks in the overlap whose fills were returned, with their number of logs.
	read map[eth.Number]int
}

// Watch implements venue.Venue.
func (v *Venue) Watch(leader string) venue.Feed {
	return &feed{
		venue: v, leader: leader, read: map[eth.Number]int{},
		scanner: eth.NewScanner(v.config.blockRange), past: eth.NewScanner(v.config.blockRange),
		searched: map[eth.Address]bool{}, costs: map[eth.Address]*cost{},
	}
}

// poll is one call of Poll.
type poll struct {
	*feed
	chain
	wallet      eth.Address
	query       venue.PollQuery
	head, final eth.Header
	reached     checkpoint
	reply       venue.Reply
	reads       int
}

// Poll implements venue.Feed.
func (f *feed) Poll(ctx context.Context, query venue.PollQuery) (reply venue.Reply, err error) {
	p := &poll{feed: f, query: query}
	if err := p.begin(ctx); err != nil || p.reached.Next > p.final.Number+1 {
		return reply, err // or another replica's node was ahead of this one
	}
	err = p.advance(ctx)
	p.reply.Checkpoint = string(jsonx.MustMarshal(p.reached))
	p.reply.More = p.reached.Next <= p.final.Number || !p.reached.Search.done()
	if err == nil && !p.reply.More {
		p.reply.Holdings, err = p.at(p.final.Hash).holdings(ctx, p.wallet, query.Markets)
	}
	if err == nil && !p.reply.More && query.Entries {
		err = p.addEntries(ctx)
	}
	return p.reply, err
}

func (p *poll) begin(ctx context.Context) (err error) {
	p.wallet, err = eth.ParseAddress(p.leader)
	if err != nil {
		return err
	}
	p.chain, err = p.venue.connect(ctx, venue.Polling)
	if err != nil {
		return err
	}
	p.reached.Chain = p.chainID
	if saved := p.query.Checkpoint; saved != "" {
		if err := jsonx.Unmarshal([]byte(saved), &p.reached); err != nil {
			return fmt.Errorf("the leader's checkpoint: %w", err)
		}
	}
	if p.reached.Chain != p.chainID {
		return fmt.Errorf("the leader was followed on chain %d, and the node is on chain %d", p.reached.Chain,
			p.chainID)
	}
	p.head, p.final, err = p.venue.finality.blocks(ctx, p.Client)
	return err
}

func (p *poll) advance(ctx context.Context) error {
	if err := p.checkBranch(ctx); err != nil {
		return err
	}
	next := p.reached.Next
	first := next - min(next, overlapBlocks)
	if p.reached.Search.done() && p.reached.Time.Before(p.query.From) {
		err := p.skipToFrom(ctx)
		first, p.reached.Search = p.reached.Next, search{First: next, End: p.reached.Next}
		clear(p.searched)
		if err != nil {
			return err
		}
	}
	if err := p.searchTokens(ctx); err != nil || !p.reached.Search.done() || p.reached.Next > p.final.Number {
		return err
	}
	maps.DeleteFunc(p.read, func(number eth.Number, _ int) bool { return number < first || number >= p.reached.Next })
	for first <= p.final.Number && p.reads < maxReads {
		end, err := p.readRange(ctx, first)
		if err != nil {
			return err
		}
		first = end + 1
	}
	return nil
}

func (p *poll) header(ctx context.Context, number eth.Number) (eth.Header, error) {
	if number == p.final.Number {
		return p.final, nil
	}
	return p.Header(ctx, number)
}

// checkBranch notices a reorganisation of final blocks: the last one that was read has another hash.
func (p *poll) checkBranch(ctx context.Context) error {
	if p.reached.Hash == (eth.Hash{}) || p.reached.Hash == p.final.Parent {
		return nil
	}
	last, err := p.header(ctx, p.reached.Next-1)
	if err != nil || last.Hash == p.reached.Hash {
		return err
	}
	p.reply.Gap = fmt.Sprintf("a reorganisation replaced block %d, which counted as final; "+
		"trades that were copied may have been undone", last.Number)
	p.reached.Next -= min(p.reached.Next, rewindBlocks)
	p.reached.Hash, p.reached.Time = eth.Hash{}, time.Time{}
	clear(p.costs)
	return nil
}

// skipToFrom passes the blocks before the time that was asked for. It searches back from the final
// block in growing steps, since that time is usually near, and a node may lack the oldest blocks.
func (p *poll) skipToFrom(ctx context.Context) error {
	wanted := p.final.Number + 1 // the earliest block known to be late enough
	for step := eth.Number(1); p.reached.Next < wanted; step *= 2 {
		block, err := p.header(ctx, wanted-min(step, (wanted-p.reached.Next+1)/2))
		if err != nil {
			return err
		}
		if block.Time().Before(p.query.From) {
			p.reached.pass(block)
		} else {
			wanted = block.Number
		}
		step = min(step, wanted)
	}
	return nil
}

// readRange reads from a block on as far as one range and the poll's limit allow, and says how far.
func (p *poll) readRange(ctx context.Context, first eth.Number) (eth.Number, error) {
	p.reads++
	logs, end, err := p.scanner.Scan(ctx, p.Client, first, p.final.Number, transfersOf(p.wallet)...)
	if err != nil {
		return 0, err
	}
	for len(logs) > 0 {
		number, count := logs[0].BlockNumber, 1
		for count < len(logs) && logs[count].BlockNumber == number {
			count++
		}
		if p.read[number] != count {
			if err := p.readBlock(ctx, logs[:count]); err != nil {
				return 0, err
			}
			p.read[number] = count
		}
		if p.reads >= maxReads {
			return number, nil
		}
		logs = logs[count:]
	}
	last, err := p.header(ctx, end)
	if err == nil {
		p.reached.pass(last)
	}
	return end, err
}

// readBlock adds all of a block's fills to the reply, or none.
func (p *poll) readBlock(ctx context.Context, logs []eth.Log) error {
	p.reads++
	block, err := p.FullBlock(ctx, logs[0].BlockNumber)
	if err != nil {
		return err
	}
	for _, log := range logs {
		delete(p.costs, log.Address)
	}
	if err := p.noteOwned(ctx, p.received(logs, nil)); err != nil {
		return err
	}
	if block.Time().Before(p.query.From) {
		return nil
	}
	moves, err := p.moves(ctx, p.wallet, &block, logs)
	if err != nil {
		return err
	}
	trades := &blockTrades{
		wallet: p.wallet, before: p.at(block.Parent), after: p.at(block.Hash), earlier: change{},
	}
	var fills []rules.Fill
	for _, move := range moves {
		made, err := p.fills(ctx, trades, block.Header, &move)
		if err != nil {
			return err
		}
		fills = append(fills, made...)
		for token, units := range move.change {
			trades.earlier.add(token, units)
		}
	}
	p.reply.Fills = append(p.reply.Fills, fills...)
	p.reached.pass(block.Header)
	return nil
}

func (p *poll) fills(ctx context.Context, trades *blockTrades, block eth.Header, m *move) ([]rules.Fill, error) {
	tokens, priced := p.traded(m, slices.Concat(p.reached.Held, tokensOf(p.query.Markets)))
	fills := make([]rules.Fill, len(tokens))
	for i, token := range tokens {
		fill := &fills[i]
		*fill = rules.Fill{
			Hash: m.hash.String(), Time: block.Time(), Movable: true, Market: token.String(), Side: rules.Buy,
		}
		if m.change[token].Sign() < 0 {
			fill.Side = rules.Sell
		}
		if !priced {
			fill.Unusable = "the transaction moved more than two tokens, so it has no one price"
			continue
		}
		trades.held = p.reached.tokens()
		err := trades.describe(ctx, m, token, fill)
		if eth.Refused(err) && block.Number+keptStates < p.head.Number {
			fill.Unusable = "the node no longer has the balances of that block"
		} else if err != nil {
			return nil, err
		}
		p.reached.note(token, fill)
		m.gas = new(big.Int) // the first fill bears it
	}
	return fills, nil
}
