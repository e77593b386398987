package fabric

import (
	"github.com/hyperledger/fabric-protos-go-apiv2/peer"
	"google.golang.org/protobuf/proto"

	"github.com/indenture/indenture/internal/ledger"
	rules "github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

func (v view) getState(request *peer.GetState) ([]byte, error) {
	values, err := v.get(request.GetCollection(), []string{request.GetKey()})
	if err != nil {
		return nil, err
	}
	return values[0], nil
}

func (v view) getStates(request *peer.GetStateMultiple) ([]byte, error) {
	values, err := v.get(request.GetCollection(), request.GetKeys())
	if err != nil {
		return nil, err
	}
	size := 0
	for _, value := range values {
		size += len(value)
	}
	if size > maxTrafficBytes { // a key may be asked for many times
		return nil, v.count(0, 0, size)
	}
	return proto.Marshal(&peer.GetStateMultipleResult{Values: values})
}

// get returns a value for each key, nil where there is none.
func (v view) get(collection string, names []string) ([][]byte, error) {
	if err := v.enterCollection(collection, false); err != nil {
		return nil, err
	}
	if collection != "" {
		return v.getPrivate(collection, names)
	}
	keys, places := make([]ledger.Key, 0, len(names)), make(map[string]int, len(names))
	for _, name := range names {
		// A key that is too long to be written is simply absent.
		if key, err := rules.StoredKey(rules.StatePrefix, name); err == nil && places[name] == 0 {
			keys = append(keys, ledger.Key{Contract: v.Receiver, Key: key})
			places[name] = len(keys)
		}
	}
	stored, err := v.reader.Get(v.ctx, keys...)
	if err != nil {
		return nil, err
	}
	found, values := make([][]byte, 1+len(stored)), make([][]byte, len(names))
	for i, value := range stored {
		found[1+i] = rules.ValueOf(value)
		if run := v.transcript; run != nil {
			run.reads = append(run.reads, contract.Item{Key: keys[i].Key, Value: value})
		}
	}
	for i, name := range names {
		values[i] = found[places[name]]
	}
	return values, nil
}

func (v view) getStateHash(request *peer.GetState) ([]byte, error) {
	if v.Fabric.Init {
		return nil, errPrivateInInit
	}
	return v.getPrivateHash(request.GetCollection(), request.GetKey())
}

func (v view) getStateMetadata(request *peer.GetStateMetadata) ([]byte, error) {
	if err := v.enterCollection(request.GetCollection(), false); err != nil {
		return nil, err
	}
	entries, err := v.getMetadata(request.GetCollection(), request.GetKey())
	if err != nil {
		return nil, err
	}
	return proto.Marshal(&peer.StateMetadataResult{Entries: entries})
}

func (v view) putState(request *peer.PutState) ([]byte, error) {
	return nil, v.write(&peer.WriteRecord{
		Type: peer.WriteRecord_PUT_STATE, Collection: request.GetCollection(), Key: request.GetKey(),
		Value: request.GetValue(),
	})
}

func (v view) deleteState(request *peer.DelState) ([]byte, error) {
	return nil, v.write(&peer.WriteRecord{
		Type: peer.WriteRecord_DEL_STATE, Collection: request.GetCollection(), Key: request.GetKey(),
	})
}

func (v view) purgeState(request *peer.DelState) ([]byte, error) {
	return nil, v.write(&peer.WriteRecord{
		Type: peer.WriteRecord_PURGE_PRIVATE_DATA, Collection: request.GetCollection(), Key: request.GetKey(),
	})
}

func (v view) putStateMetadata(request *peer.PutStateMetadata) ([]byte, error) {
	return nil, v.write(&peer.WriteRecord{
		Type: peer.WriteRecord_PUT_STATE_METADATA, Collection: request.GetCollection(), Key: request.GetKey(),
		Metadata: request.GetMetadata(),
	})
}

func (v view) writeBatch(request *peer.WriteBatchState) ([]byte, error) {
	if err := v.count(len(request.GetRec()), 0, 0); err != nil {
		return nil, err
	}
	for _, record := range request.GetRec() {
		if err := v.write(record); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

func (v view) write(record *peer.WriteRecord) error {
	collection, key, value := record.GetCollection(), record.GetKey(), record.GetValue()
	switch record.GetType() {
	case peer.WriteRecord_PUT_STATE, peer.WriteRecord_PUT_STATE_METADATA:
	case peer.WriteRecord_DEL_STATE:
		value = nil
	case peer.WriteRecord_PURGE_PRIVATE_DATA:
		if collection == "" {
			return tell("only applicable for private data")
		}
	default:
		return tell("unknown operation type")
	}
	if err := v.enterCollection(collection, true); err != nil {
		return err
	}
	if err := v.beforeWrite(); err != nil {
		return err
	}
	switch {
	case record.GetType() == peer.WriteRecord_PUT_STATE_METADATA:
		return v.putMetadata(collection, key, &peer.StateMetadata{
			Metakey: record.GetMetadata().GetMetakey(), Value: record.GetMetadata().GetValue(),
		})
	case record.GetType() == peer.WriteRecord_PURGE_PRIVATE_DATA:
		return v.purgePrivate(collection, key)
	case collection != "":
		return v.putPrivate(collection, key, value)
	}
	return v.put(key, value)
}

// put buffers a write to the public state. An empty value deletes.
func (v view) put(name string, value []byte) error {
	key, err := rules.StoredKey(rules.StatePrefix, name)
	if err != nil {
		if len(value) == 0 {
			return nil // there is no such key
		}
		return err
	}
	if v.effects.Writes == nil {
		v.effects.Writes = map[string]jsonx.Raw{}
	}
	v.effects.Writes[key] = rules.StoredValue(value)
	if len(v.effects.Writes) > ledger.MaxWrites {
		return ledger.Refuse("limit_exceeded/writes", ledger.MaxWrites)
	}
	return nil
}
