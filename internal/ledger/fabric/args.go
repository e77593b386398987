package fabric

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// GenericAction calls a function whose name cannot be an action's. That name is the first of its args, if any.
const GenericAction = "_"

var actionName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_.:-]{0,63}$`)

// IsActionName reports whether a function is called by an action of the same name. The ledger keeps the names
// that begin with "sys." for what it does to a chaincode's state itself.
func IsActionName(function string) bool {
	return actionName.MatchString(function) && !strings.HasPrefix(function, "sys.")
}

// Input is what a call's action and args say.
type Input struct {
	// Args begin with the function's name.
	Args      [][]byte
	Transient map[string][]byte
	// Init asks for the chaincode's Init.
	Init bool
}

// Action returns the call of a contract that has the input. The same input always gives the same bytes.
func (in Input) Action(contract string) ledger.Action {
	name, args := GenericAction, in.Args
	if len(args) > 0 && IsActionName(string(args[0])) {
		name, args = string(args[0]), args[1:]
	}
	plain := len(in.Transient) == 0 && !in.Init
	b := make([]byte, 0, 128)
	if !plain {
		b = append(b, `{"args":`...)
	}
	b = append(b, '[')
	for i, arg := range args {
		if i > 0 {
			b = append(b, ',')
		}
		b = Bytes(arg).AppendJSON(b)
	}
	if b = append(b, ']'); !plain {
		b = append(in.appendOptions(b), '}')
	}
	return ledger.Action{Contract: contract, Action: name, Args: b}
}

func (in Input) appendOptions(b []byte) []byte {
	if len(in.Transient) > 0 {
		opening := `,"transient":{`
		for _, name := range slices.Sorted(maps.Keys(in.Transient)) {
			b = append(jsonx.AppendString(append(b, opening...), name), ':')
			b, opening = Bytes(in.Transient[name]).AppendJSON(b), ","
		}
		b = append(b, '}')
	}
	if in.Init {
		b = append(b, `,"init":true`...)
	}
	return b
}

var errArgsForm = errors.New(`chaincode takes an array of strings, such as ["asset1", "5"], or an object with such ` +
	`"args", an object "transient" and a boolean "init"`)

type argsDocument struct {
	Args      []jsonx.Raw          `json:"args"`
	Transient map[string]jsonx.Raw `json:"transient"`
	Init      bool                 `json:"init"`
}

// ParseInput undoes Input.Action. Its errors quote none of the args, which may be private.
func ParseInput(action string, args jsonx.Raw) (in Input, err error) {
	if in, plain := plainInput(action, args); plain {
		return in, nil
	}
	var document argsDocument
	if args.Kind() == '[' {
		err = jsonx.Unmarshal(args, &document.Args)
	} else {
		err = jsonx.UnmarshalStrict(args, &document)
	}
	if err != nil {
		return in, errArgsForm
	}
	in = Input{Args: make([][]byte, 0, 1+len(document.Args)), Init: document.Init}
	if action != GenericAction {
		in.Args = append(in.Args, []byte(action))
	}
	for i, source := range document.Args {
		var arg Bytes
		if err := arg.UnmarshalJSON(source); err != nil {
			return in, fmt.Errorf("arg %d: %w", i+1, err)
		}
		in.Args = append(in.Args, arg)
	}
	// One function has one action, or a key's scope and a subscriber's filter could be evaded.
	if action == GenericAction && len(in.Args) > 0 && IsActionName(string(in.Args[0])) {
		return in, errors.New("the first arg can be an action's name, so call that action")
	}
	if len(document.Transient) > 0 {
		in.Transient = make(map[string][]byte, len(document.Transient))
	}
	for _, name := range slices.Sorted(maps.Keys(document.Transient)) {
		var value Bytes
		if err := value.UnmarshalJSON(document.Transient[name]); err != nil {
			return in, fmt.Errorf("transient: %w", err)
		}
		in.Transient[name] = value
	}
	return in, nil
}

// MayHaveTransient reports whether args must be kept private. They need not be well formed: a mistake must not show
// what was meant to be transient.
func MayHaveTransient(args jsonx.Raw) bool {
	if args.Kind() != '{' {
		return false
	}
	var known struct {
		Args jsonx.Raw `json:"args"`
		Init jsonx.Raw `json:"init"`
	}
	return jsonx.UnmarshalStrict(args, &known) != nil
}
