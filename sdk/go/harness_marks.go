package indenture

import (
	"cmp"
	"encoding/json"
	"strings"
)

// mark is the member "private" of an ABI, an action or a collection.
type mark struct {
	private  bool
	audience []string
	unless   string
}

// UnmarshalJSON reads true, false or an object.
func (m *mark) UnmarshalJSON(data []byte) error {
	if Unmarshal(data, &m.private) == nil {
		return nil
	}
	var object struct {
		Audience []string `json:"audience"`
		Unless   string   `json:"unless"`
	}
	err := Unmarshal(data, &object)
	*m = mark{true, object.Audience, object.Unless}
	return err
}

func (m *mark) isSet() bool { return m != nil && m.private }

// confidential reports whether the ABI has any mark. Only then can the contract seal, or be shown what is private.
func (a *abi) confidential() bool {
	marked := a.Private != nil
	for _, action := range a.Actions {
		marked = marked || action.Private != nil
	}
	for _, each := range a.Collections {
		marked = marked || each.Private != nil
	}
	return marked
}

// markOf returns an action's own mark, or else the contract's default.
func (a *abi) markOf(action string) *mark { return cmp.Or(a.Actions[action].Private, a.defaultMark()) }

func (a *abi) defaultMark() *mark {
	for _, each := range a.Collections {
		if a.Private == nil && each.Private.isSet() {
			return &mark{private: true}
		}
	}
	return a.Private
}

// expand fills in templates such as "group:{deal}" or "{changes.to}". A list gives a text for each of its elements,
// and what is missing gives none.
func expand(sender string, values any, templates ...string) (texts []string) {
	for _, template := range templates {
		before, rest, _ := strings.Cut(template, "{")
		path, after, isTemplate := strings.Cut(rest, "}")
		if !isTemplate {
			texts = append(texts, template)
			continue
		}
		fillings := []string{sender}
		if path != "$sender" {
			fillings = textsAt(values, strings.Split(path, "."))
		}
		for _, filling := range fillings {
			for _, tail := range expand(sender, values, after) {
				texts = append(texts, before+filling+tail)
			}
		}
	}
	return texts
}

func textsAt(value any, path []string) (texts []string) {
	switch value := value.(type) {
	case []any:
		for _, element := range value {
			texts = append(texts, textsAt(element, path)...)
		}
	case map[string]any:
		if len(path) > 0 {
			return textsAt(value[path[0]], path[1:])
		}
	case json.Number:
		return textsAt(string(value), path)
	case string:
		if len(path) == 0 && value != "" {
			return []string{value}
		}
	}
	return texts
}
