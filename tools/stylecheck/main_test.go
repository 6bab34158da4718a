package main

import (
	"go/ast"
	"go/parser"
	"testing"
)

func TestCheck(t *testing.T) {
	for statement, want := range map[string]int{
		"if a && b && c {}":               0,
		"if (a && b) || c {}":             0,
		"if a && b || c {}":               1,
		"x = a || b && c":                 1,
		"if v, err := f(); err != nil {}": 0,
		"if _, err = f(); err != nil {}":  0,
		"if v, err = f(); err != nil {}":  1,
		"if f(); a {}":                    1,
		"switch s.n++; {}":                1,
	} {
		function, err := parser.ParseExpr("func() {" + statement + "}")
		if err != nil {
			t.Fatal(err)
		}
		got := 0
		for node := range ast.Preorder(function) {
			if check(node) != "" {
				got++
			}
		}
		if got != want {
			t.Errorf("%s has %d problems, want %d", statement, got, want)
		}
	}
}
