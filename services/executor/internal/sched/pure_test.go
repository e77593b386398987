package sched

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var impure = regexp.MustCompile(`^((sync|atomic|rand|os|net|machine)\.\w+|context\.(Context|Background|TODO)|` +
	`time\.(Now|Since|Until|Sleep|Tick|After|AfterFunc|NewTimer|NewTicker))$`)

// The simulator's digest shows any dependence on the order of a map.
func TestTheSchedulerHasNoGoroutineLockOrClock(t *testing.T) {
	paths, err := filepath.Glob("*.go")
	if err != nil || len(paths) == 0 {
		t.Fatalf("found %d source files (%v)", len(paths), err)
	}
	positions := token.NewFileSet()
	for _, path := range paths {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(positions, path, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			switch node := node.(type) {
			case *ast.GoStmt, *ast.ChanType, *ast.SelectStmt:
				t.Errorf("%s: concurrency belongs in the engine", positions.Position(node.Pos()))
			case *ast.SelectorExpr:
				if name := types.ExprString(node); impure.MatchString(name) {
					t.Errorf("%s: %s belongs in the engine", positions.Position(node.Pos()), name)
				}
			}
		}
	}
}
