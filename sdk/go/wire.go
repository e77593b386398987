package indenture

import (
	"encoding/json"
	"fmt"
	"unicode/utf8"
)

const (
	maxMessageBytes = 4096
	// maxEndingBytes is far above what a transaction may do. The executor would refuse a much larger request whole,
	// with the endings of other calls in it.
	maxEndingBytes = 8 << 20
)

// decodeLine cuts a line of the stream into its calls and the values that came with them.
func decodeLine(line []byte) (calls []byte, values map[string]json.RawMessage) {
	values = map[string]json.RawMessage{}
	for name, member := range members(line) {
		switch string(name) {
		case "calls":
			calls = member
		case "values":
			for key, value := range members(member) {
				values[string(key)] = nilIfNull(value)
			}
		}
	}
	return calls, values
}

// decode fills in the call, and returns its token, still in quotes.
func (c *Call) decode(object []byte) (token []byte, err error) {
	for name, value := range members(object) {
		switch string(name) {
		case "token":
			token = value
		case "id":
			c.ID = string(unquote(value))
		case "code":
			c.Code = string(unquote(value))
		case "action":
			c.Action = string(unquote(value))
		case "sender":
			c.Sender = string(unquote(value))
		case "args":
			c.Args = value
		case "time":
			err = c.Time.UnmarshalJSON(value)
		case "private":
			c.Private = string(value) == "true"
		case "seed":
			c.random.seedHex = unquote(value)
		}
	}
	if token == nil || err != nil {
		return nil, fmt.Errorf("the executor sent a call without a token or a time (transaction %q)", c.ID)
	}
	return token, nil
}

// encodeEnding returns the line that ends the call, with failure unless that is nil, and whether it is a success.
func (c *Call) encodeEnding(token []byte, failure *Error) (line []byte, succeeded bool) {
	b := append(append(make([]byte, 0, 640), `{"token":`...), token...)
	if failure == nil {
		success, err := c.appendTo(append(b, `,"success":`...))
		if len(success) > maxEndingBytes {
			err = Refuse("limit_exceeded", "the call's effects are too large")
		}
		if err != nil {
			return c.encodeEnding(token, c.failure(err))
		}
		b = success
	} else {
		b = appendString(append(b, `,"error":{"kind":`...), string(failure.Kind))
		b = appendString(append(b, `,"code":`...), failure.Code)
		b = append(appendString(append(b, `,"message":`...), cutMessage(failure.Message)), '}')
	}
	b = append(b, `,"used":[`...)
	for key := range c.used {
		b = append(appendString(b, key), ',')
	}
	return append(closeWith(b, ']'), '}', '\n'), failure == nil
}

func (e *effects) appendTo(b []byte) ([]byte, error) {
	b = append(b, `{"writes":{`...)
	for key, value := range e.writes {
		b = append(appendValue(append(appendString(b, key), ':'), value), ',')
	}
	b = append(closeWith(b, '}'), `,"events":[`...)
	for _, event := range e.events {
		b = appendString(append(b, `{"event":`...), event.Event.Event)
		b = appendValue(append(b, `,"args":`...), event.Args)
		if event.audience != nil {
			b = event.audience.appendTo(append(b, `,"audience":`...))
		}
		b = append(b, '}', ',')
	}
	b = appendStrings(append(closeWith(b, ']'), `,"notify":`...), e.notify)
	if e.result != nil {
		b = append(append(b, `,"result":`...), e.result...)
	}
	b = e.appendAudiences(b)
	if len(e.inline)+len(e.cancel)+len(e.schedule) == 0 {
		return append(b, '}'), nil
	}
	rest, err := marshal(struct {
		Inline   []Action    `json:"inline,omitempty"`
		Cancel   []string    `json:"cancel,omitempty"`
		Schedule []scheduled `json:"schedule,omitempty"`
	}{e.inline, e.cancel, e.schedule})
	if err != nil {
		return nil, err
	}
	return append(append(b, ','), rest[1:]...), nil
}

func (e *effects) appendAudiences(b []byte) []byte {
	if len(e.audiences) > 0 {
		b = append(b, `,"audiences":{`...)
		for key, audience := range e.audiences {
			if e.writes[key] != nil { // a deletion is for those who saw the value
				b = append(audience.appendTo(append(appendString(b, key), ':')), ',')
			}
		}
		b = closeWith(b, '}')
	}
	if e.resultAudience != nil && e.result != nil {
		b = e.resultAudience.appendTo(append(b, `,"result_audience":`...))
	}
	if len(e.shared) > 0 {
		b = appendStrings(append(b, `,"audience":`...), e.shared)
	}
	if e.disclose {
		b = append(b, `,"disclose":true`...)
	}
	return b
}

func appendStrings(b []byte, texts []string) []byte {
	b = append(b, '[')
	for _, text := range texts {
		b = append(appendString(b, text), ',')
	}
	return closeWith(b, ']')
}

func appendValue(b []byte, value json.RawMessage) []byte {
	if value == nil {
		return append(b, "null"...)
	}
	return append(b, value...)
}

func cutMessage(message string) string {
	if len(message) <= maxMessageBytes {
		return message
	}
	end := maxMessageBytes
	for end > 0 && !utf8.RuneStart(message[end]) {
		end--
	}
	return message[:end]
}
