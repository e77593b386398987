package fabric

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// ImportKey locates a contract's Import.
func ImportKey(contract string) ledger.Key {
	return ledger.Key{Contract: ledger.ContractsContract, Key: "import:" + contract}
}

// Source says where imported state comes from. It is the owner's word, which anybody with the snapshot can check.
type Source struct {
	Channel         string      `json:"channel"`
	Chaincode       string      `json:"chaincode"`
	LastBlockNumber int64       `json:"last_block_number"`
	LastBlockHash   ledger.Hash `json:"last_block_hash"`
	SnapshotHash    ledger.Hash `json:"snapshot_hash"`
	// Records counts those that are imported, and LeftOut those that did not fit.
	Records int64 `json:"records"`
	LeftOut int64 `json:"left_out,omitzero"`
}

// BeginImport is the args of that action of sys.contracts.
type BeginImport struct {
	Name   string `json:"name"`
	Source Source `json:"source"`
	// Digest is that of the first Chunk, and so fixes them all.
	Digest ledger.Hash `json:"digest"`
}

// ImportStatus says how far an import is.
type ImportStatus string

// The statuses. Under the first two the contract takes no calls.
const (
	ImportOpen       ImportStatus = "open"
	ImportDiscarding ImportStatus = "discarding"
	ImportDone       ImportStatus = "done"
	ImportAbandoned  ImportStatus = "abandoned"
)

// Import is the lasting record of one.
type Import struct {
	BeginImport
	Status ImportStatus `json:"status"`
	// Next is the digest of the only Chunk that the contract takes.
	Next ledger.Hash `json:"next,omitzero"`
	// Imported counts the records so far.
	Imported    int64       `json:"imported"`
	Time        time.Time   `json:"time"`
	Transaction ledger.Hash `json:"transaction"`
}

// ImportStep is what a contract tells sys.contracts after a Chunk. A step without Next is the last.
type ImportStep struct {
	Next    ledger.Hash `json:"next,omitzero"`
	Records int64       `json:"records,omitzero"`
}

// Chunk is the args of ImportAction.
type Chunk struct {
	// Records is an array of Record.
	Records jsonx.Raw `json:"records"`
	// Next is the digest of the following chunk, if there is one.
	Next ledger.Hash `json:"next,omitzero"`
}

// ChunkDigest links the SHA-256 of a chunk's Records to the chunk after it.
func ChunkDigest(records, next ledger.Hash) ledger.Hash {
	return sha256.Sum256(append(append([]byte("indenture/chaincode-import/v1\n"), records[:]...), next[:]...))
}

// Record is one key of a peer's state.
type Record struct {
	// With a Collection, Key and Value are hashes.
	Collection string   `json:"collection,omitzero"`
	Key        Bytes    `json:"key"`
	Value      Bytes    `json:"value"`
	Metadata   Metadata `json:"metadata,omitempty"`
	// Age counts the blocks since a private value was written.
	Age int64 `json:"age,omitzero"`
}

// peersInitializedKey is where a peer notes that Init has run.
const peersInitializedKey = "\x00\U0010FFFFinitialized"

// Writes returns what a record adds to a contract's keys, or why the contract cannot hold it.
func (r *Record) Writes(target *ledger.Contract, definition *Definition) (map[string]jsonx.Raw, error) {
	if r.Collection == "" && string(r.Key) == peersInitializedKey {
		return map[string]jsonx.Raw{InitializedKey: jsonx.MustMarshal(target.ImageHash)}, nil
	}
	writes, place := map[string]jsonx.Raw{}, r.placeValue
	if r.Collection != "" {
		place = r.placeHash
	}
	metadataKey, err := place(writes, definition)
	if err != nil {
		return nil, err
	}
	if len(r.Metadata) > 0 {
		writes[metadataKey], writes[KeyPoliciesKey] = jsonx.MustMarshal(r.Metadata), jsonx.Raw("true")
	}
	for _, value := range writes {
		if size := len(value); size > ledger.MaxValueBytes {
			return nil, fmt.Errorf("it would take %d bytes, and a value has at most %d", size, ledger.MaxValueBytes)
		}
	}
	return writes, nil
}

func (r *Record) placeValue(writes map[string]jsonx.Raw, _ *Definition) (metadataKey string, err error) {
	if len(r.Key) == 0 || len(r.Value) == 0 {
		return "", errors.New("its key or its value is empty")
	}
	stored, err := StoredKey(StatePrefix, string(r.Key))
	if refusal, refused := errors.AsType[*ledger.Error](err); refused {
		return "", errors.New(refusal.Message)
	}
	writes[stored] = StoredValue(r.Value)
	return MetadataKey(stored), err
}

func (r *Record) placeHash(writes map[string]jsonx.Raw, definition *Definition) (metadataKey string, err error) {
	collection := definition.Collection(r.Collection)
	switch {
	case collection == nil:
		return "", fmt.Errorf("the contract has no collection %q; give it the chaincode's collections", r.Collection)
	case len(r.Key) != sha256.Size || len(r.Value) != sha256.Size || r.Age < 0:
		return "", errors.New("it is no pair of SHA-256 hashes with an age")
	}
	key, value := HashedKey{r.Collection, ledger.Hash(r.Key)}, HashedValue{Hash: ledger.Hash(r.Value)}
	if collection.BlocksToLive > 0 { // the snapshot's last block is period zero
		value.Expires = max(collection.Expires(-r.Age), 1)
		writes[ExpiryKey(value.Expires, key)] = jsonx.Raw("true")
	}
	writes[key.Key()] = jsonx.MustMarshal(value)
	return key.MetadataKey(), nil
}
