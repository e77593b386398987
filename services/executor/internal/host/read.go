package host

import (
	"cmp"
	"context"

	"github.com/indenture/indenture/internal/jsonx"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

const defaultRangeItems = 100

// reading is what a read found, not yet encoded, since it may first have to wait for memory.
type reading struct {
	bytes  int
	append func(b []byte) []byte
}

func read(ctx context.Context, reader contract.Reader, receiver string, m *message) (reading, error) {
	switch {
	case m.Range != nil:
		return readRange(ctx, reader, receiver, m.Range)
	case m.Transaction != nil:
		return readTransaction(ctx, reader, *m.Transaction)
	}
	for i := range m.Get {
		m.Get[i].Contract = cmp.Or(m.Get[i].Contract, receiver)
	}
	values, err := reader.Get(ctx, m.Get...)
	if err != nil {
		return reading{}, err
	}
	size := 0
	for _, value := range values {
		size += len(value)
	}
	// The reader counts a key once, however often it is named.
	if size > ledger.MaxReadBytes {
		return reading{}, ledger.Refuse("limit_exceeded/read_bytes", ledger.MaxReadBytes)
	}
	return reading{size, func(b []byte) []byte {
		b = append(b, `{"values":[`...)
		for i, value := range values {
			b = appendValue(comma(b, i), value)
		}
		return append(b, "]}\n"...)
	}}, nil
}

func readRange(ctx context.Context, reader contract.Reader, receiver string, query *rangeQuery) (reading, error) {
	keys := ledger.Range{Contract: cmp.Or(query.Contract, receiver)}
	if query.Prefix != "" {
		keys = ledger.PrefixRange(keys.Contract, query.Prefix)
	}
	keys.Start = max(keys.Start, query.Start)
	limit := cmp.Or(query.Limit, defaultRangeItems)
	items, err := reader.Range(ctx, keys.After(query.After).Before(query.End), limit)
	if err != nil {
		return reading{}, err
	}
	size := 0
	for _, item := range items {
		size += len(item.Key) + len(item.Value)
	}
	return reading{size, func(b []byte) []byte {
		b = append(b, `{"items":[`...)
		for i, item := range items {
			b = jsonx.AppendString(append(comma(b, i), `{"key":`...), item.Key)
			b = append(appendValue(append(b, `,"value":`...), item.Value), '}')
		}
		if len(items) < limit {
			return append(b, "],\"next\":null}\n"...)
		}
		return append(jsonx.AppendString(append(b, `],"next":`...), items[limit-1].Key), "}\n"...)
	}}, nil
}

func readTransaction(ctx context.Context, reader contract.Reader, text string) (reading, error) {
	var receipt *ledger.Receipt
	// What is no id names no transaction.
	if id, malformed := ledger.ParseHash(text); malformed == nil {
		var err error
		if receipt, err = reader.Transaction(ctx, id); err != nil {
			return reading{}, err
		}
	}
	if receipt == nil {
		return reading{0, func(b []byte) []byte { return append(b, "{\"transaction\":null}\n"...) }}, nil
	}
	return reading{receipt.SizeBytes + len(receipt.Result), func(b []byte) []byte {
		b = jsonx.AppendString(append(b, `{"transaction":{"id":`...), receipt.ID.String())
		b = jsonx.AppendString(append(b, `,"sender":`...), receipt.Sender)
		b = jsonx.AppendString(append(b, `,"status":`...), string(receipt.Status))
		b = append(appendTime(append(b, `,"time":`...), receipt.Time), `,"actions":[`...)
		count := 0
		for _, trace := range receipt.Actions {
			if trace.Depth == 0 {
				b = jsonx.AppendString(append(comma(b, count), `{"contract":`...), trace.Code)
				b = jsonx.AppendString(append(b, `,"action":`...), trace.Action)
				b = append(appendValue(append(b, `,"args":`...), trace.Args), '}')
				count++
			}
		}
		return append(appendValue(append(b, `],"result":`...), receipt.Result), "}}\n"...)
	}}, nil
}
