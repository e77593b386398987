package cli

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
)

//go:generate go test -run TestTheSettingsPageListsEverySetting . -update

var update = flag.Bool("update", false, "rewrite the tables of docs/reference/settings.md")

const (
	settingsPage = "../../../docs/reference/settings.md"
	tablesBegin  = "<!-- `make generate` writes from here -->\n"
	tablesEnd    = "<!-- to here -->\n"
)

func TestTheSettingsPageListsEverySetting(t *testing.T) {
	page, err := os.ReadFile(settingsPage)
	if err != nil {
		t.Fatal(err)
	}
	before, rest, _ := strings.Cut(string(page), tablesBegin)
	listed, after, _ := strings.Cut(rest, tablesEnd)
	tables := settingsTables(newParser(&CLI{}).Model.Node)
	if *update {
		err = os.WriteFile(settingsPage, []byte(before+tablesBegin+tables+tablesEnd+after), 0o644)
	} else if listed != tables {
		t.Error("docs/reference/settings.md is stale: run `make generate`")
	}
	if err != nil {
		t.Fatal(err)
	}
}

// settingsTables lists a setting under the first program that has it, and names the others.
func settingsTables(root *kong.Node) string {
	command := func(name string) *kong.Node {
		return root.Children[slices.IndexFunc(root.Children, func(node *kong.Node) bool { return node.Name == name })]
	}
	programs := append(slices.Clone(command("serve").Children), command("dev"))
	var tables strings.Builder
	listed := map[string]bool{}
	for i, program := range programs {
		fmt.Fprintf(&tables, "\n### %s\n\n| Flag and variable | Default | Meaning | Also in |\n| --- | --- | --- "+
			"| --- |\n", program.Path())
		for _, row := range settingsRows(program) {
			var others []string
			for _, other := range programs[i+1:] {
				if slices.Contains(settingsRows(other), row) {
					others = append(others, other.Name)
				}
			}
			if !listed[row] {
				fmt.Fprintf(&tables, "%s %s |\n", row, strings.Join(others, ", "))
			}
			listed[row] = true
		}
	}
	return tables.String() +
		"\n### Client commands\n\n| Flag and variable | Default | Meaning |\n| --- | --- | --- |\n" +
		strings.Join(settingsRows(command("doctor")), "\n") + "\n\n"
}

func settingsRows(command *kong.Node) (rows []string) {
	for _, setting := range command.Flags {
		names, byDefault := append([]string{"--" + setting.Name}, setting.Envs...), ""
		if setting.Required {
			byDefault = "required"
		} else if setting.Default != "" {
			byDefault = "`" + setting.Default + "`"
		}
		if !setting.Hidden {
			rows = append(rows, fmt.Sprintf("| `%s` | %s | %s |", strings.Join(names, "`<br>`"), byDefault,
				strings.ReplaceAll(setting.Help, "|", `\|`)))
		}
	}
	return rows
}
