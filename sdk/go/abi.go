package indenture

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"unicode/utf16"
)

// abi is what the SDK reads of abi.json.
type abi struct {
	Actions map[string]abiAction `json:"actions"`
	Events  map[string]struct {
		Args any `json:"args"`
	} `json:"events"`
	Notifications []Action               `json:"notifications"`
	Collections   map[string]*collection `json:"collections"`
	Private       *mark                  `json:"private"`
}

type abiAction struct {
	Args      any   `json:"args"`
	Query     bool  `json:"query"`
	Migration bool  `json:"migration"`
	Private   *mark `json:"private"`
}

func parseABI(saved []byte) (parsed *abi, err error) {
	parsed = new(abi)
	return parsed, unmarshalAt("abi", asUTF8(saved), parsed)
}

// CheckABI reports where the ABI in a file and the contract disagree. Call it from a test. It finds an action or
// notification without a handler, a handler that the ledger would never call, and args whose names, types or need
// differ from those of a [Typed] handler. A field is optional if it is a pointer, or has omitempty or omitzero.
func (contract Contract) CheckABI(path string) error {
	saved, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	document, err := parseABI(saved)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	var notifications []string
	for _, shown := range document.Notifications {
		notifications = append(notifications, shown.Contract+"/"+shown.Action)
	}
	actions := slices.Sorted(maps.Keys(document.Actions))
	found := []error{
		mismatches(path, "action", actions, contract.Actions.names()),
		mismatches(path, "notification", notifications, contract.Notifications.names()),
	}
	for _, name := range actions {
		var compared comparison
		if args := argsType(contract.Actions[name]); args != nil {
			compared.compare(newSchema(document.Actions[name].Args), args, "args")
		}
		for _, fault := range compared.faults {
			found = append(found, fmt.Errorf("%s, action %s: %s", path, name, fault))
		}
	}
	return errors.Join(found...)
}

func mismatches(path, kind string, listed, handled []string) error {
	var found []error
	for _, name := range listed {
		if !slices.Contains(handled, name) {
			found = append(found, fmt.Errorf("%s lists the %s %s, which has no handler", path, kind, name))
		}
	}
	for _, name := range handled {
		if !slices.Contains(listed, name) {
			found = append(found, fmt.Errorf("%s does not list the %s %s, so its handler would never run", path, kind,
				name))
		}
	}
	return errors.Join(found...)
}

func (h Handlers) names() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(h)), func(name string) bool { return h[name] == nil })
}

// printHandlers answers `indenture deploy`, which compares the list with the ABI.
func (contract Contract) printHandlers() {
	list, _ := marshalValue(map[string][]string{ // strings always encode
		"actions": contract.Actions.names(), "notifications": contract.Notifications.names(),
	})
	fmt.Printf("indenture handlers: %s\n", list)
}

// asUTF8 reads a file that an editor has saved with a byte order mark.
func asUTF8(saved []byte) []byte {
	for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
		if len(saved) >= 2 && order.Uint16(saved) == '\uFEFF' {
			units := make([]uint16, len(saved)/2)
			for i := range units {
				units[i] = order.Uint16(saved[2*i:])
			}
			return []byte(string(utf16.Decode(units[1:])))
		}
	}
	return bytes.TrimPrefix(saved, []byte("\uFEFF"))
}
