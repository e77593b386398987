package accounts

import (
	"cmp"
	"crypto/ed25519"
	"encoding/hex"
	"slices"

	"github.com/oasisprotocol/curve25519-voi/curve"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// maxKeys bounds the record that every request of the account reads, and the public keys that one
// signature may have to be tried against.
const maxKeys = 32

type keyEvent struct {
	Account   string            `json:"account"`
	KeyID     string            `json:"key_id"`
	PublicKey ed25519.PublicKey `json:"public_key,omitzero"`
	ReadOnly  bool              `json:"read_only"`
}

func addKey(c *contract.Context, args system.AddKey) error {
	a, err := loadForKeys(c, args.Account)
	if err != nil {
		return err
	}
	if args.Key.PublicKey != nil {
		if err := c.Govern(); err != nil {
			return err
		}
	}
	place := len(a.Keys)
	if args.Replaces != "" {
		place, err = a.revokeKey(c, args.Replaces)
		if err != nil {
			return err
		}
	}
	if err := a.addKey(c, args.Key); err != nil {
		return err
	}
	// The new key takes the old one's place, because a validator votes with its first public key.
	last := len(a.Keys) - 1
	a.Keys = slices.Insert(a.Keys[:last], place, a.Keys[last])
	return a.save(c)
}

func revokeKey(c *contract.Context, args system.RevokeKey) error {
	a, err := loadForKeys(c, args.Account)
	if err != nil {
		return err
	}
	if _, err := a.revokeKey(c, args.KeyID); err != nil {
		return err
	}
	return a.save(c)
}

// loadForKeys lets an account change its own keys, and an admin anybody's. The latter is governed
// even for API keys: otherwise a forged admin call could give the executor a key to an account
// that only signs.
func loadForKeys(c *contract.Context, name string) (*account, error) {
	if name != c.Sender {
		if err := governAsAdmin(c); err != nil {
			return nil, err
		}
	}
	return load(c, name)
}

func (a *account) addKey(c *contract.Context, key ledger.Credential) error {
	key, err := complete(key)
	if err != nil {
		return err
	}
	for _, held := range a.Keys {
		if held.ID == key.ID || held.APIKeyHash == key.APIKeyHash && held.PublicKey.Equal(key.PublicKey) {
			return ledger.Refuse("key_exists", a.name, held.ID)
		}
	}
	if len(a.Keys) == maxKeys {
		return ledger.Refuse("too_many_keys", maxKeys)
	}
	a.Keys = append(a.Keys, key)
	c.Emit("key_added", keyEvent{a.name, key.ID, key.PublicKey, key.ReadOnly})
	return nil
}

// revokeKey returns the place that the key had.
func (a *account) revokeKey(c *contract.Context, id string) (int, error) {
	place := slices.IndexFunc(a.Keys, func(key ledger.Credential) bool { return key.ID == id })
	if place < 0 {
		return 0, ledger.Refuse("unknown_key", a.name, id)
	}
	public := a.Keys[place].PublicKey != nil
	a.dropKeys(c, func(key ledger.Credential) bool { return key.ID == id })
	if public {
		return place, c.Govern()
	}
	return place, nil
}

func (a *account) dropKeys(c *contract.Context, drop func(ledger.Credential) bool) {
	for _, key := range a.Keys {
		if drop(key) {
			c.Emit("key_revoked", keyEvent{a.name, key.ID, key.PublicKey, key.ReadOnly})
		}
	}
	a.Keys = slices.DeleteFunc(a.Keys, drop)
}

// complete checks a key, and gives it an id unless it has one.
func complete(key ledger.Credential) (ledger.Credential, error) {
	switch {
	case (key.PublicKey == nil) == (key.APIKeyHash == ledger.Hash{}):
		return key, ledger.Refuse("invalid_key/kind")
	case key.PublicKey == nil:
		key.ID = cmp.Or(key.ID, hex.EncodeToString(key.APIKeyHash[:4]))
	case !isSound(key.PublicKey):
		return key, ledger.Refuse("invalid_key/unsound")
	default:
		key.ID = cmp.Or(key.ID, ledger.PublicKeyCredential(key.PublicKey).ID)
	}
	if err := ledger.CheckName(key.ID); err != nil {
		return key, ledger.Refuse("invalid_key/id", err)
	}
	return key, nil
}

// isSound refuses a point of small order, such as all zeros, for which anybody can sign.
func isSound(key ed25519.PublicKey) bool {
	var point curve.EdwardsPoint
	compressed, err := curve.NewCompressedEdwardsYFromBytes(key)
	if err != nil || !compressed.IsCanonicalVartime() {
		return false
	}
	_, err = point.SetCompressedY(compressed)
	return err == nil && !point.IsSmallOrder()
}

func firstPublicKey(keys []ledger.Credential) ed25519.PublicKey {
	for _, key := range keys {
		if key.PublicKey != nil {
			return key.PublicKey
		}
	}
	return nil
}
