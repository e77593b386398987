package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/indenture/indenture/internal/app/scaffold"
)

// InitCmd starts a contract's project.
type InitCmd struct {
	Dir       string `arg:"" optional:"" default:"." help:"The project's folder, which is made if need be. Its name is the contract's by default."`
	Lang      string `xor:"lang" placeholder:"go|python|js" help:"Start from a counter in this language (go by default)."`
	Example   string `xor:"example" placeholder:"NAME" help:"Start from an example: escrow (Go), auction (Python), custody (JavaScript), token-python, token-js, or notary (no SDK)."`
	UpdateSDK bool   `xor:"lang,example" name:"update-sdk" help:"Only replace an existing project's SDK, in its folder indenture, with this program's."`
	Output    `embed:""`
}

// Run implements the command.
func (c *InitCmd) Run() error {
	if c.UpdateSDK {
		language, err := scaffold.UpdateSDK(c.Dir)
		if err != nil {
			return err
		}
		return c.report(language, "Updated the SDK")
	}
	language, err := scaffold.FindLanguage(cmp.Or(c.Lang, scaffold.Go.Name))
	if err != nil {
		return err
	}
	project, err := scaffold.Example(cmp.Or(strings.ToLower(c.Example), "counter-"+language.Name))
	if err != nil {
		return err
	}
	if c.Lang != "" && project.Language.Name != language.Name {
		return fmt.Errorf("the example %s is written in %s: leave out --lang", c.Example, project.Language.Name)
	}
	if err := project.Write(c.Dir); err != nil {
		return err
	}
	return c.report(project.Language, "Wrote a contract, "+project.Language.Source+",")
}

func (c *InitCmd) report(language scaffold.Language, done string) error {
	return c.Print(map[string]string{"dir": c.Dir, "lang": language.Name, "test": language.Test}, func(w io.Writer) {
		fmt.Fprintf(w, "%s in %q. Next, in that folder:\n\n", done, c.Dir)
		if language.Test != "" {
			fmt.Fprintf(w, "  %s\n", language.Test)
		}
		fmt.Fprintln(w, "  indenture deploy .")
	})
}
