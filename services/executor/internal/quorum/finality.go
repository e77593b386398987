package quorum

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/problem"
	"github.com/indenture/indenture/services/executor/internal/store"
)

const (
	// MaxCosignatures bounds one request's.
	MaxCosignatures = 256
	// keptCosignatures is for how many of its newest blocks a validator's lines are kept. Finality
	// needs the same block from all who count, and some run ahead.
	keptCosignatures = 4096
	maxLineBytes     = 256
)

// Cosign takes a validator's lines, and makes the newest block that has enough of them irreversible.
func (b *Box) Cosign(ctx context.Context, validator string, lines []Cosignature) error {
	tip := b.chain.Tip()
	if _, err := find(tip.Validators, validator); err != nil {
		return err
	}
	if len(lines) > MaxCosignatures {
		return problem.Invalid("send at most %d cosignatures at a time", MaxCosignatures)
	}
	for _, line := range lines {
		if line.BlockNum < 1 || line.BlockNum > tip.Head.Num {
			return problem.New(http.StatusNotFound, "unknown_block", "the newest block is %d", tip.Head.Num)
		}
		if len(line.Line) > maxLineBytes || !strings.HasPrefix(line.Line, "— "+validator+" ") || strings.IndexByte(line.Line, '\n') != len(line.Line)-1 {
			return problem.Invalid("a cosignature is one line of a signed note, in the name of its sender")
		}
	}
	// Lines are checked only when they would decide, so most never are.
	for _, num := range b.keep(validator, lines, max(tip.Irreversible, tip.ValidatorsSince-1), ledger.Finality(len(tip.Validators))) {
		header, err := b.chain.Header(ctx, num)
		if err != nil {
			return err
		}
		if note, enough := b.assemble(header, tip.Validators); enough {
			return b.chain.Finalize(ctx, store.Cosigned{BlockNum: num, Checkpoint: note})
		}
	}
	return nil
}

// keep stores the lines for blocks after past, and returns the blocks among theirs that may now have enough, newest first.
func (b *Box) keep(validator string, lines []Cosignature, past int64, needed int) (candidates []int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	m := b.member(validator)
	for _, line := range lines {
		if m.cosigned = max(m.cosigned, line.BlockNum); line.BlockNum <= past {
			continue
		}
		if b.cosigned[line.BlockNum] == nil {
			b.cosigned[line.BlockNum] = map[string]string{}
		}
		if b.cosigned[line.BlockNum][validator] = line.Line; len(b.cosigned[line.BlockNum]) >= needed {
			candidates = append(candidates, line.BlockNum)
		}
	}
	maps.DeleteFunc(b.cosigned, func(num int64, kept map[string]string) bool {
		if num <= m.cosigned-keptCosignatures {
			delete(kept, validator)
		}
		return num <= past || len(kept) == 0
	})
	slices.Sort(candidates)
	slices.Reverse(candidates)
	return candidates
}

// assemble returns a block's checkpoint with the lines that are good.
func (b *Box) assemble(header *ledger.Block, set []ledger.Validator) (note string, enough bool) {
	b.mu.Lock()
	lines := maps.Clone(b.cosigned[header.Num])
	b.mu.Unlock()
	note, count := header.Checkpoint, 0
	for _, validator := range set {
		if line, sent := lines[validator.Name]; sent && header.Header.Checkpoint().IsCosigned(validator, line) {
			note, count = note+line, count+1
		}
	}
	return note, count >= ledger.Finality(len(set))
}
