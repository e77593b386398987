package fabric

import (
	"cmp"
	"math"
	"strconv"

	"github.com/hyperledger/fabric-protos-go-apiv2/ledger/queryresult"
	"github.com/hyperledger/fabric-protos-go-apiv2/peer"
	"google.golang.org/protobuf/proto"

	"github.com/indenture/indenture/internal/ledger"
	rules "github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

const (
	// resultsPerAnswer is a peer's. A page is one answer, whatever its size.
	resultsPerAnswer = 100
	// maxCursors bounds the iterators of a call that are neither closed nor at their end.
	maxCursors = 256
)

// iterator yields the results of a range, a query or a history.
type iterator interface {
	// next returns nil at the end. want is how many more results this request may take, with this one.
	next(v view, want int) (proto.Message, error)
}

// pager is an iterator that was opened for one page.
type pager interface {
	// bookmark is called once, after the page's last result.
	bookmark(v view) (string, error)
}

// cursor is an iterator that has further results for the chaincode.
type cursor struct {
	iterator
	// ahead is the result that showed that there are more.
	ahead []*peer.QueryResultBytes
}

func (v view) getRange(request *peer.GetStateByRange) ([]byte, error) {
	page, err := v.beforeQuery(request.GetCollection(), request.GetMetadata())
	if err != nil {
		return nil, err
	}
	var results iterator
	if collection := request.GetCollection(); collection != "" {
		results, err = v.scanPrivate(collection, request.GetStartKey(), request.GetEndKey())
	} else {
		start := cmp.Or(page.GetBookmark(), request.GetStartKey())
		keys := rules.StoredRange(v.Receiver, rules.StatePrefix, start, request.GetEndKey())
		results = &stateRange{scanner{keys: keys}}
	}
	if err != nil {
		return nil, err
	}
	return v.open(results, page)
}

func (v view) getQueryResult(request *peer.GetQueryResult) ([]byte, error) {
	page, err := v.beforeQuery(request.GetCollection(), request.GetMetadata())
	if err != nil {
		return nil, err
	}
	results, err := v.query(request.GetCollection(), request.GetQuery(), page)
	if err != nil {
		return nil, err
	}
	return v.open(results, page)
}

func (v view) getHistory(request *peer.GetHistoryForKey) ([]byte, error) {
	results, err := v.history(request.GetKey())
	if err != nil {
		return nil, err
	}
	return v.open(results, nil)
}

// beforeQuery says why the call may not make a range or a query. page is nil unless that is paginated.
func (v view) beforeQuery(collection string, metadata []byte) (page *peer.QueryMetadata, err error) {
	page = &peer.QueryMetadata{}
	switch err := decode(metadata, page); {
	case err != nil:
		return nil, err
	case collection != "": // no shim asks for a page of private data
		return nil, v.beforePrivateQuery(collection)
	case page.GetPageSize() == 0 && page.GetBookmark() == "":
		return nil, nil
	}
	return page, v.beforePaginatedQuery()
}

// open answers with an iterator's first results. Its id is a count, so that every run sees the same.
func (v view) open(results iterator, page *peer.QueryMetadata) ([]byte, error) {
	v.cursorIDs++
	id := strconv.Itoa(v.cursorIDs)
	if page == nil {
		return v.advance(id, &cursor{iterator: results})
	}
	size := int(page.GetPageSize())
	if size <= 0 {
		size = math.MaxInt32
	}
	taken, err := v.take(results, nil, size)
	if err != nil {
		return nil, err
	}
	bookmark, err := results.(pager).bookmark(v)
	if err != nil {
		return nil, err
	}
	count := int32(len(taken))
	metadata, err := proto.Marshal(&peer.QueryResponseMetadata{FetchedRecordsCount: count, Bookmark: bookmark})
	if err != nil {
		return nil, err
	}
	return proto.Marshal(&peer.QueryResponse{Id: id, Results: taken, Metadata: metadata})
}

func (v view) nextBatch(request *peer.QueryStateNext) ([]byte, error) {
	open := v.cursors[request.GetId()]
	if open == nil {
		return nil, tell("query iterator not found")
	}
	delete(v.cursors, request.GetId())
	return v.advance(request.GetId(), open)
}

func (v view) closeCursor(request *peer.QueryStateClose) ([]byte, error) {
	delete(v.cursors, request.GetId())
	return proto.Marshal(&peer.QueryResponse{Id: request.GetId()})
}

// advance answers with a cursor's next results, and keeps it if there are more.
func (v view) advance(id string, open *cursor) ([]byte, error) {
	taken, err := v.take(open, open.ahead, resultsPerAnswer+1)
	if err != nil {
		return nil, err
	}
	answer := &peer.QueryResponse{Id: id, Results: taken}
	if len(taken) > resultsPerAnswer {
		if len(v.cursors) == maxCursors {
			return nil, ledger.Refuse("limit_exceeded/shim_iterators", maxCursors)
		}
		if v.cursors == nil {
			v.cursors = map[string]*cursor{}
		}
		open.ahead, v.cursors[id] = []*peer.QueryResultBytes{taken[resultsPerAnswer]}, open
		answer.Results, answer.HasMore = taken[:resultsPerAnswer], true
	}
	return proto.Marshal(answer)
}

// take adds results to taken until there are count of them, or no more.
func (v view) take(results iterator, taken []*peer.QueryResultBytes, count int) ([]*peer.QueryResultBytes, error) {
	for size := 0; len(taken) < count; {
		result, err := results.next(v, count-len(taken))
		if err != nil || result == nil {
			return taken, err
		}
		encoded, err := proto.Marshal(result)
		if err != nil {
			return nil, err
		}
		if size += len(encoded); size > maxTrafficBytes {
			return nil, v.count(0, 0, size)
		}
		taken = append(taken, &peer.QueryResultBytes{ResultBytes: encoded})
	}
	return taken, nil
}

// scanner reads a range of the ledger page by page. A key that it has not come to cannot make the call stale.
type scanner struct {
	keys  ledger.Range
	page  []contract.Item
	ended bool
}

// item returns nil at the end. want is the size of the page, if one has to be read.
func (s *scanner) item(v view, want int) (*contract.Item, error) {
	if backwards := s.keys.End != "" && s.keys.End <= s.keys.Start; len(s.page) == 0 && !s.ended && !backwards {
		size := min(max(want, 1), ledger.MaxRangeItems)
		page, err := v.reader.Range(v.ctx, s.keys, size)
		if err != nil {
			return nil, err
		}
		if s.page, s.ended = page, len(page) < size; !s.ended {
			s.keys = s.keys.After(page[size-1].Key)
		}
	}
	if len(s.page) == 0 {
		return nil, nil
	}
	item := &s.page[0]
	s.page = s.page[1:]
	return item, nil
}

// stateRange iterates over the public state.
type stateRange struct{ scanner }

func (r *stateRange) next(v view, want int) (proto.Message, error) {
	item, err := r.item(v, want)
	if item == nil {
		return nil, err
	}
	return &queryresult.KV{
		Namespace: v.Fabric.Definition.Chaincode, Key: rules.KeyOf(rules.StatePrefix, item.Key),
		Value: rules.ValueOf(item.Value),
	}, nil
}

// bookmark is the key with which the next page begins. It is empty if there is none.
func (r *stateRange) bookmark(v view) (string, error) {
	item, err := r.item(v, 1)
	if item == nil {
		return "", err
	}
	return rules.KeyOf(rules.StatePrefix, item.Key), nil
}
