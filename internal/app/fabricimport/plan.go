package fabricimport

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// These keep a chunk well within the limits of a transaction. An import resumes only with the sizes that began it.
const (
	chunkRecords = 500
	chunkBytes   = 512 << 10
)

// Target is the contract that takes a chaincode's state.
type Target struct {
	Contract   *ledger.Contract
	Definition *fabric.Definition
}

// Misfit is a record that the contract cannot hold.
type Misfit struct {
	Collection string `json:"collection,omitzero"`
	// Key is in hexadecimal if it is a hash.
	Key    string `json:"key"`
	Reason string `json:"reason"`
}

// Plan is all that is known of an import before it begins. It holds no record, so a snapshot may be larger than memory.
type Plan struct {
	fabric.BeginImport
	// Hashes counts the records that stand for private values, and Policies those that have metadata.
	Hashes   int64 `json:"private_hashes"`
	Policies int64 `json:"key_policies"`

	snapshot *Snapshot
	target   Target
	// digests has one for each chunk, and then zero.
	digests []ledger.Hash
}

// Plan reads a chaincode's records, and reports each that does not fit.
func (s *Snapshot) Plan(chaincode string, target Target, report func(Misfit)) (*Plan, error) {
	p := &Plan{snapshot: s, target: target, BeginImport: fabric.BeginImport{
		Name: target.Contract.Name,
		Source: fabric.Source{
			Channel: s.Channel, Chaincode: chaincode, LastBlockNumber: int64(s.LastBlockNumber),
			LastBlockHash: s.LastBlockHash, SnapshotHash: s.Hash,
		},
	}}
	count := func(record *fabric.Record, misfit error) {
		if misfit != nil {
			p.Source.LeftOut++
			report(misfitOf(record, misfit))
			return
		}
		p.Source.Records++
		if record.Collection != "" {
			p.Hashes++
		}
		if record.Metadata != nil {
			p.Policies++
		}
	}
	err := p.eachChunk(count, func(records jsonx.Raw) error {
		p.digests = append(p.digests, sha256.Sum256(records))
		return nil
	})
	p.digests = append(p.digests, ledger.Hash{})
	for i := len(p.digests) - 2; i >= 0; i-- {
		p.digests[i] = fabric.ChunkDigest(p.digests[i], p.digests[i+1])
	}
	p.Digest = p.digests[0]
	return p, err
}

func misfitOf(record *fabric.Record, reason error) Misfit {
	const shownBytes = 200
	key := ledger.Clip(string(record.Key), shownBytes)
	if record.Collection != "" {
		key = hex.EncodeToString(record.Key)
	}
	return Misfit{Collection: record.Collection, Key: key, Reason: reason.Error()}
}

// eachChunk gives the same chunks each time, and at least one.
func (p *Plan) eachChunk(count func(*fabric.Record, error), visit func(records jsonx.Raw) error) error {
	chunk, size := []byte{'['}, 0
	flush := func() error {
		records := append(chunk, ']')
		chunk, size = []byte{'['}, 0
		return visit(records)
	}
	err := p.snapshot.each(p.Source.Chaincode, func(found entry) error {
		record := &fabric.Record{
			Collection: found.collection, Key: found.key, Value: found.value, Metadata: found.metadata,
		}
		if found.collection != "" {
			record.Age = int64(p.snapshot.LastBlockNumber - found.block)
		}
		_, misfit := record.Writes(p.target.Contract, p.target.Definition)
		if count(record, misfit); misfit != nil {
			return nil
		}
		encoded := jsonx.MustMarshal(record)
		if size == chunkRecords || size > 0 && len(chunk)+len(encoded) > chunkBytes {
			if err := flush(); err != nil {
				return err
			}
		}
		if size > 0 {
			chunk = append(chunk, ',')
		}
		chunk, size = append(chunk, encoded...), size+1
		return nil
	})
	if err != nil {
		return err
	}
	return flush()
}

// Send gives send the action of each chunk, from the one that has a digest on.
func (p *Plan) Send(from ledger.Hash, send func(ledger.Action) error) error {
	first, place := slices.Index(p.digests, from), -1
	if first < 0 {
		return fmt.Errorf("the import of %s waits for a chunk that this snapshot does not give", p.Name)
	}
	return p.eachChunk(func(*fabric.Record, error) {}, func(records jsonx.Raw) error {
		if place++; place < first {
			return nil
		}
		if place+1 == len(p.digests) ||
			fabric.ChunkDigest(sha256.Sum256(records), p.digests[place+1]) != p.digests[place] {
			return fmt.Errorf("%s has changed since it was checked", p.snapshot.folder)
		}
		chunk := fabric.Chunk{Records: records, Next: p.digests[place+1]}
		return send(fabric.Upkeep(p.Name, fabric.ImportAction, chunk))
	})
}
