// Package style_test holds the module's source to the rules that no linter in .golangci.yml knows.
package style_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
)

// mutators are methods of the standard library that are called for their effect, and also return a value.
// Syntax cannot tell whether any other call in a condition changes something: that is left to review.
var mutators = []string{"CompareAndSwap", "CompareAndDelete", "Swap", "LoadOrStore", "LoadAndDelete", "AppendCertsFromPEM"}

// hiddenChanges returns where the header of an if or a switch does more than declare and test.
func hiddenChanges(file *ast.File) (found []token.Pos) {
	check := func(parts ...ast.Node) {
		if i := slices.IndexFunc(parts, changesState); i >= 0 {
			found = append(found, parts[i].Pos())
		}
	}
	for n := range ast.Preorder(file) {
		switch n := n.(type) {
		case *ast.IfStmt:
			check(n.Init, n.Cond)
		case *ast.SwitchStmt:
			check(n.Init, n.Tag)
		case *ast.TypeSwitchStmt:
			check(n.Init)
		case *ast.CaseClause:
			for _, condition := range n.List {
				check(condition)
			}
		}
	}
	return found
}

func changesState(part ast.Node) bool {
	switch part := part.(type) {
	case *ast.AssignStmt:
		return part.Tok != token.DEFINE || callsMutator(part)
	case ast.Stmt:
		return true
	case ast.Expr:
		return callsMutator(part)
	}
	return false
}

func callsMutator(part ast.Node) bool {
	for n := range ast.Preorder(part) {
		if method, ok := n.(*ast.SelectorExpr); ok && slices.Contains(mutators, method.Sel.Name) {
			return true
		}
	}
	return false
}

func TestNoHeaderHidesAChangeOfState(t *testing.T) {
	module, positions, checked := os.DirFS("../.."), token.NewFileSet(), 0
	err := fs.WalkDir(module, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && isIgnored(name):
			return fs.SkipDir
		case entry.IsDir() || path.Ext(name) != ".go":
			return nil
		}
		source, err := fs.ReadFile(module, name)
		if err != nil {
			return err
		}
		file, err := parser.ParseFile(positions, name, source, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil || ast.IsGenerated(file) {
			return err
		}
		checked++
		for _, at := range hiddenChanges(file) {
			t.Errorf("%v: a change of state in a header: give it a statement of its own", positions.Position(at))
		}
		return nil
	})
	if err != nil || checked == 0 {
		t.Fatalf("checked %d files: %v", checked, err)
	}
}

// isIgnored reports whether a folder holds no source of the module's.
func isIgnored(folder string) bool {
	base := path.Base(folder)
	return folder != "." && strings.HasPrefix(base, ".") || slices.Contains([]string{"testdata", "node_modules", "vendor"}, base)
}

func TestWhatCountsAsAHiddenChange(t *testing.T) {
	for statement, want := range map[string]int{
		"if s.n = 1; ok {}":                      1,
		"if err = f(); err != nil {}":            1,
		"if n -= 2; n < 0 {}":                    1,
		"if n++; n > 2 {}":                       1,
		"if delete(m, k); len(m) == 0 {}":        1,
		"if c <- 1; ok {}":                       1,
		"if ok {} else if n = 1; n > 0 {}":       1,
		"if !done.Swap(true) {}":                 1,
		"if old := p.Swap(nil); old != nil {}":   1,
		"switch n = f(); n {}":                   1,
		"switch f(); v.(type) {}":                1,
		"switch { case p.CompareAndSwap(0,1): }": 1,
		"go func() { if n++; ok {} }()":          1,
		"if err := f(); err != nil { n = 1 }":    0,
		"if v, ok := m[k]; ok {}":                0,
		"switch v := v.(type) {}":                0,
		"switch { case n > 0: n-- }":             0,
		"for n = 0; n < 2; n++ {}":               0,
	} {
		file, err := parser.ParseFile(token.NewFileSet(), "", "package p; func _() { "+statement+" }", 0)
		if err != nil {
			t.Fatal(err)
		}
		if got := len(hiddenChanges(file)); got != want {
			t.Errorf("%s: found %d, want %d", statement, got, want)
		}
	}
}
