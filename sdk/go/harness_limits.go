package indenture

import (
	"encoding/json"
	"regexp"
	"strings"
)

// The ledger's bounds on one transaction.
const (
	maxActions           = 256
	maxActionDepth       = 8
	maxWrites            = 4096
	maxEvents            = 4096
	maxValueBytes        = 256 << 10
	maxScheduleNameBytes = 160
)

var contractName = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]{0,63}$`)

func checkContractName(name string) error {
	if !contractName.MatchString(name) {
		return Refuse("invalid_key", "%.80q cannot be a contract's name", name)
	}
	return nil
}

// check refuses what the ledger would, once the call's effects have been applied.
func (t *trial) check(c *Call) error {
	values := []json.RawMessage{c.result}
	for _, value := range c.writes {
		values = append(values, value)
	}
	for _, event := range c.events {
		values = append(values, event.Args)
	}
	for _, value := range values {
		if len(value) > maxValueBytes {
			return Refuse("limit_exceeded", "a value, an event or a result has at most %d bytes", maxValueBytes)
		}
	}
	for key := range t.rescheduled {
		if key.Key == "" || len(key.Key) > maxScheduleNameBytes || strings.IndexByte(key.Key, 0) >= 0 {
			return Refuse("invalid_effect", "a scheduled action's name has 1 to %d bytes and no NUL",
				maxScheduleNameBytes)
		}
	}
	switch {
	case len(t.before) > maxWrites || len(t.events) > maxEvents || len(t.rescheduled) > maxActions:
		return Refuse("limit_exceeded", "more than %d writes, %d events or %d scheduled and cancelled actions",
			maxWrites, maxEvents, maxActions)
	case len(c.notify) > 0 && c.Code != c.Receiver:
		return Refuse("invalid_effect", "a notification cannot notify")
	}
	return nil
}
