// Package fabriccontract is chaincode for tests, on Fabric's own shim. It knows nothing of Indenture.
//
// The folder cmd holds a program that dials its peer, and server one that is a server. The folder bank holds other
// chaincode, on the contract API.
package fabriccontract

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/hyperledger/fabric-chaincode-go/v2/shim"
	"github.com/hyperledger/fabric-protos-go-apiv2/peer"
)

// Main dials the peer, and works on calls until the stream ends.
func Main() { log.Fatal(shim.Start(Chaincode{})) }

// Chaincode has these functions:
//
//	OPERATION ARG...        one of operations; its answer is the payload, and its error is status 500
//	do STEP...              several, each a JSON array from Step; the payload is a JSON array of their answers,
//	                        with "error: " and the text for one that failed
//	end STATUS TEXT STEP... do, with that status and message
//	repeat COUNT OPERATION ARG...   until the first error, with 00000, 00001 and so on for each "#"; also a step
//
// Init does the same as Invoke, and also puts the key "initialised".
type Chaincode struct{}

// Step spells an operation and its args for the functions do and end.
func Step(operation string, args ...string) string {
	return encode(append([]string{operation}, args...))
}

// Init implements shim.Chaincode.
func (c Chaincode) Init(stub shim.ChaincodeStubInterface) *peer.Response {
	if err := stub.PutState("initialised", []byte("yes")); err != nil {
		return shim.Error(err.Error())
	}
	if len(stub.GetArgs()) == 0 {
		return shim.Success(nil)
	}
	return c.Invoke(stub)
}

// Invoke implements shim.Chaincode.
func (Chaincode) Invoke(stub shim.ChaincodeStubInterface) *peer.Response {
	function, args := stub.GetFunctionAndParameters()
	switch {
	case function == "do":
		return doAll(stub, args)
	case function == "end" && len(args) >= 2:
		response := doAll(stub, args[2:])
		response.Status, response.Message = int32(number(args[0])), args[1]
		return response
	}
	answer, err := do(stub, function, args)
	if err != nil {
		return shim.Error(err.Error())
	}
	return shim.Success([]byte(answer))
}

func doAll(stub shim.ChaincodeStubInterface, steps []string) *peer.Response {
	answers := make([]string, len(steps))
	for i, step := range steps {
		var words []string
		if err := json.Unmarshal([]byte(step), &words); err != nil || len(words) == 0 {
			return shim.Error(fmt.Sprintf("step %d is no array of strings", i+1))
		}
		answer, err := do(stub, words[0], words[1:])
		if err != nil {
			answer = "error: " + err.Error()
		}
		answers[i] = answer
	}
	return shim.Success([]byte(encode(answers)))
}

func do(stub shim.ChaincodeStubInterface, name string, args []string) (string, error) {
	if name == "repeat" {
		return repeat(stub, args)
	}
	for _, table := range []map[string]operation{operations, privateOperations, unrulyOperations} {
		if run := table[name]; run != nil {
			return run(stub, args)
		}
	}
	return "", fmt.Errorf("there is no function %q", name)
}

var unrulyOperations = map[string]operation{
	// random KEY puts a value that no two runs share.
	"random": func(stub stub, a args) (string, error) { return "", stub.PutState(a.at(0), []byte(rand.Text())) },
	// print WORD... writes a line to the log.
	"print": func(_ stub, a args) (string, error) {
		_, err := fmt.Println(strings.Join(a, " "))
		return "", err
	},
	"hang": func(stub, args) (string, error) {
		time.Sleep(time.Hour)
		return "", nil
	},
	"crash": func(stub, args) (string, error) {
		os.Exit(3)
		return "", nil
	},
}

func repeat(stub stub, a args) (answer string, err error) {
	for i := 0; i < number(a.at(0)) && err == nil; i++ {
		numbered := make([]string, len(a.from(2)))
		for j, arg := range a.from(2) {
			numbered[j] = strings.ReplaceAll(arg, "#", fmt.Sprintf("%05d", i))
		}
		answer, err = do(stub, a.at(1), numbered)
	}
	return answer, err
}

func number(text string) int {
	n, _ := strconv.Atoi(text) // anything else counts as 0
	return n
}

func encode(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it is given only strings
	return strings.TrimSpace(text.String())
}
