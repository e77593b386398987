package ledger

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"maps"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

func TestEveryRefusalIsWordedAgainFromItsLeaf(t *testing.T) {
	listed := 0
	for _, part := range catalogues {
		listed += len(part)
	}
	if listed != len(refusals) {
		t.Errorf("%d refusals are listed under %d keys", listed, len(refusals))
	}
	for key, known := range refusals {
		var values []any
		for name := range strings.FieldsSeq(known.facts) {
			values = append(values, name+` "é"`)
		}
		if known.cause != "" {
			values = append(values, errors.New(known.cause))
		}
		made := Refuse(key, values...)
		leaf := (&Receipt{Rules: NewestRules, Error: made}).Append(nil)
		read, err := DecodeReceipt(leaf)
		switch {
		case err != nil || strings.Contains(made.Message, "%!"):
			t.Errorf("%s: %q, %v", key, made.Message, err)
		case !strings.Contains(string(leaf), `"message":"",`) || strings.Contains(string(leaf), "http_status"):
			t.Errorf("%s: the wording is hashed: %s", key, leaf)
		case read.Error.Message != made.Message || read.Error.HTTPStatus != made.HTTPStatus ||
			!maps.Equal(read.Error.Facts, made.Facts):
			t.Errorf("%s: made %+v, read %+v", key, *made, *read.Error)
		case string(read.Append(nil)) != string(leaf) || string(Worded(leaf)) != string(read.AppendWorded(nil)):
			t.Errorf("%s: %s is not written again as it was", key, leaf)
		}
	}
}

// Refuse panics on a wrong key or count, and some refusals are too rare for any other test to meet.
func TestEveryCallOfRefuseFitsTheCatalogue(t *testing.T) {
	calls := 0
	visit := func(node ast.Node) bool {
		call, isCall := node.(*ast.CallExpr)
		if !isCall || types.ExprString(call.Fun) != "ledger.Refuse" {
			return true
		}
		if literal, isLiteral := call.Args[0].(*ast.BasicLit); isLiteral {
			calls++
			key, _ := strconv.Unquote(literal.Value)
			if known, listed := refusals[key]; !listed || known.arity() != len(call.Args)-1 {
				t.Errorf("%s does not fit the catalogue", types.ExprString(call))
			}
		}
		return true
	}
	err := filepath.WalkDir("../../services", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err == nil {
			ast.Inspect(file, visit)
		}
		return err
	})
	if err != nil || calls < 100 {
		t.Errorf("%d calls were found: %v", calls, err)
	}
}
