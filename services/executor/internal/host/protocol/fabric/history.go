package fabric

import (
	"github.com/hyperledger/fabric-protos-go-apiv2/ledger/queryresult"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/indenture/indenture/internal/ledger"
	rules "github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// history opens the writes to a key of the world state, newest first.
func (v view) history(key string) (iterator, error) {
	stored, err := rules.StoredKey(rules.StatePrefix, key)
	// A key that the ledger cannot hold has never been written.
	return &revisions{key: v.own(stored), before: contract.Newest, ended: err != nil}, nil
}

type revisions struct {
	key    ledger.Key
	before int64
	page   []contract.Revision
	ended  bool
}

func (r *revisions) next(v view, want int) (proto.Message, error) {
	if len(r.page) == 0 && !r.ended {
		size := min(max(want, 1), ledger.MaxRangeItems)
		page, err := v.reader.History(v.ctx, r.key, r.before, size)
		if err != nil {
			return nil, err
		}
		r.page, r.ended = page, len(page) < size
	}
	if len(r.page) == 0 {
		return nil, nil
	}
	revision := r.page[0]
	r.page, r.before = r.page[1:], revision.Position
	txID, at := rules.Stamp(revision.Receipt)
	return &queryresult.KeyModification{
		TxId: txID, Timestamp: timestamppb.New(at),
		Value: rules.ValueOf(revision.Value), IsDelete: revision.Value == nil,
	}, nil
}
