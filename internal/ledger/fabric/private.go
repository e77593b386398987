package fabric

// This file says where private data and key-level policies stand among a chaincode's keys.

import (
	"context"
	"crypto/sha256"
	"strings"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

const (
	privatePrefix      = "p:"
	hashPrefix         = "h:"
	namePrefix         = "n:"
	metadataPrefix     = "m:"
	hashMetadataPrefix = "hm:"

	// KeyPoliciesKey exists once any key has had metadata. Until then no write needs to look for its own.
	KeyPoliciesKey = "has_metadata"
	// DeletedKey exists once a key has been deleted, so that a chaincode that was in use never looks new.
	DeletedKey = "has_deleted"

	policyEntry = "VALIDATION_PARAMETER"
)

// PrivatePrefix begins the keys of a collection's values. They are sealed.
func PrivatePrefix(collection string) string { return privatePrefix + collection + ":" }

// HashedKey is how a key of a collection is known to those who are not its members.
type HashedKey struct {
	Collection string
	Hash       ledger.Hash
}

// HashKey hashes a key as a peer does.
func HashKey(collection, key string) HashedKey {
	return HashedKey{collection, sha256.Sum256([]byte(key))}
}

func (k HashedKey) String() string { return k.Collection + ":" + k.Hash.String() }

func parseHashedKey(text string) (HashedKey, error) {
	at := strings.LastIndexByte(text, ':')
	hash, err := ledger.ParseHash(text[at+1:])
	return HashedKey{text[:max(at, 0)], hash}, err
}

// Key locates the public HashedValue.
func (k HashedKey) Key() string { return hashPrefix + k.String() }

// MetadataKey locates the key's public Metadata.
func (k HashedKey) MetadataKey() string { return hashMetadataPrefix + k.String() }

// NameKey locates the sealed name of the value's key, by which expiry finds it.
func (k HashedKey) NameKey() string { return namePrefix + k.String() }

// HashedValue is what everybody knows of a private value.
type HashedValue struct {
	Hash ledger.Hash `json:"hash"`
	// Expires is the period with whose end the value goes, if it has one.
	Expires int64 `json:"expires,omitzero"`
}

// Metadata holds a key's endorsement policy, and whatever else a shim attaches to it.
type Metadata map[string][]byte

// MetadataKey locates the Metadata of a stored key of the world state. It is no longer than that key.
func MetadataKey(stored string) string {
	return metadataPrefix + strings.TrimPrefix(stored, StatePrefix)
}

// Guarded says which policies decide on a write to one of a chaincode's stored keys: that of a collection, if it
// names one, and that in a Metadata. A private value is judged by its hash, and the adapter's records by nothing.
func Guarded(stored string) (collection, metadataKey string, ok bool) {
	kind, rest, _ := strings.Cut(stored, ":")
	switch kind + ":" {
	case StatePrefix, metadataPrefix:
		return "", metadataPrefix + rest, true
	case hashPrefix, hashMetadataPrefix:
		key, err := parseHashedKey(rest)
		return key.Collection, key.MetadataKey(), err == nil
	}
	return "", "", false
}

// KeyPolicy returns the endorsement policy in stored Metadata, in its wire form, or nil.
func KeyPolicy(stored jsonx.Raw) []byte {
	var metadata Metadata
	if jsonx.Unmarshal(stored, &metadata) != nil || len(metadata[policyEntry]) == 0 {
		return nil
	}
	return metadata[policyEntry]
}

// Audience returns the organisations of a collection's members. It refuses, with a *ledger.Error, to leave one out.
func (c *Collection) Audience(ctx context.Context, get Getter) (ledger.Audience, error) {
	var names []string
	for _, member := range c.Members {
		organisation, err := OrganisationOf(ctx, get, member)
		if err != nil {
			return "", err
		}
		if organisation == "" {
			return "", ledger.Refuse("unknown_msp/member", member, c.Name)
		}
		names = append(names, organisation)
	}
	return ledger.NewAudience(names...), nil
}
