// Package openapi describes one contract's actions as an OpenAPI document of their own.
package openapi

import (
	"strconv"
	"strings"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/abi"
)

const schemasPlace = "#/components/schemas/"

type object = map[string]any

var (
	text    = object{"type": "string"}
	integer = object{"type": "integer", "format": "int64"}
)

// Document is in OpenAPI 3.1, the first version whose schemas are JSON Schema as an ABI's are.
func Document(contract *ledger.Contract, parsed *abi.ABI) map[string]any {
	paths, schemas := object{}, object{
		"Problem": record(object{"title": text, "status": integer, "code": text, "detail": text, "id": text}, "title",
			"status", "code", "detail"),
		"Pending": record(object{"id": text, "status": text, "reason": text}, "id", "status", "reason"),
	}
	for _, name := range parsed.ActionNames() {
		if name == ledger.ConstructorAction && parsed.Fabric() == nil || parsed.Action(name).Migration {
			continue
		}
		component := strings.ReplaceAll(name, ":", "..") // a chaincode's function may have one, and a component not
		action, args, result := parsed.Action(name), component+".args", component+".result"
		schemas[args], schemas[result] = action.ArgsSchema(schemasPlace+args), action.ResultSchema(schemasPlace+result)
		body := object{"schema": refer(args)}
		if contract.Protocol == ledger.ProtocolWaves {
			// The schema allows two forms, so tools would show neither.
			body["example"] = []object{{"key": "action", "type": "string", "value": "add"}}
		}
		route := "/v1/calls/"
		if action.Query {
			route = "/v1/queries/"
		}
		paths[route+contract.Name+"/"+name] = object{"post": operation(name, action, body, refer(result))}
	}
	if parsed.Fabric() != nil {
		describeChaincode(contract.Name, paths, schemas)
	}
	for _, name := range parsed.EventNames() {
		schemas[name+".event"] = parsed.EventSchema(name, schemasPlace+name+".event")
	}
	return object{
		"openapi": "3.1.0",
		"info": object{
			"title": contract.Name, "version": strconv.Itoa(contract.Version), "description": parsed.Description,
		},
		"servers":  []object{{"url": "/"}},
		"security": []object{{"key": []string{}}},
		"paths":    paths,
		"components": object{
			"schemas":         schemas,
			"securitySchemes": object{"key": object{"type": "http", "scheme": "bearer"}},
		},
	}
}

func operation(name string, action *abi.Action, body, result object) object {
	parameters := []object{parameter("version", "query", "Refuse unless the contract is at this version.", integer)}
	responses := object{"default": response("Refused. The contract's own refusal is 422 with its code.",
		"application/problem+json", refer("Problem"))}
	if action.Query {
		responses["200"] = response("The result, and the block whose state it saw.", "application/json",
			record(object{"result": result, "block_num": integer}, "result", "block_num"))
	} else {
		parameters = append(parameters,
			parameter("wait", "query", "How long to wait for the outcome, such as 30s.", text),
			parameter("Idempotency-Key", "header", "The same request under the same key gets the first one's outcome.",
				text))
		responses["200"] = response("The receipt.", "application/json",
			record(object{"id": text, "status": text, "block_num": integer, "result": result}, "id", "status",
				"block_num"))
		responses["202"] = response("Still pending after the wait.", "application/json", refer("Pending"))
	}
	return object{
		"operationId": name, "description": action.Description, "parameters": parameters, "responses": responses,
		"requestBody": object{"required": true, "content": object{"application/json": body}},
	}
}

func refer(schema string) object { return object{"$ref": schemasPlace + schema} }

func record(properties object, required ...string) object {
	return object{"type": "object", "required": required, "properties": properties}
}

func parameter(name, in, description string, schema object) object {
	return object{"name": name, "in": in, "description": description, "schema": schema}
}

func response(description, mediaType string, schema object) object {
	return object{"description": description, "content": object{mediaType: object{"schema": schema}}}
}
