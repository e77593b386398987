package fabriccontract

import (
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/hyperledger/fabric-chaincode-go/v2/pkg/cid"
	"github.com/hyperledger/fabric-chaincode-go/v2/pkg/statebased"
	"github.com/hyperledger/fabric-chaincode-go/v2/shim"
	"github.com/hyperledger/fabric-protos-go-apiv2/peer"
)

type (
	stub      = shim.ChaincodeStubInterface
	operation func(stub, args) (string, error)
	// args are empty past their end.
	args []string
)

func (a args) at(i int) string {
	if i < len(a) {
		return a[i]
	}
	return ""
}

func (a args) from(i int) []string { return a[min(i, len(a)):] }

// A range or a query answers with "KEY=VALUE" for each result, and commas between. A page adds "|COUNT|BOOKMARK".
var operations = map[string]operation{
	// get KEY; getMany KEY...; put KEY VALUE; delete KEY
	"get": func(stub stub, a args) (string, error) { return text(stub.GetState(a.at(0))) },
	"getMany": func(stub stub, a args) (string, error) {
		values, err := stub.GetMultipleStates(a...)
		return joined(values), err
	},
	"put":    func(stub stub, a args) (string, error) { return "", stub.PutState(a.at(0), []byte(a.at(1))) },
	"delete": func(stub stub, a args) (string, error) { return "", stub.DelState(a.at(0)) },
	// fill KEY SIZE puts so many bytes, and large SIZE answers with as many.
	"fill": func(stub stub, a args) (string, error) {
		return "", stub.PutState(a.at(0), []byte(strings.Repeat("x", number(a.at(1)))))
	},
	"large": func(_ stub, a args) (string, error) { return strings.Repeat("x", number(a.at(0))), nil },
	// add KEY adds 1 to a number and answers with nothing. count KEY answers with the sum.
	"add": func(stub stub, a args) (string, error) {
		_, err := add(stub, a.at(0), 1)
		return "", err
	},
	"count": func(stub stub, a args) (string, error) { return add(stub, a.at(0), 1) },
	// move FROM TO takes 1 from a number and adds it to another.
	"move": func(stub stub, a args) (string, error) {
		_, err := add(stub, a.at(0), -1)
		if err == nil {
			_, err = add(stub, a.at(1), 1)
		}
		return "", err
	},
	// follow KEY adds 1 under the key that KEY holds.
	"follow": func(stub stub, a args) (string, error) {
		other, err := text(stub.GetState(a.at(0)))
		if err != nil {
			return "", err
		}
		return add(stub, other, 1)
	},
	// batch collects the writes that follow, and flush sends them.
	"batch": func(stub stub, _ args) (string, error) {
		stub.StartWriteBatch()
		return "", nil
	},
	"flush": func(stub stub, _ args) (string, error) { return "", stub.FinishWriteBatch() },

	// range START END; page START END SIZE BOOKMARK; peek START END takes one result and leaves the iterator open.
	"range": func(stub stub, a args) (string, error) { return list(stub.GetStateByRange(a.at(0), a.at(1))) },
	"page": func(stub stub, a args) (string, error) {
		return page(stub.GetStateByRangeWithPagination(a.at(0), a.at(1), int32(number(a.at(2))), a.at(3)))
	},
	"peek": func(stub stub, a args) (string, error) {
		results, err := stub.GetStateByRange(a.at(0), a.at(1))
		if err != nil {
			return "", err
		}
		first, err := results.Next()
		return first.GetKey(), err
	},
	// putComposite VALUE TYPE PART...; scan TYPE PART...
	"putComposite": func(stub stub, a args) (string, error) {
		key, err := stub.CreateCompositeKey(a.at(1), a.from(2))
		if err != nil {
			return "", err
		}
		return "", stub.PutState(key, []byte(a.at(0)))
	},
	"scan": func(stub stub, a args) (string, error) {
		return list(stub.GetStateByPartialCompositeKey(a.at(0), a.from(1)))
	},
	// query QUERY; queryPage QUERY SIZE BOOKMARK
	"query": func(stub stub, a args) (string, error) { return list(stub.GetQueryResult(a.at(0))) },
	"queryPage": func(stub stub, a args) (string, error) {
		return page(stub.GetQueryResultWithPagination(a.at(0), int32(number(a.at(1))), a.at(2)))
	},
	"history": history,

	// event NAME PAYLOAD
	"event": func(stub stub, a args) (string, error) { return "", stub.SetEvent(a.at(0), []byte(a.at(1))) },
	// invoke CHAINCODE CHANNEL ARG... answers with "STATUS|MESSAGE|PAYLOAD".
	"invoke": func(stub stub, a args) (string, error) {
		var input [][]byte
		for _, arg := range a.from(2) {
			input = append(input, []byte(arg))
		}
		response := stub.InvokeChaincode(a.at(0), input, a.at(1))
		return fmt.Sprintf("%d|%s|%s", response.GetStatus(), response.GetMessage(), response.GetPayload()), nil
	},
	// echo TEXT answers with it, and refuse TEXT fails with it.
	"echo":   func(_ stub, a args) (string, error) { return a.at(0), nil },
	"refuse": func(_ stub, a args) (string, error) { return "", errors.New(a.at(0)) },

	"txID":    func(stub stub, _ args) (string, error) { return stub.GetTxID(), nil },
	"channel": func(stub stub, _ args) (string, error) { return stub.GetChannelID(), nil },
	"time": func(stub stub, _ args) (string, error) {
		at, err := stub.GetTxTimestamp()
		return at.AsTime().Format(time.RFC3339Nano), err
	},
	"msp":     func(stub stub, _ args) (string, error) { return cid.GetMSPID(stub) },
	"id":      func(stub stub, _ args) (string, error) { return cid.GetID(stub) },
	"peerMSP": func(stub, args) (string, error) { return os.Getenv("CORE_PEER_LOCALMSPID"), nil },
	// attribute NAME
	"attribute": func(stub stub, a args) (string, error) {
		value, _, err := cid.GetAttributeValue(stub, a.at(0))
		return value, err
	},
}

// Where COLLECTION is empty, setPolicy and getPolicy are for the public state.
var privateOperations = map[string]operation{
	// transient NAME answers with that value. putTransient COLLECTION KEY NAME makes it private data.
	"transient": func(stub stub, a args) (string, error) {
		values, err := stub.GetTransient()
		return string(values[a.at(0)]), err
	},
	"putTransient": func(stub stub, a args) (string, error) {
		values, err := stub.GetTransient()
		if err != nil {
			return "", err
		}
		return "", stub.PutPrivateData(a.at(0), a.at(1), values[a.at(2)])
	},
	// These take COLLECTION, and then what their public forms take.
	"getPrivate": func(stub stub, a args) (string, error) { return text(stub.GetPrivateData(a.at(0), a.at(1))) },
	"hashPrivate": func(stub stub, a args) (string, error) {
		hash, err := stub.GetPrivateDataHash(a.at(0), a.at(1))
		return hex.EncodeToString(hash), err
	},
	"putPrivate": func(stub stub, a args) (string, error) {
		return "", stub.PutPrivateData(a.at(0), a.at(1), []byte(a.at(2)))
	},
	"deletePrivate": func(stub stub, a args) (string, error) { return "", stub.DelPrivateData(a.at(0), a.at(1)) },
	"purgePrivate":  func(stub stub, a args) (string, error) { return "", stub.PurgePrivateData(a.at(0), a.at(1)) },
	"rangePrivate": func(stub stub, a args) (string, error) {
		return list(stub.GetPrivateDataByRange(a.at(0), a.at(1), a.at(2)))
	},
	"queryPrivate": func(stub stub, a args) (string, error) {
		return list(stub.GetPrivateDataQueryResult(a.at(0), a.at(1)))
	},
	// setPolicy COLLECTION KEY MSP... asks for a peer of each. getPolicy COLLECTION KEY answers with the policy in hex.
	"setPolicy": setPolicy,
	"getPolicy": func(stub stub, a args) (string, error) {
		policy, err := stub.GetPrivateDataValidationParameter(a.at(0), a.at(1))
		return hex.EncodeToString(policy), err
	},
}

func text(value []byte, err error) (string, error) { return string(value), err }

func joined(values [][]byte) string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = string(value)
	}
	return strings.Join(texts, ",")
}

func add(stub stub, key string, amount int) (string, error) {
	before, err := text(stub.GetState(key))
	if err != nil {
		return "", err
	}
	sum := strconv.Itoa(number(before) + amount)
	return sum, stub.PutState(key, []byte(sum))
}

func list(results shim.StateQueryIteratorInterface, err error) (string, error) {
	if err != nil {
		return "", err
	}
	var found []string
	for results.HasNext() {
		result, err := results.Next()
		if err != nil {
			return "", err
		}
		found = append(found, result.GetKey()+"="+string(result.GetValue()))
	}
	return strings.Join(found, ","), results.Close()
}

func page(results shim.StateQueryIteratorInterface, metadata *peer.QueryResponseMetadata, err error) (string, error) {
	found, err := list(results, err)
	return fmt.Sprintf("%s|%d|%s", found, metadata.GetFetchedRecordsCount(), metadata.GetBookmark()), err
}

// history KEY answers with "TXID|TIME|DELETED|VALUE" for each change, and commas between.
func history(stub stub, a args) (string, error) {
	results, err := stub.GetHistoryForKey(a.at(0))
	if err != nil {
		return "", err
	}
	var found []string
	for results.HasNext() {
		change, err := results.Next()
		if err != nil {
			return "", err
		}
		found = append(found, fmt.Sprintf("%s|%s|%t|%s", change.GetTxId(),
			change.GetTimestamp().AsTime().Format(time.RFC3339Nano), change.GetIsDelete(), change.GetValue()))
	}
	return strings.Join(found, ","), results.Close()
}

func setPolicy(stub stub, a args) (string, error) {
	endorsers, err := statebased.NewStateEP(nil)
	if err == nil {
		err = endorsers.AddOrgs(statebased.RoleTypePeer, a.from(2)...)
	}
	var policy []byte
	if err == nil && len(a) > 2 {
		policy, err = endorsers.Policy()
	}
	if err != nil {
		return "", err
	}
	return "", stub.SetPrivateDataValidationParameter(a.at(0), a.at(1), policy)
}
