package cli

import (
	"fmt"
	"io"
	"os"
	"text/tabwriter"

	"github.com/indenture/indenture/internal/platform/jsonx"
)

// Output is the flag that chooses between text for people and JSON for programs.
type Output struct {
	JSON bool `name:"json" help:"Print JSON, one value a line."`
}

// Print writes value as one line of JSON under --json, and otherwise what text writes, with
// tab-separated columns aligned.
func (o Output) Print(value any, text func(w io.Writer)) error {
	if !o.JSON {
		columns := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
		text(columns)
		return columns.Flush()
	}
	encoded, err := jsonx.Marshal(value)
	if err != nil {
		return err
	}
	_, err = fmt.Printf("%s\n", encoded)
	return err
}
