package message

import "bytes"

// Abridge returns what stands in for an encoded Item at a receiver that cannot take all of it. It keeps the members
// whose size is bounded, by which the rest can be fetched.
func Abridge(item []byte) []byte {
	b := []byte{'{'}
	for member := range elements(item) {
		switch name, _, _ := bytes.Cut(member, []byte(":")); string(name) {
		case `"cursor"`, `"message_id"`, `"msg_type"`, `"id"`, `"block_num"`, `"block_time"`, `"sender"`, `"status"`:
			b = append(append(b, member...), ',')
		}
	}
	return append(b, `"too_large":true}`...)
}
