// Package spreadsheet keeps users' text from being run by the program that opens a CSV file.
package spreadsheet

import "strings"

// formulaStarts includes the full-width signs, which some locales take for the ordinary ones.
const formulaStarts = "=+-@＝＋－＠"

// Text puts an apostrophe before a cell that a spreadsheet would take for a formula.
func Text(cell string) string {
	if strings.IndexAny(strings.TrimSpace(cell), formulaStarts) == 0 {
		return "'" + cell
	}
	return cell
}
