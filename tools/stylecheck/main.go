// Command stylecheck reports two kinds of dense code that golangci-lint has no linter for:
// && and || mixed without parentheses, and a side effect in the header of an if or a switch.
package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"log"
	"os"
	"slices"
)

func main() {
	files := token.NewFileSet()
	failed := false
	for _, path := range os.Args[1:] {
		file, err := parser.ParseFile(files, path, nil, parser.ParseComments)
		if err != nil {
			log.Fatal(err)
		}
		if ast.IsGenerated(file) {
			continue
		}
		for node := range ast.Preorder(file) {
			if problem := check(node); problem != "" {
				fmt.Printf("%s: %s\n", files.Position(node.Pos()), problem)
				failed = true
			}
		}
	}
	if failed {
		os.Exit(1)
	}
}

// check returns what is wrong with a node, or "".
func check(node ast.Node) string {
	var header ast.Stmt
	switch node := node.(type) {
	case *ast.BinaryExpr:
		if node.Op == token.LOR && (isAnd(node.X) || isAnd(node.Y)) {
			return "&& and || are mixed; name the parts, or add parentheses"
		}
	case *ast.IfStmt:
		header = node.Init
	case *ast.SwitchStmt:
		header = node.Init
	}
	if header != nil && !onlyDeclaresOrSetsErr(header) {
		return "the header has a side effect; give it a statement of its own"
	}
	return ""
}

func isAnd(e ast.Expr) bool {
	binary, ok := e.(*ast.BinaryExpr)
	return ok && binary.Op == token.LAND
}

func onlyDeclaresOrSetsErr(s ast.Stmt) bool {
	assignment, ok := s.(*ast.AssignStmt)
	if !ok {
		return false
	}
	setsAnother := slices.ContainsFunc(assignment.Lhs, func(e ast.Expr) bool {
		name, ok := e.(*ast.Ident)
		return !ok || (name.Name != "err" && name.Name != "_")
	})
	return assignment.Tok == token.DEFINE || !setsAnother
}
