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

// CheckABI reports each action or notification that the ABI in a file lists and the contract has no handler for, and
// each handler that the ledger would never call. Call it from a test.
func (contract Contract) CheckABI(path string) error {
	saved, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var abi struct {
		Actions       map[string]struct{} `json:"actions"`
		Notifications []Action            `json:"notifications"`
	}
	if err := Unmarshal(asUTF8(saved), &abi); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	var notifications []string
	for _, shown := range abi.Notifications {
		notifications = append(notifications, shown.Contract+"/"+shown.Action)
	}
	return errors.Join(
		mismatches(path, "action", slices.Sorted(maps.Keys(abi.Actions)), contract.Actions.names()),
		mismatches(path, "notification", notifications, contract.Notifications.names()))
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
