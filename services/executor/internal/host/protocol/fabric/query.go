package fabric

import (
	"errors"
	"slices"

	"github.com/hyperledger/fabric-protos-go-apiv2/ledger/queryresult"
	"github.com/hyperledger/fabric-protos-go-apiv2/peer"
	"google.golang.org/protobuf/proto"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/abi"
	rules "github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/internal/ledger/fabric/mango"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// query opens a CouchDB query on the world state, or on a private collection.
func (v view) query(collection, text string, page *peer.QueryMetadata) (iterator, error) {
	query, err := mango.Parse(text)
	if err != nil {
		return nil, queryError(err)
	}
	indexes := slices.DeleteFunc(slices.Clone(v.Fabric.Definition.Indexes), func(index mango.Index) bool {
		return index.Collection != collection
	})
	rows, err := query.Open(indexes, page.GetBookmark())
	if err != nil {
		return nil, queryError(err)
	}
	if collection == "" {
		return &matches{rows: rows, prefix: rules.StatePrefix}, nil
	}
	if _, held := v.privateRange(collection, "", ""); !held {
		return &matches{}, nil
	}
	return &matches{rows: rows, prefix: rules.PrivatePrefix(collection)}, nil
}

// queryError tells the chaincode of a fault that CouchDB would find too. What only this ledger cannot do ends the call,
// since chaincode that went on could give another result than on a peer.
func queryError(err error) error {
	if _, unsupported := errors.AsType[*mango.Unsupported](err); unsupported {
		return ledger.Refuse("unsupported_query", err)
	}
	return tell("%v", err)
}

// matches iterates over a query's rows. It has none for a collection that the peer does not hold.
type matches struct {
	rows   *mango.Rows
	prefix string
}

func (m *matches) next(v view, want int) (proto.Message, error) {
	if m.rows == nil {
		return nil, nil
	}
	record, err := m.rows.Next(documents{v, m.prefix}, &v.queryWork, want)
	if _, unsupported := errors.AsType[*mango.Unsupported](err); unsupported {
		return nil, queryError(err)
	}
	if err != nil || record == nil {
		return nil, err
	}
	return &queryresult.KV{Namespace: v.Fabric.Definition.Chaincode, Key: record.Key, Value: record.Value}, nil
}

func (m *matches) bookmark(view) (string, error) { return m.rows.Bookmark(), nil }

// documents is the mango.Source of the keys under a prefix. Its reads are tracked, so a query meets no phantom.
type documents struct {
	v      view
	prefix string
}

func (d documents) Scan(start, end string, limit int) ([]mango.Record, error) {
	keys := rules.StoredRange(d.v.Receiver, d.prefix, start, end)
	if keys.End <= keys.Start {
		return nil, nil
	}
	items, err := d.v.reader.Range(d.v.ctx, keys, limit)
	return d.records(items), err
}

func (d documents) Find(
	index *mango.Index, stretch mango.Stretch, descending bool, cursor string, limit int,
) ([]mango.Record, string, error) {
	items, next, err := d.v.reader.(contract.Finder).Find(d.v.ctx, &contract.Find{
		IndexID: index.ID(), Limit: limit,
		Selection: abi.Selection{Stretch: stretch, Descending: descending, After: cursor},
	})
	return d.records(items), next, err
}

func (d documents) records(items []contract.Item) []mango.Record {
	records := make([]mango.Record, len(items))
	for i, item := range items {
		records[i] = mango.Record{Key: rules.KeyOf(d.prefix, item.Key), Value: rules.ValueOf(item.Value)}
	}
	return records
}
