package abi

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/indenture/indenture/internal/platform/jsonx"
)

// Numbers are compared exactly, so a short one such as 1e999999999 would take gigabytes.
// These bounds admit every float64 and every 1024-bit integer.
const (
	maxNumberBytes    = 400
	maxNumberExponent = 400
)

// valueReader makes the values that the schema library checks. It is a token loop because
// unmarshalling into an interface either rounds numbers or, with a hook, is several times slower.
type valueReader struct {
	input  bytes.Buffer
	tokens jsontext.Decoder
}

var valueReaders = sync.Pool{New: func() any { return new(valueReader) }}

// decode reads one JSON value. An error names its place after root.
func decode(root string, encoded jsonx.Raw) (any, error) {
	r := valueReaders.Get().(*valueReader)
	defer valueReaders.Put(r)
	r.input = *bytes.NewBuffer(encoded)
	r.tokens.Reset(&r.input)
	value, err := r.read()
	if err != nil {
		return nil, fmt.Errorf("%s%.200s: %w", root, r.tokens.StackPointer(), err)
	}
	if _, err := r.tokens.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%s: more than one JSON value", root)
	}
	return value, nil
}

// encode is the reverse of decode. jsonx would write a json.Number as a string.
func encode(value any) jsonx.Raw {
	encoded, _ := json.Marshal(value) // cannot fail on what decode made
	return encoded
}

func (r *valueReader) read() (any, error) {
	token, err := r.next()
	if err != nil {
		return nil, err
	}
	switch token.Kind() {
	case '{':
		return r.readObject()
	case '[':
		return r.readArray()
	case '"':
		return token.String(), nil
	case '0':
		number := token.String()
		return json.Number(number), checkNumber(number)
	case 'n':
		return nil, nil
	default:
		return token.Bool(), nil
	}
}

func (r *valueReader) next() (jsontext.Token, error) {
	token, err := r.tokens.ReadToken()
	switch {
	case errors.Is(err, jsontext.ErrDuplicateName):
		return token, errors.New("a member's name is repeated")
	case err != nil:
		return token, errors.New("not valid JSON")
	case r.tokens.StackDepth() > jsonx.MaxDepth:
		return token, fmt.Errorf("nested deeper than %d levels", jsonx.MaxDepth)
	}
	return token, nil
}

func (r *valueReader) readObject() (any, error) {
	object := map[string]any{}
	for {
		token, err := r.next()
		if err != nil || token.Kind() == '}' {
			return object, err
		}
		name := token.String()
		object[name], err = r.read()
		if err != nil {
			return nil, err
		}
	}
}

func (r *valueReader) readArray() (any, error) {
	array := []any{}
	for r.tokens.PeekKind() != ']' {
		item, err := r.read()
		if err != nil {
			return nil, err
		}
		array = append(array, item)
	}
	_, err := r.next()
	return array, err
}

func checkNumber(number string) error {
	if len(number) > maxNumberBytes {
		return fmt.Errorf("a number has at most %d characters", maxNumberBytes)
	}
	if e := strings.IndexAny(number, "eE"); e >= 0 {
		if exponent, err := strconv.Atoi(number[e+1:]); err != nil || exponent > maxNumberExponent ||
			exponent < -maxNumberExponent {
			return fmt.Errorf("a number's exponent lies between -%d and %d", maxNumberExponent, maxNumberExponent)
		}
	}
	return nil
}
