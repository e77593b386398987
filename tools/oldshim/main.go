// Command oldshim is chaincode for tests, on the shim of Fabric 2.1. That shim cannot share a program with today's.
package main

import (
	"fmt"
	"log"
	"strings"

	"github.com/hyperledger/fabric-chaincode-go/shim"
	"github.com/hyperledger/fabric-protos-go/peer"
)

type chaincode struct{}

func (chaincode) Init(shim.ChaincodeStubInterface) peer.Response { return shim.Error("no Init here") }

// Invoke has three functions: put KEY VALUE, get KEY, and page BOOKMARK, which answers with two keys and a bookmark.
func (chaincode) Invoke(stub shim.ChaincodeStubInterface) peer.Response {
	var payload []byte
	var err error
	switch function, args := stub.GetFunctionAndParameters(); {
	case function == "put" && len(args) == 2:
		if err = stub.PutState(args[0], []byte(args[1])); err == nil {
			err = stub.SetEvent("put", []byte(args[0]))
		}
	case function == "get" && len(args) == 1:
		payload, err = stub.GetState(args[0])
	case function == "page" && len(args) == 1:
		payload, err = page(stub, args[0])
	default:
		err = fmt.Errorf("there is no function %q with %d args", function, len(args))
	}
	if err != nil {
		return shim.Error(err.Error())
	}
	return shim.Success(payload)
}

func page(stub shim.ChaincodeStubInterface, bookmark string) ([]byte, error) {
	results, metadata, err := stub.GetStateByRangeWithPagination("", "", 2, bookmark)
	if err != nil {
		return nil, err
	}
	var keys []string
	for results.HasNext() {
		result, err := results.Next()
		if err != nil {
			return nil, err
		}
		keys = append(keys, result.Key)
	}
	return []byte(strings.Join(keys, ",") + "|" + metadata.Bookmark), results.Close()
}

func main() { log.Fatal(shim.Start(chaincode{})) }
