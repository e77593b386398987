package check

import (
	"crypto/ed25519"
	"maps"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/chain"
)

const digestBytes = len(ledger.Hash{})

// tally checks every vote of the block, and notes who agreed with each result.
func (p *pass) tally() error {
	for i := range p.block.Votes {
		vote := &p.block.Votes[i]
		if vote.Version != ledger.FormatVersion || len(vote.Results)%digestBytes != 0 || vote.Block < 1 ||
			vote.Block >= p.block.Num {
			return blockFault(p.block, "vote %d is malformed", i)
		}
		statement, signers := vote.Statement(p.ledgerID), slices.Sorted(maps.Keys(vote.Signatures))
		for _, name := range signers {
			member := slices.IndexFunc(p.validators, func(v ledger.Validator) bool { return v.Name == name })
			if member < 0 {
				return blockFault(p.block, "vote %d is signed by %.64q, who is not a validator", i, name)
			}
			if !ed25519.Verify(p.validators[member].PublicKey, statement, vote.Signatures[name]) {
				return blockFault(p.block, "the signature of %s on vote %d is not valid", name, i)
			}
		}
		for digest := range slices.Chunk(vote.Results, digestBytes) {
			p.agreeing[ledger.Hash(digest)] = union(p.agreeing[ledger.Hash(digest)], signers)
		}
	}
	return nil
}

// union never changes its arguments, since the results of one vote share their list of signers.
func union(a, b []string) []string {
	if len(a) == 0 {
		return b
	}
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

func (p *pass) checkQuorum(entry *chain.Entry, voted *VotedCall, needed *ledger.Requirement) error {
	if len(p.validators) == 0 || !needed.NeedsVotes() {
		return nil
	}
	var agreeing []string
	if voted != nil {
		agreeing = p.agreeing[voted.Digest]
	} else {
		agreeing = p.agreeing[entry.Receipt.ResultDigest()]
	}
	if needed.Met(agreeing, len(p.validators)) {
		return nil
	}
	return p.fault(entry, "it has no quorum: it needs %s, and has those of %v", needed.Describe(len(p.validators)),
		agreeing)
}
