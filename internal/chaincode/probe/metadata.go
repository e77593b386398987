package probe

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strings"
)

const systemContract = "org.hyperledger.fabric"

// Function is one that the contract API's metadata lists.
type Function struct {
	// Name is as a client gives it, with its contract's name and a colon unless that is the default contract.
	Name string
	// Evaluate is the author's advice that it changes nothing.
	Evaluate   bool
	Parameters []Parameter
}

// Parameter is one of a function's args. Each is sent as text, and Type says what the chaincode reads it as.
type Parameter struct{ Name, Type string }

type metadata struct {
	Contracts map[string]struct {
		Default      bool
		Transactions []struct {
			Name string
			// The contract APIs differ in how they spell this.
			Tag, Tags  []string
			Parameters []struct {
				Name   string
				Schema schema
			}
		}
	}
}

type schema struct {
	Type  any
	Ref   string `json:"$ref"`
	Items *schema
}

func (s schema) String() string {
	name, _ := s.Type.(string)
	switch {
	case s.Ref != "":
		return path.Base(s.Ref) + " as JSON"
	case name == "array" && s.Items != nil:
		return "array of " + strings.TrimSuffix(s.Items.String(), " as JSON") + " as JSON"
	case name == "array" || name == "object":
		return name + " as JSON"
	}
	return cmp.Or(name, "any")
}

// Functions returns those of the chaincode's own contracts, sorted. Chaincode that answers every unknown function
// with success has no metadata, and so none.
func (r Report) Functions() (functions []Function) {
	var document metadata
	if json.Unmarshal(r.Metadata, &document) != nil {
		return nil
	}
	delete(document.Contracts, systemContract)
	for contractName, contract := range document.Contracts {
		prefix := contractName + ":"
		if contract.Default || len(document.Contracts) == 1 {
			prefix = ""
		}
		for _, listed := range contract.Transactions {
			function := Function{Name: prefix + listed.Name}
			function.Evaluate = slices.ContainsFunc(append(listed.Tag, listed.Tags...), func(tag string) bool {
				return strings.EqualFold(tag, "evaluate")
			})
			for _, parameter := range listed.Parameters {
				function.Parameters = append(function.Parameters, Parameter{parameter.Name, parameter.Schema.String()})
			}
			functions = append(functions, function)
		}
	}
	slices.SortFunc(functions, func(a, b Function) int { return strings.Compare(a.Name, b.Name) })
	return functions
}
