package fabric

// A private value is a key that is sealed for its collection's members, beside a public key with its hash. The
// contract can read every one of its keys, so it is this file that keeps a collection from those who are no members.

import (
	"context"
	"crypto/sha256"
	"maps"
	"slices"

	"github.com/hyperledger/fabric-protos-go-apiv2/ledger/queryresult"
	"google.golang.org/protobuf/proto"

	"github.com/indenture/indenture/internal/ledger"
	rules "github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// privateState holds a call's writes to collections and to metadata. settle makes effects of them.
type privateState struct {
	// values are by stored key.
	values map[string]privateWrite
	// metadata is by the stored key of its value, or of that value's hash.
	metadata map[string]rules.Metadata
}

type privateWrite struct {
	key rules.HashedKey
	// An empty value deletes.
	value  []byte
	purges bool
}

func (v view) own(key string) ledger.Key { return ledger.Key{Contract: v.Receiver, Key: key} }

func (v view) getOne(ctx context.Context, key ledger.Key) (jsonx.Raw, error) {
	values, err := v.reader.Get(ctx, key)
	if err != nil {
		return nil, err
	}
	return values[0], nil
}

// checkDefined says why the chaincode has no such collection. Only an MSP has an implicit one.
func (v view) checkDefined(name string) error {
	collection := v.Fabric.Definition.Collection(name)
	defined := collection != nil
	if defined && collection.IsImplicit() {
		organisation, err := rules.OrganisationOf(v.ctx, v.getOne, collection.Members[0])
		if err != nil {
			return err
		}
		defined = organisation != ""
	}
	if !defined {
		return tell("collection [%s] not defined in the collection config for chaincode [%s]", name,
			v.Fabric.Definition.Chaincode)
	}
	return nil
}

// checkCollection says why the client may not read or write a collection. Its errors have a peer's wording.
func (v view) checkCollection(name string, write bool) error {
	definition := v.Fabric.Definition
	collection := definition.Collection(name)
	if collection == nil {
		return tell("collection %s/%s/%s could not be found", definition.Channel, definition.Chaincode, name)
	}
	access, restricted := "read", collection.MemberOnlyRead
	if write {
		access, restricted = "write", collection.MemberOnlyWrite
	}
	if restricted && !collection.Has(v.Fabric.Creator.MSP) {
		return tell("tx creator does not have %s access permission on privatedata in chaincodeName:%s "+
			"collectionName: %s", access, definition.Chaincode, name)
	}
	return nil
}

// holds reports whether the peer that the chaincode takes itself to be on would have a collection's values.
func (v view) holds(collection string) bool {
	return v.Fabric.Definition.Collection(collection).Has(v.Fabric.PeerMSP)
}

func (v view) getPrivate(collection string, names []string) ([][]byte, error) {
	values, size := make([][]byte, len(names)), 0
	for i, name := range names {
		hashed, err := v.getOne(v.ctx, v.own(rules.HashKey(collection, name).Key()))
		if err != nil {
			return nil, err
		}
		if hashed == nil {
			continue
		}
		var stored jsonx.Raw
		key, tooLong := rules.StoredKey(rules.PrivatePrefix(collection), name)
		if tooLong == nil && v.holds(collection) {
			if stored, err = v.getOne(v.ctx, v.own(key)); err != nil {
				return nil, err
			}
		}
		if stored == nil {
			return nil, tell("private data matching public hash version is not available. "+
				"The peer of %s is no member of the collection, or only the hash was imported", v.Fabric.PeerMSP)
		}
		values[i] = rules.ValueOf(stored)
		if size += len(values[i]); size > maxTrafficBytes { // a key may be asked for many times
			return nil, v.count(0, 0, size)
		}
	}
	return values, nil
}

func (v view) getPrivateHash(name, key string) ([]byte, error) {
	if err := v.checkDefined(name); err != nil {
		return nil, err
	}
	stored, err := v.getOne(v.ctx, v.own(rules.HashKey(name, key).Key()))
	if stored == nil {
		return nil, err
	}
	var hashed rules.HashedValue
	err = jsonx.Unmarshal(stored, &hashed)
	return hashed.Hash[:], err
}

func (v view) scanPrivate(collection, start, end string) (iterator, error) {
	keys, held := v.privateRange(collection, start, end)
	return &collectionRange{scanner{keys: keys, ended: !held}, rules.PrivatePrefix(collection)}, nil
}

// privateRange locates some of a collection's values. A peer that does not hold them finds none.
func (v view) privateRange(collection, start, end string) (keys ledger.Range, held bool) {
	return rules.StoredRange(v.Receiver, rules.PrivatePrefix(collection), start, end), v.holds(collection)
}

// collectionRange iterates over a collection.
type collectionRange struct {
	scanner
	prefix string
}

func (r *collectionRange) next(v view, want int) (proto.Message, error) {
	item, err := r.item(v, want)
	if item == nil {
		return nil, err
	}
	return &queryresult.KV{
		Namespace: v.Fabric.Definition.Chaincode, Key: rules.KeyOf(r.prefix, item.Key),
		Value: rules.ValueOf(item.Value),
	}, nil
}

func (v view) putPrivate(collection, key string, value []byte) error {
	return v.bufferPrivate(key, privateWrite{key: rules.HashKey(collection, key), value: value})
}

func (v view) purgePrivate(collection, key string) error {
	return v.bufferPrivate(key, privateWrite{key: rules.HashKey(collection, key), purges: true})
}

func (v view) bufferPrivate(name string, write privateWrite) error {
	stored, err := rules.StoredKey(rules.PrivatePrefix(write.key.Collection), name)
	if err != nil {
		return err
	}
	if v.private.values == nil {
		v.private.values = map[string]privateWrite{}
	}
	if v.private.values[stored] = write; len(v.private.values) > ledger.MaxWrites {
		return ledger.Refuse("limit_exceeded/writes", ledger.MaxWrites)
	}
	return nil
}

// settle completes the effects of a call that has ended. One that only puts public values costs no read.
func (v view) settle(outcome *contract.Outcome) error {
	effects := &outcome.Effects
	if len(effects.Writes)+len(v.private.values)+len(v.private.metadata) == 0 {
		return nil
	}
	if effects.Writes == nil {
		effects.Writes = map[string]jsonx.Raw{}
	}
	if err := v.settlePrivate(effects); err != nil {
		return err
	}
	if err := v.settleMetadata(effects); err != nil {
		return err
	}
	return v.openPeriod(effects)
}

func (v view) settlePrivate(effects *contract.Effects) (err error) {
	if len(v.private.values) == 0 {
		return nil
	}
	effects.Audiences = map[string]ledger.Audience{}
	members := map[string]ledger.Audience{}
	for _, stored := range slices.Sorted(maps.Keys(v.private.values)) {
		write := v.private.values[stored]
		collection := v.Fabric.Definition.Collection(write.key.Collection)
		if members[collection.Name] == "" {
			if members[collection.Name], err = collection.Audience(v.ctx, v.getOne); err != nil {
				return err
			}
		}
		effects.Writes[stored], effects.Audiences[stored] = rules.StoredValue(write.value), members[collection.Name]
		effects.Writes[write.key.Key()] = nil
		if write.purges {
			purge(effects, collection, stored, write.key)
		}
		if len(write.value) == 0 {
			continue
		}
		hashed := rules.HashedValue{Hash: sha256.Sum256(write.value)}
		if collection.BlocksToLive > 0 {
			if hashed.Expires, err = v.queueExpiry(effects, collection, stored, write.key); err != nil {
				return err
			}
		}
		effects.Writes[write.key.Key()] = jsonx.MustMarshal(hashed)
	}
	return nil
}

// purge has the ledger erase the values that a deleted key had, and its name.
func purge(effects *contract.Effects, collection *rules.Collection, stored string, key rules.HashedKey) {
	erased := []string{stored}
	if collection.BlocksToLive > 0 {
		erased = append(erased, key.NameKey())
		effects.Writes[key.NameKey()], effects.Audiences[key.NameKey()] = nil, ledger.Nobody
	}
	for _, name := range erased {
		effects.Inline = append(effects.Inline, system.Erasures("request", system.ErasureRequest{Key: name}))
	}
}

// queueExpiry returns the period with which a value that is written now expires.
func (v view) queueExpiry(
	effects *contract.Effects, collection *rules.Collection, stored string, key rules.HashedKey,
) (int64, error) {
	var ended int64
	value, err := v.getOne(v.ctx, v.own(rules.PeriodsKey))
	if value != nil {
		err = jsonx.Unmarshal(value, &ended)
	}
	expires := collection.Expires(ended + 1)
	effects.Writes[rules.ExpiryKey(expires, key)] = jsonx.Raw("true")
	effects.Writes[key.NameKey()], effects.Audiences[key.NameKey()] = jsonx.MustMarshal(stored), ledger.Nobody
	return expires, err
}

// openPeriod schedules the end of the period in which a call writes, unless an earlier call has.
func (v view) openPeriod(effects *contract.Effects) error {
	if !v.Fabric.Definition.HasExpiry() {
		return nil
	}
	if scheduled, err := v.getOne(v.ctx, ledger.ScheduleKey(v.Receiver, rules.ExpireAction)); err != nil ||
		scheduled != nil {
		return err
	}
	effects.Disclose = true // the action tells nothing of the call
	effects.Schedule = append(effects.Schedule, contract.Scheduled{
		Name: rules.ExpireAction, At: v.Time.Add(rules.Period), Audience: ledger.Public,
		Action: rules.Upkeep(v.Receiver, rules.ExpireAction, rules.Expiry{EndsPeriod: true}),
	})
	return nil
}
