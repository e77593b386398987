package host

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"time"

	"github.com/indenture/indenture/internal/jsonx"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

const maxCodeBytes = ledger.MaxNameBytes

// tokenInLine finds out whose message it was that cannot be decoded.
var tokenInLine = regexp.MustCompile(`"token"\s*:\s*"([\w-]{21,30})"`)

// message is one line of /v1/send.
type message struct {
	Token       string            `json:"token"`
	Get         []ledger.Key      `json:"get"`
	Range       *rangeQuery       `json:"range"`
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
	Kind    string `json:"kind"`
	Code    string `json:"code"`
	Message string `json:"message"`
}

// decode fills in the token even where the rest is wrong, if it can.
func (m *message) decode(line []byte) error {
	if err := jsonx.Unmarshal(line, m); err != nil {
		if found := tokenInLine.FindSubmatch(line); m.Token == "" && found != nil {
			m.Token = string(found[1])
		}
		return err
	}
	kinds := 0
	for _, present := range [...]bool{m.Get != nil, m.Range != nil, m.Transaction != nil, m.Success != nil, m.Error != nil} {
		if present {
			kinds++
		}
	}
	if kinds != 1 {
		return errors.New("it needs exactly one of get, range, transaction, success and error")
	}
	if e := m.Error; e != nil && e.Kind != "refusal" && e.Kind != "recoverable" && e.Kind != "fatal" {
		return fmt.Errorf("an error's kind is refusal, recoverable or fatal, not %q", e.Kind)
	}
	return nil
}

// outcome is nil for a read.
func (m *message) outcome() *contract.Outcome {
	if m.Success != nil {
		return &contract.Outcome{Effects: *m.Success, Used: m.Used}
	}
	if m.Error == nil {
		return nil
	}
	code, text := storable(m.Error.Code, maxCodeBytes), storable(m.Error.Message, ledger.MaxMessageBytes)
	if m.Error.Kind == "refusal" {
		return &contract.Outcome{Used: m.Used, Refusal: &ledger.Error{Code: cmp.Or(code, "refused"), Message: text}}
	}
	return &contract.Outcome{Used: m.Used, Failure: &contract.Failure{Code: cmp.Or(code, "contract_error"), Message: text, Fatal: m.Error.Kind == "fatal"}}
}

// appendLine spells an exchange out for the stream. Args and values hold no line break, since the
// ledger keeps them without white space.
func appendLine(b []byte, x *exchange) []byte {
	b = append(b, `{"calls":[`...)
	for i := range x.calls {
		call := &x.calls[i]
		b = strconv.AppendInt(append(append(comma(b, i), `{"token":"`...), x.id...), int64(i), 10)
		b = hex.AppendEncode(append(b, `","id":"`...), call.TransactionID[:])
		b = jsonx.AppendString(append(b, `","code":`...), call.Code)
		b = jsonx.AppendString(append(b, `,"action":`...), call.Action)
		b = jsonx.AppendString(append(b, `,"sender":`...), call.Sender)
		b = appendValue(append(b, `,"args":`...), call.Args)
		b = appendTime(append(b, `,"time":`...), call.Time)
		b = append(hex.AppendEncode(append(b, `,"seed":"`...), call.Seed[:]), `"}`...)
	}
	b = append(b, ']')
	if len(x.values) > 0 {
		b = append(b, `,"values":{`...)
		for i, item := range x.values {
			b = appendValue(append(jsonx.AppendString(comma(b, i), item.Key), ':'), item.Value)
		}
		b = append(b, '}')
	}
	return append(b, '}', '\n')
}

func appendError(b []byte, code, text string) []byte {
	b = jsonx.AppendString(append(b, `{"error":{"code":`...), code)
	return append(jsonx.AppendString(append(b, `,"message":`...), text), "}}\n"...)
}

func appendValue(b []byte, value jsonx.Raw) []byte {
	if len(value) == 0 {
		return append(b, "null"...)
	}
	return append(b, value...)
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
