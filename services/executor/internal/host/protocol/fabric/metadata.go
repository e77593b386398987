package fabric

// A key's metadata is its endorsement policy. It is a public key of its own, which lasts as long as the value.

import (
	"maps"
	"slices"

	"github.com/hyperledger/fabric-protos-go-apiv2/peer"

	"github.com/indenture/indenture/internal/ledger"
	rules "github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// publicKeyOf returns the stored key of a value, or of a private value's hash. It is empty if there can be none.
func publicKeyOf(collection, key string) string {
	if collection != "" {
		return rules.HashKey(collection, key).Key()
	}
	stored, _ := rules.StoredKey(rules.StatePrefix, key)
	return stored
}

func (v view) getMetadata(collection, key string) (entries []*peer.StateMetadata, err error) {
	_, metadataKey, possible := rules.Guarded(publicKeyOf(collection, key))
	if !possible {
		return nil, nil
	}
	stored, err := v.getOne(v.ctx, v.own(metadataKey))
	if stored == nil {
		return nil, err
	}
	var metadata rules.Metadata
	err = jsonx.Unmarshal(stored, &metadata)
	for _, name := range slices.Sorted(maps.Keys(metadata)) {
		entries = append(entries, &peer.StateMetadata{Metakey: name, Value: metadata[name]})
	}
	return entries, err
}

// putMetadata replaces all of a key's metadata, as a peer does.
func (v view) putMetadata(collection, key string, entry *peer.StateMetadata) error {
	stored := publicKeyOf(collection, key)
	if stored == "" {
		return nil
	}
	if v.private.metadata == nil {
		v.private.metadata = map[string]rules.Metadata{}
	}
	v.private.metadata[stored] = rules.Metadata{entry.GetMetakey(): entry.GetValue()}
	if len(entry.GetValue()) == 0 {
		v.private.metadata[stored] = nil
	}
	if len(v.private.metadata) > ledger.MaxWrites {
		return ledger.Refuse("limit_exceeded/writes", ledger.MaxWrites)
	}
	return nil
}

// settleMetadata writes that of the keys which exist after the call, and drops that of the keys which it deletes.
func (v view) settleMetadata(effects *contract.Effects) error {
	var orphans []ledger.Key
	for stored, value := range effects.Writes {
		if value != nil {
			continue
		}
		if _, metadataKey, guarded := rules.Guarded(stored); guarded {
			orphans = append(orphans, v.own(metadataKey))
		}
	}
	if len(orphans)+len(v.private.metadata) == 0 {
		return nil
	}
	marks, err := v.reader.Get(v.ctx, v.own(rules.DeletedKey), v.own(rules.KeyPoliciesKey))
	if err != nil {
		return err
	}
	hasDeleted, hasMetadata := marks[0] != nil, marks[1] != nil
	if len(orphans) > 0 && !hasDeleted {
		effects.Writes[rules.DeletedKey] = jsonx.Raw("true")
	}
	if len(orphans) > 0 && hasMetadata {
		if err := v.dropPresent(effects, orphans); err != nil {
			return err
		}
	}
	for _, stored := range slices.Sorted(maps.Keys(v.private.metadata)) {
		value, written := effects.Writes[stored]
		if !written {
			if value, err = v.getOne(v.ctx, v.own(stored)); err != nil {
				return err
			}
		}
		// A peer would keep the policy if another call of this chaincode in the transaction made the key.
		if value == nil && !written && v.Depth > 0 && v.private.metadata[stored] != nil {
			return ledger.Refuse("invalid_effect/key_policy")
		}
		if value == nil {
			continue
		}
		_, metadataKey, _ := rules.Guarded(stored)
		effects.Writes[metadataKey] = nil
		if metadata := v.private.metadata[stored]; metadata != nil {
			effects.Writes[metadataKey] = jsonx.MustMarshal(metadata)
			if !hasMetadata {
				effects.Writes[rules.KeyPoliciesKey] = jsonx.Raw("true")
			}
		}
	}
	return nil
}

func (v view) dropPresent(effects *contract.Effects, keys []ledger.Key) error {
	slices.SortFunc(keys, ledger.Key.Compare)
	values, err := v.reader.Get(v.ctx, keys...)
	for i, value := range values {
		if value != nil {
			effects.Writes[keys[i].Key] = nil
		}
	}
	return err
}
