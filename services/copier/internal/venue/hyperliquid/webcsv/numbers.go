package webcsv

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/indenture/indenture/internal/platform/decimal"
)

// numberFormat is a file's way to write 1,234.5. It is the same in every cell.
type numberFormat struct {
	point, thousands string
	form             *regexp.Regexp
}

func newNumberFormat(point, thousands string) numberFormat {
	form := fmt.Sprintf(`^[+-]?(\d*|[1-9]\d{0,2}(%s\d{3})+)(%s\d*)?([eE][+-]?\d+)?$`,
		regexp.QuoteMeta(thousands), regexp.QuoteMeta(point))
	return numberFormat{point, thousands, regexp.MustCompile(form)}
}

var (
	decimalPoint = newNumberFormat(".", ",")
	decimalComma = newNumberFormat(",", ".")
	// decoration is what a spreadsheet's formats add to a number.
	decoration = strings.NewReplacer("$", "", " ", "", "\u00a0", "", "\u202f", "", "'", "", "’", "", "−", "-")
)

// findNumberFormat goes by the first cell that only one format can read. Without one, as where all
// have three decimals, it is the web app's.
func findNumberFormat(rows []row) numberFormat {
	for i := range rows {
		for _, cell := range rows[i].cells[priceColumn:] {
			switch text := plain(cell); {
			case decimalPoint.form.MatchString(text) == decimalComma.form.MatchString(text):
			case decimalComma.form.MatchString(text):
				return decimalComma
			default:
				return decimalPoint
			}
		}
	}
	return decimalPoint
}

func plain(cell string) string {
	text := decoration.Replace(cell)
	switch { // an accountant's ways to write a minus
	case strings.HasPrefix(text, "(") && strings.HasSuffix(text, ")"):
		return "-" + text[1:len(text)-1]
	case strings.HasSuffix(text, "-"):
		return "-" + text[:len(text)-1]
	}
	return text
}

// parse reads an empty cell as zero.
func (f numberFormat) parse(cell string) (decimal.Decimal, error) {
	if cell == "" {
		return decimal.Decimal{}, nil
	}
	text := plain(cell)
	number, err := decimal.Parse(strings.Replace(strings.ReplaceAll(text, f.thousands, ""), f.point, ".", 1))
	if err != nil || !f.form.MatchString(text) {
		return number, fmt.Errorf("%.40q is not a number such as 1250%s5", cell, f.point)
	}
	return number, nil
}
