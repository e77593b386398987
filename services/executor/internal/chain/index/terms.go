package index

import (
	"bytes"
	"strings"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// Term is something by which transactions are found. Its first byte says which kind it is.
type Term []byte

// The kinds of term. They are stored, so a new kind comes with a migration that empties the index.
const (
	kindID       = 'i'
	kindSender   = 's'
	kindContract = 'c'
	kindAction   = 'a'
	kindNamed    = 'n'
	kindAudience = 'v'
	kindStatus   = 'f'
	kindKey      = 'k'
)

const (
	// idBytes of an id are enough to find it. Readers compare the rest with the receipt.
	idBytes = 8
	// maxValueBytes is the largest value that a key's posting carries. Larger ones are read from their receipt.
	maxValueBytes = 48
	// readersMark begins the value of a posting that lists its Readers. No JSON begins so.
	readersMark     = '~'
	maxReadersBytes = 160
)

// deleted is the value in the posting of a deletion.
var deleted = []byte("null")

// ByID finds the transactions whose ids begin like this one.
func ByID(id ledger.Hash) Term { return appendID(nil, &id) }

// BySender finds the transactions that an account sent.
func BySender(account string) Term { return appendName(nil, kindSender, account) }

// ByContract finds the transactions that ran a contract.
func ByContract(name string) Term { return appendName(nil, kindContract, name) }

// ByAction finds the transactions with an action of that name, in any contract.
func ByAction(name string) Term { return appendName(nil, kindAction, name) }

// ByParty returns terms that together find an account's statement, as ledger.Receipt.HasParty defines it.
func ByParty(account string) []Term {
	return []Term{BySender(account), ByContract(account), appendName(nil, kindNamed, account)}
}

// ByAudience finds the transactions with a sealed part whose audience lists a name.
// All groups share one term, since anybody can put a reader in any number of them.
func ByAudience(name string) Term { return appendAudience(nil, name) }

func appendAudience(b []byte, name string) []byte {
	if strings.HasPrefix(name, ledger.GroupPrefix) {
		name = ledger.GroupPrefix
	}
	return appendName(b, kindAudience, name)
}

// ByStatus finds the failed or the aborted transactions. Nearly all are executed, so those have no term.
func ByStatus(status ledger.Status) Term { return appendName(nil, kindStatus, string(status)) }

// ByKey finds the transactions that wrote a key.
func ByKey(key ledger.Key) Term { return appendPair(nil, kindKey, key.Contract, key.Key) }

// Span is the terms from Start up to, but not including, End.
type Span struct{ Start, End Term }

// AllKeys spans the keys of all contracts.
var AllKeys = Span{Term{kindKey}, Term{kindKey + 1}}

// ByRange spans the keys of a range.
func ByRange(keys ledger.Range) Span {
	if keys.End == "" {
		keys.End = "\xff"
	}
	return Span{appendPair(nil, kindKey, keys.Contract, keys.Start), appendPair(nil, kindKey, keys.Contract, keys.End)}
}

// Key undoes ByKey.
func (t Term) Key() ledger.Key {
	contract, key, _ := bytes.Cut(t[1:], []byte{0})
	return ledger.Key{Contract: string(contract), Key: string(key)}
}

// addReceipt adds all postings of one transaction. It alone decides what can be found.
func (b *batch) addReceipt(position int64, receipt *ledger.Receipt) {
	b.add(appendID(b.text, &receipt.ID), position, nil)
	b.add(appendName(b.text, kindSender, receipt.Sender), position, nil)
	for i := range receipt.Actions {
		b.add(appendName(b.text, kindContract, receipt.Actions[i].Receiver), position, nil)
		b.add(appendName(b.text, kindAction, receipt.Actions[i].Action), position, nil)
	}
	if receipt.Status != ledger.StatusExecuted {
		b.add(appendName(b.text, kindStatus, string(receipt.Status)), position, nil)
	}
	for audience := range receipt.Parts.Audiences() {
		for name := range strings.SplitSeq(string(audience), ",") {
			b.add(appendAudience(b.text, name), position, nil)
		}
	}
	var previous []byte
	receipt.EachNamed(func(name []byte) {
		if !bytes.Equal(name, previous) { // a payment names its recipient in its args and again in an event
			b.add(append(append(b.text, kindNamed), name...), position, nil)
		}
		previous = name
	})
	for _, write := range receipt.Writes {
		value := []byte(write.Value)
		if jsonx.IsNull(write.Value) && !write.Erased {
			value = deleted
		} else if write.Audience != "" { // an erasure could not reach its value here
			value = readersOf(&write)
		} else if len(value) > maxValueBytes {
			value = nil
		}
		b.add(appendPair(b.text, kindKey, write.Contract, write.Key.Key), position, value)
	}
}

// readersOf is the value in the posting of a sealed write. It lets a read pass over what is hidden without
// loading receipts. Where it is nil, the receipt decides.
func readersOf(write *ledger.Write) []byte {
	readers := write.Audience.With(write.Former)
	if write.WasPublic || len(readers) > maxReadersBytes || readers.Check() != nil {
		return nil
	}
	return append(append(make([]byte, 0, 1+len(readers)), readersMark), readers...)
}

func appendID(b []byte, id *ledger.Hash) []byte { return append(append(b, kindID), id[:idBytes]...) }

func appendName(b []byte, kind byte, name string) []byte { return append(append(b, kind), name...) }

// No name and no key holds NUL, so pairs sort by their first member and then by their second.
func appendPair(b []byte, kind byte, first, second string) []byte {
	return append(append(appendName(b, kind, first), 0), second...)
}
