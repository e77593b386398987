package fabricimport

import (
	"errors"
	"fmt"

	"github.com/hyperledger/fabric-protos-go-apiv2/ledger/rwset/kvrwset"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
)

// entry is one key of a snapshot. In a collection its key and value are hashes.
type entry struct {
	collection string
	key, value []byte
	metadata   map[string][]byte
	// block is the one that wrote it.
	block uint64
}

// decodeEntry reads a message that is the peer's own, and so has no generated type.
func decodeEntry(collection string, message []byte) (entry, error) {
	const key, value, metadata, version = 1, 2, 3, 4
	var fields [version + 1][]byte
	for len(message) > 0 {
		number, kind, size := protowire.ConsumeTag(message)
		if size < 0 || kind != protowire.BytesType || number > version {
			return entry{}, errors.New("a record has a field that is not known")
		}
		message = message[size:]
		if fields[number], size = protowire.ConsumeBytes(message); size < 0 {
			return entry{}, protowire.ParseError(size)
		}
		message = message[size:]
	}
	found := entry{collection: collection, key: fields[key], value: fields[value]}
	var written kvrwset.KVMetadataWrite
	if err := proto.Unmarshal(fields[metadata], &written); err != nil {
		return entry{}, fmt.Errorf("a record's metadata: %w", err)
	}
	for _, item := range written.Entries {
		if found.metadata == nil {
			found.metadata = map[string][]byte{}
		}
		found.metadata[item.Name] = item.Value
	}
	// A version begins with the block's number: a count of bytes, and then those, the highest first.
	height := fields[version]
	if len(height) == 0 || height[0] > 8 || len(height) <= int(height[0]) {
		return entry{}, errors.New("a record has no version")
	}
	for _, digit := range height[1 : 1+height[0]] {
		found.block = found.block<<8 | uint64(digit)
	}
	return found, nil
}
