package ledger

import "crypto/ed25519"

// Authorizes reports whether a key may send a transaction with that kind of authority. Only a public
// key signs, only an API key is vouched for, and a read-only key does neither. A nil key sends nothing.
func (c *Credential) Authorizes(auth Auth) bool {
	return c != nil && !c.ReadOnly && (c.PublicKey != nil) == (auth == AuthSignature)
}

// SigningKey returns the public key of that id, or nil unless it may sign the account's transactions.
func (a *Account) SigningKey(id string) ed25519.PublicKey {
	if key := a.Key(id); key.Authorizes(AuthSignature) {
		return key.PublicKey
	}
	return nil
}

// IsSignedWith checks one signature. VerifySignatures is faster for many.
func (t *Transaction) IsSignedWith(key ed25519.PublicKey) bool {
	return VerifySignatures([]*Transaction{t}, []ed25519.PublicKey{key})[0]
}
