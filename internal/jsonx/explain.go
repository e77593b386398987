package jsonx

import (
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Explain rewords an error of Unmarshal for a receipt. The library varies its own wording from one
// process to the next, and validators must agree on every byte.
func Explain(err error) error {
	if semantic, found := errors.AsType[*json.SemanticError](err); found {
		if errors.Is(err, json.ErrUnknownName) {
			return fmt.Errorf("unknown member %.200q", semantic.JSONPointer)
		}
		return fmt.Errorf("the value at %.200q has the wrong type or form", semantic.JSONPointer)
	}
	if syntactic, found := errors.AsType[*jsontext.SyntacticError](err); found {
		if errors.Is(err, jsontext.ErrDuplicateName) {
			return fmt.Errorf("the member %.200q is repeated", syntactic.JSONPointer)
		}
		return fmt.Errorf("not valid JSON after %d bytes", syntactic.ByteOffset)
	}
	return err
}
