// Command echochaincode answers every call with what it was sent, and with how it was started. It has no metadata.
// It runs only as a server, under the variables that Fabric's sample for that reads, unless it is given -dial.
package main

import (
	"encoding/json"
	"flag"
	"log"
	"os"

	"github.com/hyperledger/fabric-chaincode-go/v2/shim"
	"github.com/hyperledger/fabric-protos-go-apiv2/peer"
)

type echo struct{}

func (echo) Init(shim.ChaincodeStubInterface) *peer.Response { return shim.Success([]byte("initialised")) }

func (echo) Invoke(stub shim.ChaincodeStubInterface) *peer.Response {
	switch function, args := stub.GetFunctionAndParameters(); function {
	case "Crash":
		os.Exit(3)
	case "Env":
		return shim.Success([]byte(os.Getenv(args[0])))
	case "Transient":
		transient, _ := stub.GetTransient() // it never fails
		return shim.Success(transient[args[0]])
	}
	encoded, _ := json.Marshal(stub.GetStringArgs()) // nor does this
	return shim.Success(encoded)
}

func main() {
	dial := flag.Bool("dial", false, "dial the peer")
	flag.Parse()
	if *dial {
		log.Fatal(shim.Start(echo{}))
	}
	server := shim.ChaincodeServer{
		CCID: os.Getenv("CHAINCODE_ID"), Address: os.Getenv("CHAINCODE_SERVER_ADDRESS"), CC: echo{},
		TLSProps: shim.TLSProperties{Disabled: true},
	}
	log.Fatal(server.Start())
}
