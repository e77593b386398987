package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// chaincodeAction makes the call of a function. Its errors quote no transient value.
func (i Invocation) chaincodeAction() (ledger.Action, error) {
	input, err := parseChaincodeArgs(i.Args)
	if err != nil {
		return ledger.Action{}, err
	}
	if i.Action != fabric.GenericAction {
		input.Args = append([][]byte{[]byte(i.Action)}, input.Args...)
	}
	input.Init = input.Init || i.IsInit
	if input.Transient == nil {
		input.Transient = map[string][]byte{}
	}
	for _, pair := range i.Transient {
		name, text, _ := strings.Cut(pair, "=")
		if !isPair(pair) {
			return ledger.Action{}, errTransientForm
		}
		if _, repeated := input.Transient[name]; repeated {
			return ledger.Action{}, fmt.Errorf("--transient: %s is given twice", name)
		}
		input.Transient[name] = []byte(text)
		if path, isFile := strings.CutPrefix(text, "@"); isFile {
			if input.Transient[name], err = readBounded(path, httpx.MaxBodyBytes); err != nil {
				return ledger.Action{}, fmt.Errorf("--transient %s: %w", name, err)
			}
		}
	}
	action := input.Action(i.Contract)
	action.Version = i.PinVersion
	return action, nil
}

var errTransientForm = errors.New("--transient takes NAME=TEXT or NAME=@FILE, and may be repeated")

// parseChaincodeArgs takes each word as one arg. But a lone word may hold them all, as the body of a call does: as a
// JSON array or an object with "args", itself or in @FILE or on standard input.
func parseChaincodeArgs(words []string) (input fabric.Input, err error) {
	if len(words) == 1 && holdsAllArgs(words[0]) {
		body, err := readJSON(words[0])
		if err != nil {
			return input, err
		}
		// Any name will do, since it is taken off again.
		if input, err = fabric.ParseInput("function", body); err != nil {
			return input, err
		}
		input.Args = input.Args[1:]
		return input, nil
	}
	for _, word := range words {
		input.Args = append(input.Args, []byte(word))
	}
	return input, nil
}

func holdsAllArgs(word string) bool {
	var members map[string]jsonx.Raw
	if jsonx.Unmarshal([]byte(word), &members) == nil {
		return members["args"] != nil || members["transient"] != nil
	}
	return word == "-" || strings.HasPrefix(word, "@") || strings.HasPrefix(strings.TrimSpace(word), "[")
}

// listChaincodeArgs reads --init: a function and its args.
func listChaincodeArgs(words []string) (jsonx.Raw, error) {
	if len(words) == 1 && holdsAllArgs(words[0]) {
		return readJSON(words[0])
	}
	return jsonx.Marshal(words)
}
