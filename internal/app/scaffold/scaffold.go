// Package scaffold writes a contract's project, with the SDK inside it.
package scaffold

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/template"

	"github.com/indenture/indenture/examples"
	"github.com/indenture/indenture/sdk"
)

// sdkFolder is where a project keeps its SDK.
const sdkFolder = "indenture"

// A go.mod is kept as go.mod.txt, since it would make its folder a module of its own.
//
//go:embed all:files
var projectFiles embed.FS

// Language says how a project in one language is laid out.
type Language struct {
	Name string
	// Source is the file that its author edits, and Test the command that tests it.
	Source, Test string
	// SDK is a folder of sdk.Sources. sdkMarker is a file that only this SDK has.
	SDK, sdkMarker string
	aliases        []string
}

// The languages. Shell has no SDK.
var (
	Go     = Language{"go", "main.go", "go test ./...", "go", "contract.go", []string{"golang"}}
	Python = Language{
		"python", "contract.py", "python3 -m unittest", "python/indenture", "contract.py", []string{"py", "python3"},
	}
	JavaScript = Language{
		"js", "contract.js", "node --test", "js/indenture", "contract.js", []string{"javascript", "node", "nodejs"},
	}
	Shell = Language{Name: "shell", Source: "contract.sh"}
)

var sdkLanguages = []Language{Go, Python, JavaScript}

// FindLanguage finds an SDK's language by any usual name.
func FindLanguage(name string) (Language, error) {
	wanted := strings.ToLower(strings.TrimSpace(name))
	for _, language := range sdkLanguages {
		if language.Name == wanted || slices.Contains(language.aliases, wanted) {
			return language, nil
		}
	}
	return Language{}, fmt.Errorf("there is no SDK for %q: choose go, python or js, or see `--example notary` for a "+
		"contract that needs none", name)
}

// Examples lists the names that Example takes.
func Examples() []string {
	entries, _ := examples.Sources.ReadDir(".") // the root is always there
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names
}

// Project is a contract's folder, not yet written.
type Project struct {
	Language Language
	files    fileSet
}

// Example returns the project of one of the folders of examples, such as "token-python".
func Example(name string) (Project, error) {
	if !slices.Contains(Examples(), name) {
		return Project{}, fmt.Errorf("there is no example %q: choose from %s", name, strings.Join(Examples(), ", "))
	}
	source, err := fs.Sub(examples.Sources, name)
	if err != nil {
		return Project{}, err
	}
	project, err := Around(source)
	entries, _ := fs.ReadDir(source, ".") // Around has read it
	for _, entry := range entries {
		if entry.IsDir() {
			err = errors.Join(err, project.files.add(source, entry.Name(), entry.Name()))
		}
	}
	return project, err
}

// Around returns a project that has a contract's own files, and all else that they need.
func Around(source fs.FS) (Project, error) {
	project := Project{Language: Shell, files: fileSet{}}
	for _, language := range sdkLanguages {
		if _, err := fs.Stat(source, language.Source); err == nil {
			project.Language = language
			if err := errors.Join(project.files.add(projectFiles, "files/"+language.Name, ""),
				project.files.addSDK(language)); err != nil {
				return project, err
			}
		}
	}
	var readme bytes.Buffer
	err := template.Must(template.ParseFS(projectFiles, "files/README.md.tmpl")).Execute(&readme, project.Language)
	project.files["README.md"] = readme.Bytes()
	return project, errors.Join(err, project.files.add(source, ".", ""))
}

// Write puts the project into dir. If it would replace a file it writes nothing, but an existing
// README.md is just kept.
func (p Project) Write(dir string) error {
	files := maps.Clone(p.files)
	if exists(filepath.Join(dir, "README.md")) {
		delete(files, "README.md")
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if top, _, _ := strings.Cut(name, "/"); exists(filepath.Join(dir, top)) {
			return fmt.Errorf("%s already exists: name a new folder, as in `indenture init my-contract`",
				filepath.Join(dir, top))
		}
	}
	return files.write(dir)
}

// UpdateSDK replaces the SDK of the project in dir with this program's.
func UpdateSDK(dir string) (Language, error) {
	for _, language := range sdkLanguages {
		if exists(filepath.Join(dir, sdkFolder, language.sdkMarker)) && exists(filepath.Join(dir, "abi.json")) {
			files := fileSet{}
			if err := files.addSDK(language); err != nil {
				return language, err
			}
			if err := os.RemoveAll(filepath.Join(dir, sdkFolder)); err != nil {
				return language, err
			}
			return language, files.write(dir)
		}
	}
	return Language{}, fmt.Errorf("%s is not a project that `indenture init` made: it lacks abi.json or an SDK in %s/",
		dir, sdkFolder)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func (f fileSet) addSDK(language Language) error {
	err := f.add(sdk.Sources, language.SDK, sdkFolder)
	if language.Name == Go.Name {
		maps.DeleteFunc(f, func(name string, _ []byte) bool { return strings.HasSuffix(name, "_test.go") })
		f[sdkFolder+"/go.mod"] = []byte("module github.com/indenture/indenture/sdk/go\n\ngo 1.23\n")
	}
	return err
}
