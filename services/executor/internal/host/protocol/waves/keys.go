package waves

import (
	"math"
	"strings"

	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/wavesid"
	"github.com/indenture/indenture/internal/wavespb"
)

const (
	// maxSearchSteps bounds the work of a call's searches, to a second or two at worst. A key that is looked at
	// costs stepsPerKey, a step for each byte of its value, and what the pattern may take to match it.
	maxSearchSteps = 256 << 20
	stepsPerKey    = 256
	// stepsPerRecord is for a record that is decoded.
	stepsPerRecord = 2048
	// stepsPerPatternByte is for parsing, also of a pattern that is then refused. Three bytes can be a class of
	// hundreds of ranges.
	stepsPerPatternByte = 2048
)

// isWritable reports whether the node allows all of a key's characters.
func isWritable(key string) bool {
	return !strings.ContainsFunc(key, func(c rune) bool {
		return (c < ' ' || c > '~') && (c < 'А' || c > 'я') && c != 'Ё' && c != 'ё'
	})
}

// isReadable reports whether a key can hold one of a contract's entries.
func isReadable(key string) bool {
	return ledger.CheckKey(key) == nil && !strings.HasPrefix(key, issuePrefix)
}

func (v view) findContract(id string) (string, error) {
	name, found := wavesid.Contract.Name(id)
	var err error
	if found && name != v.Receiver {
		found, err = v.decode(ledger.ContractKey(name), nil)
	}
	if err == nil && !found {
		err = notFound(unknownContract, "there is no contract %.100q", id)
	}
	return name, err
}

func (v view) contractKey(query *wavespb.KeyQuery) (*wavespb.OneEntry, error) {
	name, err := v.findContract(query.GetContractId())
	if err != nil {
		return nil, err
	}
	found, err := v.get(name, []string{query.GetKey()})
	if err != nil {
		return nil, err
	}
	if len(found.Entries) == 0 {
		return nil, notFound(unknownKey, "no data for this key: %.200s", query.GetKey())
	}
	return &wavespb.OneEntry{Entry: found.Entries[0]}, nil
}

// contractKeys heeds what the node does: a pattern overrides a list of keys, and a list has no limit or offset.
func (v view) contractKeys(query *wavespb.KeysQuery) (*wavespb.Entries, error) {
	name, err := v.findContract(query.GetContractId())
	if err != nil {
		return nil, err
	}
	s := search{contract: name, limit: query.GetLimit(), offset: query.GetOffset()}
	switch {
	case query.GetMatches() != nil:
		source := query.GetMatches().GetValue()
		if err := v.spend(min(len(source), maxPatternBytes) * stepsPerPatternByte); err != nil {
			return nil, err
		}
		s.pattern, err = compilePattern(source)
		if err == nil {
			err = v.spend(s.pattern.size * stepsPerKey)
		}
		if err != nil {
			return nil, err
		}
	case query.GetKeys() != nil:
		return v.get(name, query.GetKeys().GetValues())
	}
	return v.search(s)
}

// get leaves out the keys that are absent, and repeats none.
func (v view) get(contract string, names []string) (*wavespb.Entries, error) {
	if len(names) > ledger.MaxReads {
		return nil, ledger.Refuse("limit_exceeded/reads", ledger.MaxReads)
	}
	keys, wanted := make([]ledger.Key, 0, len(names)), make(map[string]bool, len(names))
	for _, name := range names {
		if isReadable(name) && !wanted[name] {
			keys, wanted[name] = append(keys, ledger.Key{Contract: contract, Key: name}), true
		}
	}
	if err := v.spend(len(names) * stepsPerKey); err != nil {
		return nil, err
	}
	values, err := v.reader.Get(v.ctx, keys...)
	if err != nil {
		return nil, err
	}
	found := &wavespb.Entries{}
	for i, value := range values {
		if value != nil {
			found.Entries = append(found.Entries, decodeValue(keys[i].Key, value))
		}
	}
	return found, nil
}

// search asks for a contract's keys in byte order.
type search struct {
	contract string
	// prefix is left out of the keys that are found.
	prefix        string
	pattern       *pattern // nil matches all
	limit, offset *wrapperspb.Int32Value
}

func (v view) search(s search) (*wavespb.Entries, error) {
	found := &wavespb.Entries{}
	keys, skip, limit := ledger.PrefixRange(s.contract, s.prefix), max(0, int(s.offset.GetValue())), math.MaxInt32
	if s.limit != nil {
		limit = int(s.limit.GetValue())
	}
	if s.pattern != nil {
		keys = ledger.PrefixRange(s.contract, s.prefix+ledger.Clip(s.pattern.prefix, ledger.MaxKeyBytes))
	}
	for size := 0; len(found.Entries) < limit; {
		// Reading no more than is needed keeps conflicts few. Pages double for a pattern that matches little.
		size = min(max(2*size, skip+limit-len(found.Entries)), ledger.MaxRangeItems)
		items, err := v.reader.Range(v.ctx, keys, size)
		if err != nil {
			return nil, err
		}
		for _, item := range items {
			key := item.Key[len(s.prefix):]
			if err := v.spend(stepsPerKey + len(item.Value) + s.pattern.steps(key)); err != nil {
				return nil, err
			}
			switch {
			case len(found.Entries) == limit || !isReadable(item.Key) || !s.pattern.matches(key):
			case skip > 0:
				skip--
			default:
				found.Entries = append(found.Entries, decodeValue(key, item.Value))
			}
		}
		if len(items) < size {
			break
		}
		keys = keys.After(items[size-1].Key)
	}
	return found, nil
}

func (c *call) spend(steps int) error {
	c.searchSteps += steps
	if c.searchSteps > maxSearchSteps {
		return ledger.Refuse("limit_exceeded/waves_search")
	}
	return nil
}
