package fabric

import (
	"github.com/hyperledger/fabric-protos-go-apiv2/peer"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/indenture/indenture/internal/ledger"
)

// maxFields bounds the items of a request's own lists. Two bytes of one can decode to a hundred.
const maxFields = 2 * ledger.MaxReads

// request says how one type of message is answered.
type request struct {
	answer func(v view, payload []byte) ([]byte, error)
	// repeatable is set if answering it a second time leaves no further trace in the attempt.
	repeatable bool
}

var requests = map[peer.ChaincodeMessage_Type]request{
	peer.ChaincodeMessage_GET_STATE:             {decoded(view.getState), true},
	peer.ChaincodeMessage_GET_STATE_MULTIPLE:    {decoded(view.getStates), true},
	peer.ChaincodeMessage_GET_STATE_METADATA:    {decoded(view.getStateMetadata), true},
	peer.ChaincodeMessage_PUT_STATE:             {decoded(view.putState), true},
	peer.ChaincodeMessage_DEL_STATE:             {decoded(view.deleteState), true},
	peer.ChaincodeMessage_PUT_STATE_METADATA:    {decoded(view.putStateMetadata), true},
	peer.ChaincodeMessage_WRITE_BATCH_STATE:     {decoded(view.writeBatch), true},
	peer.ChaincodeMessage_GET_PRIVATE_DATA_HASH: {decoded(view.getStateHash), false},
	peer.ChaincodeMessage_PURGE_PRIVATE_DATA:    {decoded(view.purgeState), false},
	peer.ChaincodeMessage_GET_STATE_BY_RANGE:    {decoded(view.getRange), false},
	peer.ChaincodeMessage_GET_QUERY_RESULT:      {decoded(view.getQueryResult), false},
	peer.ChaincodeMessage_GET_HISTORY_FOR_KEY:   {decoded(view.getHistory), false},
	peer.ChaincodeMessage_QUERY_STATE_NEXT:      {decoded(view.nextBatch), false},
	peer.ChaincodeMessage_QUERY_STATE_CLOSE:     {decoded(view.closeCursor), false},
	peer.ChaincodeMessage_INVOKE_CHAINCODE:      {view.invoke, false},
}

func decoded[M any, P interface {
	*M
	proto.Message
}](answer func(view, P) ([]byte, error)) func(view, []byte) ([]byte, error) {
	return func(v view, payload []byte) ([]byte, error) {
		message := P(new(M))
		if err := decode(payload, message); err != nil {
			return nil, err
		}
		return answer(v, message)
	}
}

// decode leaves out the library's own error, whose wording varies between builds on purpose.
func decode(payload []byte, message proto.Message) error {
	for rest, count := payload, 0; len(rest) > 0; count++ {
		_, _, size := protowire.ConsumeField(rest)
		if size < 0 {
			break
		}
		if count == maxFields {
			return ledger.Refuse("limit_exceeded/shim_items", maxFields)
		}
		rest = rest[size:]
	}
	if proto.Unmarshal(payload, message) != nil {
		return tell("unmarshal failed: the payload is no %s, or has text that is not UTF-8", proto.MessageName(message))
	}
	return nil
}

// usage is what a call has done so far, of the things that a peer does not let it mix. A peer also counts what
// other chaincodes of the transaction have done. That cannot be, since a validator may run only one of them.
type usage struct{ wrote, paginated, queriedPrivate bool }

func (v view) beforeWrite() error {
	switch {
	case v.usage.queriedPrivate:
		return v.unsupported("Transaction has already performed queries on pvt data. Writes are not allowed")
	case v.usage.paginated:
		return v.unsupported("Transaction has already performed a paginated query. Writes are not allowed")
	}
	v.usage.wrote = true
	return nil
}

func (v view) beforePaginatedQuery() error {
	if v.usage.wrote {
		return v.unsupported("Paginated queries are supported only in a read-only transaction")
	}
	v.usage.paginated = true
	return nil
}

func (v view) beforePrivateQuery(collection string) error {
	if err := v.checkAccess(collection, false); err != nil {
		return err
	}
	if v.usage.wrote {
		return v.unsupported("Queries on pvt data is supported only in a read-only transaction")
	}
	v.usage.queriedPrivate = true
	return v.checkDefined(collection)
}

func (v view) unsupported(reason string) error {
	return tell("txid [%s]: unsuppored transaction. %s", v.id.tx, reason) // as a peer spells it
}

// enterCollection says why the call may not use a collection. The empty name stands for the public state.
func (v view) enterCollection(name string, write bool) error {
	if name == "" {
		return nil
	}
	if err := v.checkAccess(name, write); err != nil {
		return err
	}
	return v.checkDefined(name)
}

// checkAccess passes the implicit collection of any MSP, as a peer does. That may still not exist.
func (v view) checkAccess(name string, write bool) error {
	if v.Fabric.Init {
		return errPrivateInInit
	}
	v.transcript = nil // the memory is out of an erasure's reach
	return v.checkCollection(name, write)
}

var errPrivateInInit = tell("private data APIs are not allowed in chaincode Init()")
