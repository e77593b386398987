package abi

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/nearest"
)

// ownPrefix marks a keyword of the author's own, as in OpenAPI.
const ownPrefix = "x-"

// partners holds the keywords that do nothing without another.
var partners = map[string]string{"then": "if", "else": "if", "minContains": "contains", "maxContains": "contains"}

// replacements holds advice for the keywords of other dialects.
var replacements = map[string]string{
	"nullable":        `add "null" to "type"`,
	"additionalItems": `use "prefixItems" and "items"`,
}

// checkNoneIdle refuses a keyword that JSON Schema would ignore, since its author believes that it checks something.
func checkNoneIdle(part any) error {
	keywords, _ := part.(map[string]any)
	for _, keyword := range sortedKeys(keywords) {
		_, asserts := assertions[keyword]
		switch partner := partners[keyword]; {
		case slices.Contains(annotations, keyword) && !misplaced(keyword, keywords) ||
			strings.HasPrefix(keyword, ownPrefix):
		case !asserts:
			return fmt.Errorf("unknown keyword %s; %s", quote(keyword), advise(keyword))
		case !concerns(keyword, keywords):
			return fmt.Errorf("%s checks nothing here: it is for the type %s, and the type is %s",
				keyword, assertions[keyword], show(keywords["type"]))
		case partner != "" && keywords[partner] == nil:
			return fmt.Errorf("%s checks nothing without %s", keyword, partner)
		}
	}
	return nil
}

// misplaced tells a member named "id" that belongs under "properties" from zod's name for a schema.
func misplaced(keyword string, keywords map[string]any) bool {
	_, isText := keywords[keyword].(string)
	return keyword == "id" && !isText
}

func advise(keyword string) string {
	if advice := replacements[keyword]; advice != "" {
		return advice
	}
	if meant, likely := nearest.Name(keyword, append(sortedKeys(assertions), annotations...)); likely &&
		meant != keyword {
		return fmt.Sprintf("did you mean %q?", meant)
	}
	return fmt.Sprintf(`a member's schema goes under "properties", and a keyword of your own begins with %q`, ownPrefix)
}

// documentMembers holds the names that an ABI may have around its schemas, by the member that they are under.
var documentMembers = map[string][]string{
	"":              {"abi", "description", "actions", "events", "notifications", "collections"},
	"actions":       {"description", "query", "args", "result", "reads", "writes", "migration"},
	"collections":   {"description", "prefix", "fields", "key", "value", "indexes"},
	"events":        {"description", "args"},
	"notifications": {"contract", "action"},
}

// explainDocument words an error in decoding an ABI.
func explainDocument(err error) error {
	unknown, found := errors.AsType[*json.SemanticError](err)
	if !found || !errors.Is(err, json.ErrUnknownName) {
		return jsonx.Explain(err)
	}
	under, _, _ := strings.Cut(strings.TrimPrefix(string(unknown.JSONPointer.Parent()), "/"), "/")
	if meant, likely := nearest.Name(unknown.JSONPointer.LastToken(), documentMembers[under]); likely {
		return fmt.Errorf("%w; did you mean %q?", jsonx.Explain(err), meant)
	}
	return fmt.Errorf("%w; the known ones are %s", jsonx.Explain(err), strings.Join(documentMembers[under], ", "))
}
