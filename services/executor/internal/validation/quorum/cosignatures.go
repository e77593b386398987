package quorum

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/executor/internal/chain"
)

const (
	// MaxCosignatures bounds one request's.
	MaxCosignatures = 256
	// keptCosignatures is for how many of its newest blocks a validator's lines are kept. Finality
	// needs the same block from all who count, and some run ahead.
	keptCosignatures = 4096
	maxLineBytes     = 256
)

// cosignatures holds the validators' lines for the blocks that are not irreversible yet. A line's
// signature is checked only when it would decide, so most never are.
type cosignatures struct {
	lines  map[int64]map[string]string // by block and validator
	newest map[string]int64            // the newest block that each validator has cosigned
}

func newCosignatures() cosignatures {
	return cosignatures{lines: map[int64]map[string]string{}, newest: map[string]int64{}}
}

// checkLines checks all but the signatures.
func checkLines(tip chain.Tip, validator string, lines []Cosignature) error {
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
		isOneLine := strings.IndexByte(line.Line, '\n') == len(line.Line)-1
		if len(line.Line) > maxLineBytes || !isOneLine || !strings.HasPrefix(line.Line, "— "+validator+" ") {
			return problem.Invalid("a cosignature is one line of a signed note, in the name of its sender")
		}
	}
	return nil
}

// add keeps a validator's lines, and returns the blocks among theirs that may now have enough, newest first.
func (c cosignatures) add(tip chain.Tip, validator string, lines []Cosignature) (candidates []int64) {
	// A set of validators cannot speak for the blocks before the one that made it.
	past := max(tip.Irreversible, tip.ValidatorsSince-1)
	for _, line := range lines {
		num := line.BlockNum
		c.newest[validator] = max(c.newest[validator], num)
		if num <= past {
			continue
		}
		if c.lines[num] == nil {
			c.lines[num] = map[string]string{}
		}
		c.lines[num][validator] = line.Line
		if len(c.lines[num]) >= ledger.Finality(len(tip.Validators)) {
			candidates = append(candidates, num)
		}
	}
	tooOld := c.newest[validator] - keptCosignatures
	for num, kept := range c.lines { // in any order
		if num <= tooOld {
			delete(kept, validator)
		}
		if num <= past || len(kept) == 0 {
			delete(c.lines, num)
		}
	}
	slices.Sort(candidates)
	slices.Reverse(candidates)
	return candidates
}

// linesFor returns a copy of a block's lines, by validator.
func (c cosignatures) linesFor(num int64) map[string]string { return maps.Clone(c.lines[num]) }

// assemble returns a block's checkpoint with those of the lines that are good.
func assemble(header *ledger.Block, set []ledger.Validator, lines map[string]string) (note string, enough bool) {
	note, count := header.Checkpoint, 0
	for _, validator := range set {
		if line, sent := lines[validator.Name]; sent && header.Header.Checkpoint().IsCosigned(validator, line) {
			note += line
			count++
		}
	}
	return note, count >= ledger.Finality(len(set))
}
