// Package storedtest lets a test of the whole system look into the executor's packed rows.
package storedtest

import (
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/chain/frame"
)

// Frame returns the text of the transactions and receipts in a row of the table frames.
func Frame(packed []byte) (text []byte, err error) {
	reader := frame.NewReader()
	defer reader.Close()
	if err := reader.Open(packed); err != nil {
		return nil, err
	}
	for i := range reader.Len() {
		entry := reader.Entry(i, true)
		text = append(append(text, entry.Body...), entry.Receipt...)
	}
	return text, nil
}

// Parts returns a row of the table parts as JSON.
func Parts(packed []byte) ([]byte, error) {
	parts, err := frame.UnpackParts(0, packed, func(int64) bool { return true })
	if err != nil {
		return nil, err
	}
	return jsonx.Marshal(parts)
}
