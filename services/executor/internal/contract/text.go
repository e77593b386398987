package contract

import "strings"

// Clip cuts what a contract or a participant has said to a size, between characters.
func Clip(text string, maxBytes int) string {
	return strings.ToValidUTF8(text[:min(len(text), maxBytes)], "")
}
