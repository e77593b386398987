package native

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/host/protocol"
)

const maxCodeBytes = ledger.MaxNameBytes

// tokenInLine finds the token in a message that cannot be decoded.
var tokenInLine = regexp.MustCompile(`"token"\s*:\s*"([\w-]{21,30})"`)

// message is one line of /v1/send.
type message struct {
	Token       string            `json:"token"`
	Get         []ledger.Key      `json:"get"`
	Range       *rangeQuery       `json:"range"`
	Find        *contract.Find    `json:"find"`
	Transaction *string           `json:"transaction"`
	Success     *contract.Effects `json:"success"`
	Error       *reportedError    `json:"error"`
	Used        []string          `json:"used"`
}

type rangeQuery struct {
	Contract string `json:"contract"`
	Prefix   string `json:"prefix"`
	Start    string `json:"start"`
	End      string `json:"end"`
	After    string `json:"after"`
	Limit    int    `json:"limit"`
}

type reportedError struct {
	Kind     string          `json:"kind"`
	Code     string          `json:"code"`
	Message  string          `json:"message"`
	Audience ledger.Audience `json:"audience"`
}

// decode fills in the token even where the rest is wrong, if it can.
func (m *message) decode(line []byte) error {
	if m.readPlain(line) && m.Success != nil {
		return nil
	}
	*m = message{}
	if err := jsonx.Unmarshal(line, m); err != nil {
		if found := tokenInLine.FindSubmatch(line); m.Token == "" && found != nil {
			m.Token = string(found[1])
		}
		return err
	}
	kinds := 0
	members := [...]bool{
		m.Get != nil, m.Range != nil, m.Find != nil, m.Transaction != nil, m.Success != nil, m.Error != nil,
	}
	for _, present := range members {
		if present {
			kinds++
		}
	}
	if kinds != 1 {
		return errors.New("it needs exactly one of get, range, find, transaction, success and error")
	}
	if e := m.Error; e != nil && e.Kind != "refusal" && e.Kind != "recoverable" && e.Kind != "fatal" {
		return fmt.Errorf("an error's kind is refusal, recoverable or fatal, not %q", e.Kind)
	}
	return nil
}

func (m *message) isRead() bool { return m.Success == nil && m.Error == nil }

// outcome is for a message that is not a read.
func (m *message) outcome() *contract.Outcome {
	if m.Success != nil {
		return &contract.Outcome{Effects: *m.Success, Used: m.Used}
	}
	code := protocol.Storable(m.Error.Code, maxCodeBytes)
	text := protocol.Storable(m.Error.Message, ledger.MaxMessageBytes)
	if m.Error.Kind == "refusal" {
		refusal := &ledger.Error{Code: cmp.Or(code, "refused"), Message: text, Audience: m.Error.Audience}
		return &contract.Outcome{Used: m.Used, Refusal: refusal}
	}
	failure := &contract.Failure{Code: cmp.Or(code, "contract_error"), Message: text, Fatal: m.Error.Kind == "fatal"}
	return &contract.Outcome{Used: m.Used, Failure: failure}
}

// appendLine encodes a delivery. It is written by hand because every call passes here: see BenchmarkEncoding.
// Args and values hold no line break, since the ledger keeps them without white space.
func appendLine(b []byte, d *protocol.Delivery) []byte {
	b = append(b, `{"calls":[`...)
	for i := range d.Calls {
		call := &d.Calls[i]
		b = d.AppendToken(append(comma(b, i), `{"token":"`...), i)
		b = hex.AppendEncode(append(b, `","id":"`...), call.TransactionID[:])
		b = jsonx.AppendString(append(b, `","code":`...), call.Code)
		b = jsonx.AppendString(append(b, `,"action":`...), call.Action)
		b = jsonx.AppendString(append(b, `,"sender":`...), call.Sender)
		b = appendValue(append(b, `,"args":`...), call.Args)
		if call.Private {
			b = append(b, `,"private":true`...)
		}
		b = appendTime(append(b, `,"time":`...), call.Time)
		b = append(hex.AppendEncode(append(b, `,"seed":"`...), call.Seed[:]), `"}`...)
	}
	b = append(b, ']')
	if len(d.Values) > 0 {
		b = append(b, `,"values":{`...)
		for i, item := range d.Values {
			b = appendValue(append(jsonx.AppendString(comma(b, i), item.Key), ':'), item.Value)
		}
		b = append(b, '}')
	}
	return append(b, '}', '\n')
}

func appendRejection(b []byte, rejected *protocol.Rejection) []byte {
	// The message may quote a contract's bytes, and the encoder refuses invalid UTF-8.
	valid := protocol.Rejection{Code: rejected.Code, Message: strings.ToValidUTF8(rejected.Message, "\uFFFD")}
	return appendJSONLine(b, map[string]protocol.Rejection{"error": valid})
}

func appendJSONLine(b []byte, value any) []byte {
	return append(append(b, jsonx.MustMarshal(value)...), '\n')
}

func appendValue(b []byte, value jsonx.Raw) []byte { return append(b, orNull(value)...) }

var null = jsonx.Raw("null")

func orNull(value jsonx.Raw) jsonx.Raw {
	if len(value) == 0 {
		return null
	}
	return value
}

// appendTime always writes six decimals, which spares contracts a lenient parser.
func appendTime(b []byte, t time.Time) []byte {
	b = t.UTC().Truncate(time.Second).AppendFormat(append(b, '"'), time.RFC3339) // the fast layout
	point := len(b) - 1
	b = strconv.AppendInt(b[:point], int64(1e6+t.Nanosecond()/1e3), 10)
	b[point] = '.'
	return append(b, 'Z', '"')
}

func comma(b []byte, index int) []byte {
	if index > 0 {
		return append(b, ',')
	}
	return b
}
