// Package nearest finds the name that somebody meant to type.
package nearest

import "strings"

// maxCompared bounds the work that a long name can cause.
const maxCompared = 64

// Name returns the known name that is most like typed, or "" if there are none. It reports whether
// that one is close enough to be what was meant.
func Name(typed string, known []string) (name string, likely bool) {
	typed = fold(typed[:min(len(typed), maxCompared)])
	least := 0
	for _, candidate := range known {
		folded := fold(candidate)
		edits := distance(typed, folded)
		if min(len(typed), len(folded)) > 2 && (strings.Contains(folded, typed) || strings.Contains(typed, folded)) {
			edits = min(edits, 1) // such as block for at_block
		}
		if name == "" || edits < least {
			name, least = candidate, edits
		}
	}
	return name, name != "" && least <= max(1, len(typed)/3)
}

var separators = strings.NewReplacer("_", "", "-", "", " ", "")

// fold makes atBlock, at-block and at_block one name.
func fold(name string) string { return strings.ToLower(separators.Replace(name)) }

// distance counts the insertions, deletions, replacements and swaps of neighbours that turn a into b.
func distance(a, b string) int {
	edits := make([][]int, len(a)+1)
	for i := range edits {
		edits[i] = make([]int, len(b)+1)
		for j := range edits[i] {
			switch {
			case i == 0 || j == 0:
				edits[i][j] = i + j
			case a[i-1] == b[j-1]:
				edits[i][j] = edits[i-1][j-1]
			case i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1]:
				edits[i][j] = 1 + min(edits[i-1][j], edits[i][j-1], edits[i-2][j-2])
			default:
				edits[i][j] = 1 + min(edits[i-1][j], edits[i][j-1], edits[i-1][j-1])
			}
		}
	}
	return edits[len(a)][len(b)]
}
