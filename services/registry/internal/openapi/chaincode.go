package openapi

import (
	"github.com/indenture/indenture/internal/ledger/abi"
	"github.com/indenture/indenture/internal/ledger/fabric"
)

// describeChaincode adds what every chaincode takes and emits, whatever its ABI lists.
func describeChaincode(contract string, paths, schemas object) {
	bytes, list := refer("Bytes"), object{"type": "array", "items": refer("Bytes")}
	schemas["Bytes"] = object{"oneOf": []object{text, record(object{"base64": text}, "base64")}}
	schemas["Input"] = object{"oneOf": []object{list, {
		"type": "object", "additionalProperties": false, "properties": object{
			"args": list, "transient": object{"type": "object", "additionalProperties": bytes},
			"init": object{"type": "boolean"},
		},
	}}}
	schemas[fabric.EventName+".event"] = record(object{"name": text, "payload": bytes}, "name", "payload")

	body := object{"schema": refer("Input"), "example": []string{"asset1"}}
	result := object{"description": "The payload, as a string if it is text. Null if it is empty."}
	function := parameter("function", "path", "The function's name.", text)
	function["required"] = true
	paths["/v1/calls/"+contract+"/{function}"] = object{
		"parameters": []object{function},
		"post":       operation("_call", &abi.Action{Description: "Calls any function."}, body, result),
	}
	paths["/v1/queries/"+contract+"/{function}"] = object{
		"parameters": []object{function},
		"post": operation("_query",
			&abi.Action{Description: "Evaluates any function that writes nothing.", Query: true}, body, result),
	}
}
