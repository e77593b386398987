// Package fabricsnapshot writes snapshots in the form that a Fabric peer gives them.
package fabricsnapshot

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/hyperledger/fabric-protos-go-apiv2/ledger/rwset/kvrwset"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
)

// What every snapshot says of its channel.
const (
	Channel       = "mychannel"
	LastBlock     = 300
	LastBlockHash = "00112233445566778899aabbccddeeff00112233445566778899aabbccddeeff"
)

// Entry is one key. In a collection only the hashes of its key and value are written.
type Entry struct {
	Chaincode, Collection string
	Key, Value            string
	// Policy is the key's endorsement policy.
	Policy []byte
	// Age counts the blocks since the one that wrote it.
	Age uint16
}

// Write returns the folder of a new snapshot.
func Write(t testing.TB, entries ...Entry) string {
	t.Helper()
	folder, hashes := t.TempDir(), map[string]string{}
	save := func(name string, content []byte) string {
		if err := os.WriteFile(filepath.Join(folder, name), content, 0o600); err != nil {
			t.Fatal(err)
		}
		hash := sha256.Sum256(content)
		return hex.EncodeToString(hash[:])
	}
	for name, private := range map[string]bool{"public_state": false, "private_state_hashes": true} {
		if data, counts := encode(entries, private); data != nil {
			hashes[name+".data"], hashes[name+".metadata"] = save(name+".data", data), save(name+".metadata", counts)
		}
	}
	signable, _ := json.MarshalIndent(map[string]any{
		"channel_name": Channel, "last_block_number": LastBlock, "last_block_hash": LastBlockHash,
		"snapshot_files_raw_hashes": hashes, "state_db_type": "SimpleKeyValueDB",
	}, "", "    ")
	hash := save("_snapshot_signable_metadata.json", signable)
	additional, _ := json.Marshal(map[string]string{"snapshot_hash": hash})
	save("_snapshot_additional_metadata.json", additional)
	return folder
}

func encode(entries []Entry, private bool) (data, counts []byte) {
	const format = 1
	var namespaces []string
	var sizes []uint64
	for _, entry := range entries {
		if private != (entry.Collection != "") {
			continue
		}
		namespace := entry.Chaincode
		if private {
			key, value := sha256.Sum256([]byte(entry.Key)), sha256.Sum256([]byte(entry.Value))
			namespace, entry.Key, entry.Value = namespace+"$$h"+entry.Collection, string(key[:]), string(value[:])
		}
		if len(namespaces) == 0 || namespaces[len(namespaces)-1] != namespace {
			namespaces, sizes = append(namespaces, namespace), append(sizes, 0)
		}
		sizes[len(sizes)-1]++
		data = protowire.AppendBytes(data, entry.record())
	}
	if data == nil {
		return nil, nil
	}
	counts = binary.AppendUvarint([]byte{format}, uint64(len(namespaces)))
	for i, namespace := range namespaces {
		counts = binary.AppendUvarint(protowire.AppendString(counts, namespace), sizes[i])
	}
	return append([]byte{format}, data...), counts
}

func (e Entry) record() (record []byte) {
	var metadata []byte
	if e.Policy != nil {
		metadata, _ = proto.Marshal(&kvrwset.KVMetadataWrite{
			Entries: []*kvrwset.KVMetadataEntry{{Name: "VALIDATION_PARAMETER", Value: e.Policy}},
		})
	}
	version := append(binary.BigEndian.AppendUint16([]byte{2}, LastBlock-e.Age), 0)
	for i, field := range [][]byte{[]byte(e.Key), []byte(e.Value), metadata, version} {
		if len(field) > 0 {
			record = protowire.AppendTag(record, protowire.Number(i+1), protowire.BytesType)
			record = protowire.AppendBytes(record, field)
		}
	}
	return record
}
