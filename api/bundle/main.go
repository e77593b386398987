// Bundle joins the files of api/spec, one for each part of the API, into api/openapi.yaml.
package main

import (
	"bytes"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"go.yaml.in/yaml/v3"
)

func main() {
	if err := bundle(); err != nil {
		log.Fatal(err)
	}
}

func bundle() error {
	paths, err := filepath.Glob("spec/*.yaml")
	if err != nil {
		return err
	}
	whole := &yaml.Node{Kind: yaml.MappingNode}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		var part yaml.Node
		if err := yaml.Unmarshal(text, &part); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		if err := merge(whole, part.Content[0], 0); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	out := bytes.NewBufferString("# Code generated from api/spec by `make generate`. DO NOT EDIT.\n")
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	if err := encoder.Encode(whole); err != nil {
		return err
	}
	return os.WriteFile("openapi.yaml", out.Bytes(), 0o644)
}

// merge joins sections, such as paths and components.schemas, but never two definitions.
func merge(whole, part *yaml.Node, depth int) error {
	if whole.Kind == yaml.SequenceNode {
		whole.Content = append(whole.Content, part.Content...)
		return nil
	}
members:
	for i := 0; i < len(part.Content); i += 2 {
		name, value := part.Content[i], part.Content[i+1]
		for j := 0; j < len(whole.Content); j += 2 {
			if whole.Content[j].Value != name.Value {
				continue
			}
			if depth == 2 {
				return fmt.Errorf("%s is defined twice", name.Value)
			}
			if err := merge(whole.Content[j+1], value, depth+1); err != nil {
				return err
			}
			continue members
		}
		whole.Content = append(whole.Content, name, value)
	}
	return nil
}
