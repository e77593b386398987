package scaffold_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/app/scaffold"
	"github.com/indenture/indenture/internal/ledger/abi"
	"github.com/indenture/indenture/internal/testkit/needs"
)

func write(t *testing.T, example, dir string) (scaffold.Language, error) {
	project, err := scaffold.Example(example)
	if err != nil {
		t.Fatal(err)
	}
	return project.Language, project.Write(dir)
}

func read(t *testing.T, parts ...string) string {
	content, err := os.ReadFile(filepath.Join(parts...))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestEveryExamplePassesItsTestsOutsideTheCheckout(t *testing.T) {
	ranTests := regexp.MustCompile(`(?m)^ok\s+contract|^Ran [1-9]|pass [1-9]`)
	for _, name := range scaffold.Examples() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := filepath.Join(t.TempDir(), "mein Vertrag ü")
			language, err := write(t, name, dir)
			if err != nil {
				t.Fatal(err)
			}
			if _, err := abi.CheckV2([]byte(read(t, dir, "abi.json"))); err != nil {
				t.Error(err)
			}
			if language.Test == "" {
				return
			}
			test := func() ([]byte, error) {
				words := strings.Fields(language.Test)
				command := exec.CommandContext(t.Context(), needs.Program(t, words[0]), words[1:]...)
				command.Dir, command.Env = dir, append(os.Environ(), "GOPROXY=off")
				return command.CombinedOutput()
			}
			if output, err := test(); err != nil || !ranTests.Match(output) {
				t.Errorf("%s: %v\n%s", language.Test, err, output)
			}

			// This one has none of the example's actions, and is saved as Windows PowerShell saves.
			const other = `{"abi":1,"actions":{"reset":{}},"notifications":[{"contract":"shop","action":"ship"}]}`
			saved := "\xff\xfe" + strings.Join(strings.Split(other, ""), "\x00") + "\x00"
			if err := os.WriteFile(filepath.Join(dir, "abi.json"), []byte(saved), 0o600); err != nil {
				t.Fatal(err)
			}
			output, err := test()
			for _, want := range []string{
				"reset, which has no handler", "shop/ship, which has no handler", "would never run",
			} {
				if err == nil || !strings.Contains(string(output), want) {
					t.Errorf("with another ABI: %v, want %q in\n%s", err, want, output)
				}
			}
		})
	}
}

func TestNoFileOfTheAuthorsIsReplaced(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"README.md", "contract.py"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("mine"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := write(t, "counter-python", dir); err == nil ||
		!strings.Contains(err.Error(), "contract.py already exists") {
		t.Errorf("writing over a file: %v", err)
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 2 {
		t.Errorf("a refused project left %v", entries)
	}
	if _, err := scaffold.UpdateSDK(dir); err == nil {
		t.Error("a folder without an SDK was updated")
	}
	if _, err := write(t, "counter-js", dir); err != nil || read(t, dir, "README.md") != "mine" {
		t.Errorf("writing beside a README: %v", err)
	}
}

func TestUpdatingReplacesOnlyTheSDK(t *testing.T) {
	dir := t.TempDir()
	if _, err := write(t, "counter-js", dir); err != nil {
		t.Fatal(err)
	}
	current := read(t, dir, "indenture/call.js")
	for _, name := range []string{"indenture/call.js", "indenture/gone.js", "contract.js"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("old"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if language, err := scaffold.UpdateSDK(dir); err != nil || language.Name != "js" {
		t.Fatal(language, err)
	}
	if _, err := os.Stat(filepath.Join(dir, "indenture/gone.js")); err == nil ||
		read(t, dir, "indenture/call.js") != current || read(t, dir, "contract.js") != "old" {
		t.Error("the update changed the wrong files")
	}
}

func TestLanguagesGoByTheirUsualNames(t *testing.T) {
	for typed, want := range map[string]string{
		"Go": "go", "py": "python", "JavaScript": "js", "node": "js", "rust": "",
	} {
		if language, err := scaffold.FindLanguage(typed); language.Name != want || (err == nil) != (want != "") {
			t.Errorf("%s: %q, %v", typed, language.Name, err)
		}
	}
}
