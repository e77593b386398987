package token

import (
	"slices"

	indenture "github.com/indenture/indenture/sdk/go"
)

// PrivateKey holds the public [Token] of a private symbol. The record under tokenKey is sealed, which is what makes
// the ABI's actions private for that symbol.
func PrivateKey(symbol string) string { return "private:" + symbol }

// secrecy gives a symbol's values and events their audience: their parties and the creator.
type secrecy struct {
	creator string // empty for a public symbol
}

func (t Token) secrecy() secrecy {
	if t.Private {
		return secrecy{t.Creator}
	}
	return secrecy{}
}

func (s secrecy) audience(parties ...string) indenture.Audience {
	if s.creator == "" {
		return indenture.Public
	}
	return indenture.For(slices.Concat(parties, []string{s.creator})...)
}

// isPlain reports whether nothing needs an audience. A public symbol does in a private call, such as a prepare that
// also has a private leg.
func (s secrecy) isPlain(c *indenture.Call) bool { return s.creator == "" && !c.Private }

func (s secrecy) put(c *indenture.Call, key string, value any, parties ...string) {
	if s.isPlain(c) {
		c.Put(key, value)
	} else {
		c.PutFor(s.audience(parties...), key, value)
	}
}

func (s secrecy) emit(c *indenture.Call, event string, args any, parties ...string) {
	if s.isPlain(c) {
		c.Emit(event, args)
	} else {
		c.EmitFor(s.audience(parties...), event, args)
	}
}

// share shows the call's args to the creator. The ABI names the other parties.
func (s secrecy) share(c *indenture.Call) {
	if s.creator != "" {
		c.Share(s.creator)
	}
}
