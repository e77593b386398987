package cli

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// parseArgs reads an action's args: one JSON value as readJSON takes it, or pairs that make an
// object. NAME=TEXT is a string, and NAME:=JSON is any value.
func parseArgs(words []string) (jsonx.Raw, error) {
	if len(words) == 1 && !isPair(words[0]) {
		return readJSON(words[0])
	}
	members := map[string]any{}
	for _, word := range words {
		name, value, err := parsePair(word)
		if err != nil {
			return nil, err
		}
		if _, repeated := members[name]; repeated {
			return nil, fmt.Errorf("%s is given twice", name)
		}
		members[name] = value
	}
	return jsonx.Marshal(members)
}

func parsePair(word string) (name string, value jsonx.Raw, err error) {
	if !isPair(word) {
		return "", nil, fmt.Errorf("%q is neither NAME=TEXT nor NAME:=JSON; put JSON args in single quotes", word)
	}
	name, text, _ := strings.Cut(word, "=")
	name, isJSON := strings.CutSuffix(name, ":")
	if isJSON {
		value, err = readJSON(text)
	} else {
		value, err = jsonx.Marshal(text)
	}
	if err != nil {
		return "", nil, fmt.Errorf("%s: %w", name, err)
	}
	return name, value, nil
}

func isPair(word string) bool {
	name, _, found := strings.Cut(word, "=")
	return found && name != "" && !strings.ContainsAny(name, `{["@`)
}

// readJSON takes the JSON itself, @FILE, or - for standard input.
func readJSON(word string) (jsonx.Raw, error) {
	text := []byte(word)
	if path, isFile := strings.CutPrefix(word, "@"); isFile || word == "-" {
		var err error
		text, err = readBounded(path, httpx.MaxBodyBytes)
		if err != nil {
			return nil, err
		}
	}
	value, err := jsonx.Normalize(text)
	if err != nil {
		return nil, fmt.Errorf("%.80q is not usable JSON: %w", word, err)
	}
	return value, nil
}

// readBounded reads a file, or standard input for -.
func readBounded(path string, limitBytes int64) ([]byte, error) {
	file := os.Stdin
	if path != "-" {
		var err error
		file, err = os.Open(path)
		if err != nil {
			return nil, err
		}
		defer func() { _ = file.Close() }()
	}
	content, err := io.ReadAll(io.LimitReader(file, limitBytes+1))
	if int64(len(content)) > limitBytes {
		return nil, fmt.Errorf("%s may have at most %d bytes", file.Name(), limitBytes)
	}
	return content, err
}
