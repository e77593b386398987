package fabricimport

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/textfile"
)

// ReadValues reads private values, which no snapshot has, from a file with one JSON object a line. It fails unless
// the chaincode's records in the snapshot have the hash of each. Its errors quote no value.
func (p *Plan) ReadValues(path string) (values []fabric.PrivateValue, err error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	hashes := map[fabric.HashedKey]ledger.Hash{}
	err = p.snapshot.each(p.Source.Chaincode, func(found entry) error {
		if found.collection != "" && len(found.key) == sha256.Size && len(found.value) == sha256.Size {
			key := fabric.HashedKey{Collection: found.collection, Hash: ledger.Hash(found.key)}
			hashes[key] = ledger.Hash(found.value)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for i, line := range bytes.Split(text, []byte{'\n'}) {
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		value, err := p.parseValue(line, hashes)
		if err != nil {
			return nil, fmt.Errorf("%s, line %d: %w", path, i+1, err)
		}
		values = append(values, value)
	}
	return values, nil
}

func (p *Plan) parseValue(line []byte, hashes map[fabric.HashedKey]ledger.Hash) (value fabric.PrivateValue, _ error) {
	if jsonx.UnmarshalStrict(line, &value) != nil {
		return value, errors.New(`a line is an object with the strings "collection", "key" and "value"; ` +
			`a value that is no text is {"base64": "..."}`)
	}
	if p.target.Definition.Collection(value.Collection) == nil {
		return value, fmt.Errorf("%s has no collection %.80q", p.Name, value.Collection)
	}
	switch hash, known := hashes[fabric.HashKey(value.Collection, value.Key)]; {
	case !known:
		return value, errors.New("the snapshot has no such key in that collection")
	case hash != sha256.Sum256(value.Value):
		return value, errors.New("the value does not have the hash in the snapshot; give it byte for byte")
	case len(fabric.StoredValue(value.Value)) > ledger.MaxValueBytes:
		return value, fmt.Errorf("the value would take more than %d bytes", ledger.MaxValueBytes)
	}
	_, err := fabric.StoredKey(fabric.PrivatePrefix(value.Collection), value.Key)
	return value, err
}

// Supply gives send the actions that bring private values to the contract.
func (p *Plan) Supply(values []fabric.PrivateValue, send func(ledger.Action) error) error {
	for len(values) > 0 {
		count, size := 0, 0
		for ; count < min(len(values), chunkRecords) && size < chunkBytes; count++ {
			size += len(jsonx.MustMarshal(values[count]))
		}
		if err := send(fabric.Upkeep(p.Name, fabric.SupplyAction, fabric.Supply{Values: values[:count]})); err != nil {
			return err
		}
		values = values[count:]
	}
	return nil
}
