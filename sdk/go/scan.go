package indenture

import (
	"bytes"
	"encoding/json"
	"iter"
	"unicode/utf8"
)

// The functions here cut JSON that is known to be valid into its parts. encoding/json would check
// and walk every byte again at each level, which costs more than the rest of a call.

// members yields the names and values of an object, and nothing for any other value.
func members(object []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(name, value []byte) bool) {
		var name, value []byte
		for rest := inside(object, '{'); len(rest) > 0; {
			name, rest = cutValue(rest)
			value, rest = cutValue(rest)
			if !yield(unquote(name), value) {
				return
			}
		}
	}
}

// elements yields the values of an array, and nothing for any other value.
func elements(array []byte) iter.Seq[[]byte] {
	return func(yield func(value []byte) bool) {
		var value []byte
		for rest := inside(array, '['); len(rest) > 0; {
			value, rest = cutValue(rest)
			if !yield(value) {
				return
			}
		}
	}
}

func inside(value []byte, opening byte) []byte {
	value = skipSeparators(bytes.TrimSpace(value))
	if len(value) < 2 || value[0] != opening {
		return nil
	}
	return skipSeparators(value[1 : len(value)-1])
}

func isSeparator(b byte) bool { return b <= ' ' || b == ',' || b == ':' }

func skipSeparators(data []byte) []byte {
	for len(data) > 0 && isSeparator(data[0]) {
		data = data[1:]
	}
	return data
}

// cutValue splits off the value with which data begins.
func cutValue(data []byte) (value, rest []byte) {
	end := 0
	for depth := 0; end < len(data) && (depth > 0 || !isSeparator(data[end])); end++ {
		switch data[end] {
		case '"':
			end = closingQuote(data, end+1)
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		}
	}
	return data[:end:end], skipSeparators(data[end:])
}

func closingQuote(data []byte, from int) int {
	for {
		offset := bytes.IndexByte(data[from:], '"')
		if offset < 0 {
			return len(data) - 1
		}
		quote, backslashes := from+offset, 0
		for data[quote-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return quote
		}
		from = quote + 1
	}
}

// unquote returns the text of a string, and nil for any other value.
func unquote(value []byte) []byte {
	if text, plain := plainText(value); plain {
		return text
	}
	var text string
	if json.Unmarshal(value, &text) != nil {
		return nil
	}
	return []byte(text)
}

// plainText returns the text of a string that has no escapes. It accepts any bytes.
func plainText(value []byte) ([]byte, bool) {
	if len(value) < 2 || value[0] != '"' || value[len(value)-1] != '"' {
		return nil, false
	}
	text := value[1 : len(value)-1]
	return text, isPlain(text)
}

// isPlain reports whether text is ASCII that stands for itself between quotes.
func isPlain[Text string | []byte](text Text) bool {
	for i := range len(text) {
		if b := text[i]; b < ' ' || b == '"' || b == '\\' || b >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

func nilIfNull(value []byte) json.RawMessage {
	if string(value) == "null" {
		return nil
	}
	return value
}
