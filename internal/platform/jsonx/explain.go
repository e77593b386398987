package jsonx

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/indenture/indenture/internal/platform/nearest"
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
	semantic, found := errors.AsType[*json.SemanticError](err)
	if !found || semantic.Err == nil {
		return Explain(err)
	}
	if !errors.Is(err, json.ErrUnknownName) {
		return fmt.Errorf("%w: %w", Explain(err), semantic.Err)
	}
	if meant, _ := nearest.Name(semantic.JSONPointer.LastToken(), memberNames(semantic.GoType)); meant != "" {
		return fmt.Errorf("%w; the nearest is %s", Explain(err), meant)
	}
	return Explain(err)
}

func memberNames(object reflect.Type) (names []string) {
	if object == nil || object.Kind() != reflect.Struct {
		return nil
	}
	for _, field := range reflect.VisibleFields(object) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			names = append(names, name)
		}
	}
	return names
}

// Locate rewords an error for the person who has to find its cause in data.
func Locate(data []byte, err error) error {
	if semantic, found := errors.AsType[*json.SemanticError](err); found {
		return fmt.Errorf("%s: %w", placeOf(data, semantic.ByteOffset), Reword(err))
	}
	syntactic, found := errors.AsType[*jsontext.SyntacticError](err)
	if !found {
		return err
	}
	place := placeOf(data, syntactic.ByteOffset)
	if syntactic.JSONPointer != "" {
		place += fmt.Sprintf(", in %.200q", syntactic.JSONPointer)
	}
	return fmt.Errorf("%s: %w", place, syntactic.Err)
}

func placeOf(data []byte, offset int64) string {
	before := data[:min(offset, int64(len(data)))]
	line := before[bytes.LastIndexByte(before, '\n')+1:]
	return fmt.Sprintf("line %d, column %d", 1+bytes.Count(before, []byte("\n")), 1+utf8.RuneCount(line))
}
