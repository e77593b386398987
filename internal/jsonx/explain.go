package jsonx

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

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
		if strings.Contains(syntactic.Error(), "invalid UTF-8") { // the library exports no such error
			return fmt.Errorf("not UTF-8 after %d bytes", syntactic.ByteOffset)
		}
		return fmt.Errorf("not valid JSON after %d bytes", syntactic.ByteOffset)
	}
	return err
}

// Reword is Explain for an answer that is not stored, and so can keep the cause of a bad value.
func Reword(err error) error {
	if semantic, found := errors.AsType[*json.SemanticError](err); found && semantic.Err != nil && !errors.Is(err, json.ErrUnknownName) {
		return fmt.Errorf("%w: %w", Explain(err), semantic.Err)
	}
	return Explain(err)
}

// locate rewords a syntax error for the person who has to find it in data.
func locate(data []byte, err error) error {
	syntactic, found := errors.AsType[*jsontext.SyntacticError](err)
	if !found {
		return err
	}
	before := data[:min(syntactic.ByteOffset, int64(len(data)))]
	place := fmt.Sprintf("line %d, column %d", 1+bytes.Count(before, []byte("\n")), 1+utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:]))
	if syntactic.JSONPointer != "" {
		place += fmt.Sprintf(", in %.200q", syntactic.JSONPointer)
	}
	return fmt.Errorf("%s: %w", place, syntactic.Err)
}
