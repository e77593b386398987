package abi

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/indenture/indenture/internal/platform/jsonx"
)

// FieldType is the type of a collection's field.
type FieldType string

// The types. Postgres can hold every value of each, as text, numeric, bigint, timestamptz and boolean.
const (
	Text    FieldType = "text"
	Decimal FieldType = "decimal"
	Integer FieldType = "integer"
	Time    FieldType = "time"
	Boolean FieldType = "boolean"
)

var fieldTypes = []FieldType{Text, Decimal, Integer, Time, Boolean}

// Limits of a field's value.
const (
	// MaxIndexedTextBytes bounds a text field that is in an index.
	MaxIndexedTextBytes = 256
	// maxDigits bounds a decimal's digits before the point, and those after it.
	maxDigits = 100
)

const timeLayout = "2006-01-02T15:04:05.000000Z"

// Why a value does not fit. They are fixed, so that checking allocates nothing.
var (
	errNUL      = errors.New("cannot hold a NUL character")
	errLongText = fmt.Errorf("is in an index, so it can have at most %d bytes", MaxIndexedTextBytes)
	errDigits   = fmt.Errorf("can have at most %d digits before the point, and as many after it", maxDigits)
	errForm     = map[FieldType]error{
		Text:    errors.New("must be a string"),
		Decimal: errors.New(`must be a decimal number, such as "1250.5"`),
		Integer: errors.New("must be a whole number that fits 64 bits"),
		Time:    errors.New(`must be a time such as "2026-01-31T09:30:00Z", or a date, in the years 0001 to 9999`),
		Boolean: errors.New("must be true or false"),
	}
)

// Value is a field's value as canonical text: two values are equal if their texts are. Its zero value is null.
type Value struct {
	Text  string
	Valid bool
}

// Parse reads a value that is written without JSON's quotes, as in a URL.
func (t FieldType) Parse(text string) (Value, error) {
	canonical, err := t.canonical(nil, []byte(text))
	return Value{Text: string(canonical), Valid: err == nil}, err
}

// Compare orders two values as an index does. Null comes last.
func (t FieldType) Compare(a, b Value) int {
	if t == Text && a.Valid && b.Valid {
		return bytes.Compare([]byte(a.Text), []byte(b.Text))
	}
	return bytes.Compare(t.appendOrdered(nil, a), t.appendOrdered(nil, b))
}

// read is Parse for JSON.
func (t FieldType) read(encoded jsonx.Raw) (Value, error) {
	if jsonx.IsNull(encoded) {
		return Value{}, nil
	}
	text, err := t.unquote(encoded)
	if err != nil {
		return Value{}, err
	}
	return t.Parse(string(text))
}

// unquote returns the text of a JSON value that is of a kind which the type takes.
func (t FieldType) unquote(encoded jsonx.Raw) ([]byte, error) {
	switch kind := encoded.Kind(); {
	case kind == '0' && (t == Decimal || t == Integer), (kind == 't' || kind == 'f') && t == Boolean:
		return encoded, nil
	case kind != '"' || t == Integer || t == Boolean || len(encoded) < 2:
		return nil, errForm[t]
	case bytes.IndexByte(encoded, '\\') < 0:
		return encoded[1 : len(encoded)-1], nil
	}
	text, err := jsontext.AppendUnquote(nil, encoded)
	if err != nil {
		return nil, errForm[t]
	}
	return text, nil
}

// canonical returns a value's canonical text, which it may build in buffer.
func (t FieldType) canonical(buffer, text []byte) ([]byte, error) {
	switch t {
	case Text:
		if bytes.IndexByte(text, 0) >= 0 {
			return nil, errNUL
		}
		if utf8.Valid(text) {
			return text, nil
		}
	case Boolean:
		if string(text) == "true" || string(text) == "false" {
			return text, nil
		}
	case Time:
		if at, valid := parseTime(string(text)); valid {
			return at.AppendFormat(buffer, timeLayout), nil
		}
	case Decimal, Integer:
		n, valid := parseNumber(text)
		switch {
		case !valid:
		case t == Decimal && !n.isBounded():
			return nil, errDigits
		case t == Decimal || n.isInt64():
			return n.append(buffer), nil
		}
	}
	return nil, errForm[t]
}

// timestamp is stricter than package time, which also takes a comma, an hour of one digit and an offset of a day.
var timestamp = regexp.MustCompile(`^\d{4}-\d\d-\d\d[Tt]\d\d:\d\d:\d\d(\.\d+)?([Zz]|[+-]([01]\d|2[0-3]):[0-5]\d)$`)

func parseTimestamp(text string) (time.Time, bool) {
	if !timestamp.MatchString(text) {
		return time.Time{}, false
	}
	at, err := time.Parse(time.RFC3339, string(bytes.ToUpper([]byte(text))))
	return at, err == nil
}

func parseTime(text string) (time.Time, bool) {
	if len(text) == len(time.DateOnly) {
		text += "T00:00:00Z"
	}
	at, valid := parseTimestamp(text)
	at = at.UTC()
	return at, valid && at.Year() >= 1 && at.Year() <= 9999
}

// number is 0.DIGITS times ten to the power of point. Its digits are those of head and then those of tail. They
// neither begin nor end with a zero, so zero has none.
type number struct {
	negative   bool
	head, tail []byte
	point      int
}

var exponentForm = regexp.MustCompile(`^[eE][+-]?\d+$`)

func parseNumber(text []byte) (n number, valid bool) {
	text, n.negative = bytes.CutPrefix(text, []byte("-"))
	n.head, text = cutDigits(text)
	valid = len(n.head) > 0
	if len(text) > 0 && text[0] == '.' {
		n.tail, text = cutDigits(text[1:])
		valid = valid && len(n.tail) > 0
	}
	if len(text) > 0 {
		// An exponent that is out of range comes back as the nearest that is not, which is as far out of bounds.
		exponent, _ := strconv.ParseInt(string(text[1:]), 10, 32)
		valid = valid && exponentForm.MatchString(string(text))
		n.point = int(exponent)
	}
	n.head = bytes.TrimLeft(n.head, "0")
	n.point += len(n.head)
	if len(n.head) == 0 {
		digits := bytes.TrimLeft(n.tail, "0")
		n.point, n.tail = n.point-len(n.tail)+len(digits), digits
	}
	n.tail = bytes.TrimRight(n.tail, "0")
	if len(n.tail) == 0 {
		n.head = bytes.TrimRight(n.head, "0")
	}
	if n.digits() == 0 {
		return number{}, valid
	}
	return n, valid
}

func cutDigits(text []byte) (digits, rest []byte) {
	count := 0
	for count < len(text) && text[count] >= '0' && text[count] <= '9' {
		count++
	}
	return text[:count], text[count:]
}

func (n number) digits() int { return len(n.head) + len(n.tail) }

// digit returns a zero for a place before the first digit or after the last.
func (n number) digit(place int) byte {
	switch {
	case place < 0 || place >= n.digits():
		return '0'
	case place < len(n.head):
		return n.head[place]
	}
	return n.tail[place-len(n.head)]
}

func (n number) isBounded() bool { return n.point <= maxDigits && n.digits()-n.point <= maxDigits }

func (n number) isInt64() bool {
	const mostDigits = 19
	if n.point > mostDigits || n.digits() > n.point {
		return false
	}
	var size uint64
	for place := range n.point {
		size = size*10 + uint64(n.digit(place)-'0')
	}
	return size <= math.MaxInt64 || n.negative && size == math.MaxInt64+1
}

// append spells a bounded number without an exponent.
func (n number) append(b []byte) []byte {
	if n.negative {
		b = append(b, '-')
	}
	for place := min(n.point-1, 0); place < max(n.point, n.digits()); place++ {
		if place == n.point {
			b = append(b, '.')
		}
		b = append(b, n.digit(place))
	}
	return b
}
