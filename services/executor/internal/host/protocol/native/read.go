package native

import (
	"cmp"
	"context"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

const defaultRangeItems = 100

// readResult is what a read found. It is encoded later, because a large one must first wait for a slot.
// Values and ranges are encoded by hand, since most calls read them: see BenchmarkEncoding.
type readResult struct {
	bytes  int
	append func(b []byte) []byte
}

func read(ctx context.Context, reader contract.Reader, receiver string, m *message) (readResult, error) {
	switch {
	case m.Range != nil:
		return readRange(ctx, reader, receiver, m.Range)
	case m.Find != nil:
		return readFind(ctx, reader, m.Find)
	case m.Transaction != nil:
		return readTransaction(ctx, reader, *m.Transaction)
	}
	for i := range m.Get {
		m.Get[i].Contract = cmp.Or(m.Get[i].Contract, receiver)
	}
	values, err := reader.Get(ctx, m.Get...)
	if err != nil {
		return readResult{}, err
	}
	size := 0
	for _, value := range values {
		size += len(value)
	}
	// The reader counts a key once, however often it is named.
	if size > ledger.MaxReadBytes {
		return readResult{}, ledger.Refuse("limit_exceeded/read_bytes", ledger.MaxReadBytes)
	}
	return readResult{size, func(b []byte) []byte {
		b = append(b, `{"values":[`...)
		for i, value := range values {
			b = appendValue(comma(b, i), value)
		}
		return append(b, "]}\n"...)
	}}, nil
}

func readRange(ctx context.Context, reader contract.Reader, receiver string, query *rangeQuery) (readResult, error) {
	keys := ledger.Range{Contract: cmp.Or(query.Contract, receiver)}
	if query.Prefix != "" {
		keys = ledger.PrefixRange(keys.Contract, query.Prefix)
	}
	keys.Start = max(keys.Start, query.Start)
	limit := cmp.Or(query.Limit, defaultRangeItems)
	items, err := reader.Range(ctx, keys.After(query.After).Before(query.End), limit)
	if len(items) == limit {
		return pageOf(items, items[limit-1].Key), err
	}
	return pageOf(items, ""), err
}

func pageOf(items []contract.Item, next string) readResult {
	size := 0
	for _, item := range items {
		size += len(item.Key) + len(item.Value)
	}
	return readResult{size, func(b []byte) []byte {
		b = append(b, `{"items":[`...)
		for i, item := range items {
			b = jsonx.AppendString(append(comma(b, i), `{"key":`...), item.Key)
			b = append(appendValue(append(b, `,"value":`...), item.Value), '}')
		}
		if next == "" {
			return append(b, "],\"next\":null}\n"...)
		}
		return append(jsonx.AppendString(append(b, `],"next":`...), next), "}\n"...)
	}}
}

// pastTransaction is the part of a receipt that a contract may read.
type pastTransaction struct {
	ID      ledger.Hash  `json:"id"`
	Sender  string       `json:"sender"`
	Status  string       `json:"status"`
	Time    jsonx.Raw    `json:"time"`
	Actions []pastAction `json:"actions"`
	Result  jsonx.Raw    `json:"result"`
}

type pastAction struct {
	Contract string    `json:"contract"`
	Action   string    `json:"action"`
	Args     jsonx.Raw `json:"args"`
}

func readTransaction(ctx context.Context, reader contract.Reader, text string) (readResult, error) {
	var found *pastTransaction
	size := 0
	// A malformed id is answered like one that no transaction has.
	if id, malformed := ledger.ParseHash(text); malformed == nil {
		receipt, err := reader.Transaction(ctx, id)
		if err != nil {
			return readResult{}, err
		}
		if receipt != nil {
			found, size = pastTransactionOf(receipt), receipt.SizeBytes+len(receipt.Result)
		}
	}
	return readResult{size, func(b []byte) []byte {
		return appendJSONLine(b, map[string]*pastTransaction{"transaction": found})
	}}, nil
}

func pastTransactionOf(receipt *ledger.Receipt) *pastTransaction {
	past := &pastTransaction{
		ID: receipt.ID, Sender: receipt.Sender, Status: string(receipt.Status),
		Time: appendTime(nil, receipt.Time), Result: orNull(receipt.Result),
	}
	for _, trace := range receipt.Actions {
		if trace.Depth == 0 {
			past.Actions = append(past.Actions, pastAction{trace.Code, trace.Action, orNull(trace.Args)})
		}
	}
	return past
}
