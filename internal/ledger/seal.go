package ledger

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"slices"

	"github.com/indenture/indenture/internal/platform/jsonx"
)

// sealedSizeStep is what a sealed receipt's size is rounded up to, so that it does not count an amount's digits.
const sealedSizeStep = 256

// CodeSealed stands in a leaf for a refusal that has an audience.
const CodeSealed = "sealed"

// IsSealed reports whether the receipt has parts that its leaf leaves out.
func (r *Receipt) IsSealed() bool { return r.Sealed != Hash{} }

// IsSealedLeaf is IsSealed without decoding. The member comes before any text of a user.
func IsSealedLeaf(leaf []byte) bool {
	end := bytes.Index(leaf, []byte(`,"actions":[`))
	return end > 0 && leaf[end-1] == ']' // only the list sealed_by ends so
}

// SecretOf derives from a transaction's seed something that only those who have the seed can know.
func SecretOf(seed Hash, purpose string, about []byte) Hash {
	b := append(append(make([]byte, 0, 128), "indenture/"...), purpose...)
	return sha256.Sum256(append(append(append(b, "/v1\n"...), seed[:]...), about...))
}

// Seal makes the parts of a receipt that is otherwise complete, from all in it that has an audience. If private
// is set, the transaction itself is a part. The same receipt always gives the same parts.
func (r *Receipt) Seal(tx *Transaction, private bool) {
	parts := make(Parts, 0, 3+len(r.Actions)+2*len(r.Writes))
	parts = append(parts, Part{Kind: PartSeed, Audience: Nobody, Value: appendHash(make([]byte, 0, 66), "", r.Seed)})
	if private {
		part := Part{Kind: PartTransaction, Audience: Audience(r.Sender)}
		part.Value = append(append(append(make([]byte, 0, len(tx.Body)+2), '"'), tx.Body...), '"')
		if key, signed := tx.UsedNonce(); signed {
			part.Name = hex.EncodeToString(key[:])
		}
		parts = append(parts, part)
	}
	for i := range r.Actions {
		parts = r.Actions[i].appendParts(parts, i)
	}
	for i := range r.Writes {
		parts = r.Writes[i].appendParts(parts)
	}
	if e := r.Error; e != nil && e.Audience != "" {
		if !e.Audience.Has(r.Sender) {
			code := Error{Code: e.Code, Contract: e.Contract}
			parts = append(parts, Part{Kind: PartError, Audience: Audience(r.Sender), Contract: e.Contract,
				Value: code.append(nil, r.Rules, false)})
		}
		parts = append(parts, Part{Kind: PartError, Audience: e.Audience, Contract: e.Contract,
			Value: e.append(nil, r.Rules, false)})
	}
	var number [4]byte
	for i := range parts {
		binary.BigEndian.PutUint32(number[:], uint32(i))
		secret := SecretOf(r.Seed, "salt", number[:])
		parts[i].Salt = Salt(secret[:])
	}
	r.Parts, r.Sealed = parts, parts.Root()
	r.Reads = SecretOf(r.Seed, "sealed-reads", r.Reads[:])
	r.SizeBytes = roundUp(r.SizeBytes)
}

func roundUp(size int) int { return (size + sealedSizeStep - 1) / sealedSizeStep * sealedSizeStep }

var null = jsonx.Raw("null")

func orNull(value jsonx.Raw) jsonx.Raw {
	if len(value) == 0 {
		return null
	}
	return value
}

func (t *Trace) appendParts(parts Parts, action int) Parts {
	if t.Private {
		parts = append(parts,
			Part{Kind: PartArgs, Audience: t.Audience, Action: action, Contract: t.Receiver, Value: orNull(t.Args)})
	}
	public := 0
	for _, event := range t.Events {
		if event.Audience == "" {
			public++
			continue
		}
		parts = append(parts, Part{Kind: PartEvent, Audience: event.Audience, Action: action, Index: public,
			Contract: t.Receiver, Name: event.Event, Value: orNull(event.Args)})
	}
	if t.ResultAudience != "" {
		parts = append(parts, Part{Kind: PartResult, Audience: t.ResultAudience, Action: action,
			Contract: t.Receiver, Value: orNull(t.Result)})
	}
	return parts
}

// appendParts gives a key's former audience a deletion first, which the write replaces for those who see both.
func (w *Write) appendParts(parts Parts) Parts {
	part := Part{Kind: PartWrite, Audience: w.Former, Contract: w.Contract, Name: w.Key.Key, Value: null}
	if w.Former != "" {
		parts = append(parts, part)
	}
	if w.Audience != "" {
		part.Audience, part.Value = w.Audience, orNull(w.Value)
		parts = append(parts, part)
	}
	return parts
}

// OpenReceipt decodes a leaf, checks the parts against it, and puts those that are not hidden in their places.
func OpenReceipt(leaf []byte, parts Parts) (*Receipt, error) {
	r, err := DecodeReceipt(leaf)
	if err != nil || len(parts) == 0 {
		return r, err
	}
	if err := parts.Check(r.Sealed); err != nil {
		return nil, err
	}
	r.Parts = parts
	for i := range parts {
		if err := r.open(&parts[i]); err != nil {
			return nil, err
		}
	}
	if last := r.lastExplicit(); last != nil && last.ResultAudience != "" {
		r.Result = last.Result
	}
	return r, nil
}

func (r *Receipt) open(part *Part) error {
	switch part.Kind {
	case "", PartTransaction:
		return nil
	case PartSeed:
		if part.IsErased() {
			return nil
		}
		return jsonx.Unmarshal(part.Value, &r.Seed)
	case PartWrite:
		r.openWrite(part)
		return nil
	case PartError:
		return r.openError(part)
	}
	if part.Action < 0 || part.Action >= len(r.Actions) {
		return ErrWrongParts
	}
	trace := &r.Actions[part.Action]
	trace.Erased = trace.Erased || part.IsErased()
	switch part.Kind {
	case PartArgs:
		trace.Args, trace.Audience = part.Value, part.Audience
	case PartResult:
		trace.Result, trace.ResultAudience = part.Value, part.Audience
	case PartEvent:
		at := 0
		for public := 0; at < len(trace.Events) && (public < part.Index || trace.Events[at].Audience != ""); at++ {
			if trace.Events[at].Audience == "" {
				public++
			}
		}
		trace.Events = slices.Insert(trace.Events, at,
			Event{Event: part.Name, Args: part.Value, Audience: part.Audience})
	default:
		return ErrWrongParts
	}
	return nil
}

func (r *Receipt) openWrite(part *Part) {
	write := Write{
		Key: Key{part.Contract, part.Name}, Value: part.Value, Audience: part.Audience, Erased: part.IsErased(),
	}
	at, found := slices.BinarySearchFunc(r.Writes, write.Key, Write.Compare)
	if !found {
		r.Writes = slices.Insert(r.Writes, at, write)
		return
	}
	switch earlier := &r.Writes[at]; {
	case earlier.Audience != "":
		write.Former = earlier.Audience
	case jsonx.IsNull(earlier.Value):
		write.WasPublic = true
	default:
		return // a public value shows everybody what became of the key
	}
	r.Writes[at] = write
}

func (r *Receipt) openError(part *Part) error {
	if r.Error == nil {
		return ErrWrongParts
	}
	if part.IsErased() {
		return nil
	}
	opened := &Error{}
	if err := jsonx.Unmarshal(part.Value, opened); err != nil {
		return err
	}
	opened.word()
	opened.Audience, r.Error = part.Audience, opened
	return nil
}

func (r *Receipt) lastExplicit() *Trace {
	for i := range slices.Backward(r.Actions) {
		if r.Actions[i].Depth == 0 {
			return &r.Actions[i]
		}
	}
	return nil
}

// sealedError is all that a leaf shows of a refusal that has an audience.
func sealedError(e *Error) *Error {
	shown := Refuse(CodeSealed)
	shown.Contract = e.Contract
	return shown
}

// Blind gives a signed transaction the id that it has if it is private. That hashes the signature too, which
// nobody can guess, so the id confirms no guess at the args whatever the nonce.
func (t *Transaction) Blind() {
	if t.Signature == nil {
		return
	}
	b := append(append(make([]byte, 0, 640), "indenture/blind-id/v1\n"...), t.Body...)
	if t.es256 {
		// Anybody can change the second half of such a signature, and must not get a second id by that.
		b = b[:len(b)-base64URL.EncodedLen(len(t.Signature))]
		b = base64URL.AppendEncode(b, t.Signature[:p256ScalarBytes])
	}
	t.ID = sha256.Sum256(b)
}

// IsBlind reports whether a signed transaction has the id that Blind gives.
func (t *Transaction) IsBlind() bool {
	blinded := *t
	blinded.Blind()
	return blinded.ID == t.ID
}

// ParseTransactionWithID is ParseTransaction, followed by Blind if that gives the id.
func ParseTransactionWithID(body string, id Hash) (*Transaction, error) {
	tx, err := ParseTransaction(body)
	if err == nil && tx.ID != id {
		plain := tx.ID
		if tx.Blind(); tx.ID != id {
			tx.ID = plain
		}
	}
	return tx, err
}

// UsedNonce returns the key of a signed transaction's nonce, if that is known.
func (t *Transaction) UsedNonce() (key [16]byte, known bool) {
	switch {
	case t.Signature != nil:
		return t.NonceKey(), true
	case t.sealedNonce != nil:
		return *t.sealedNonce, true
	}
	return key, false
}

// PublicBody returns the JWS as a block holds it: not at all if it is one of the receipt's parts.
func (r *Receipt) PublicBody(tx *Transaction) string {
	if r.Parts.transaction() != nil {
		return ""
	}
	return tx.Body
}

// Open returns an entry's transaction, and its receipt with the parts that the entry has. It checks no more
// than their form and the parts' hashes.
func (e Entry) Open() (*Transaction, *Receipt, error) {
	receipt, err := OpenReceipt(e.Receipt, e.Parts)
	if err != nil {
		return nil, nil, err
	}
	tx, err := receipt.Transaction(e.Body)
	return tx, receipt, err
}

// Transaction parses the JWS that came with a receipt, or else the one among its parts. If that is hidden or
// erased, the result has no Body: only its id, its sender and perhaps its UsedNonce.
func (r *Receipt) Transaction(body string) (*Transaction, error) {
	if body == "" {
		body = r.Parts.Body()
	}
	if body != "" || !r.IsSealed() {
		if !r.Rules.Has(SealedParts) {
			return ParseTransaction(body)
		}
		return ParseTransactionWithID(body, r.ID)
	}
	tx := &Transaction{ID: r.ID, Claims: Claims{Sender: r.Sender}}
	if part := r.Parts.transaction(); part != nil {
		if key, err := hex.DecodeString(part.Name); err == nil && len(key) == len(tx.sealedNonce) {
			tx.sealedNonce = (*[16]byte)(key)
		}
	}
	return tx, nil
}
