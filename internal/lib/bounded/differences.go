package bounded

import (
	"slices"
	"strings"
	"text/template/parse"
)

var (
	// orderIndependent functions give the same result for any order of a list.
	orderIndependent = strings.Fields(`sortAlpha len has empty`)
	// orderPreserving functions keep the order of a list in their result.
	orderPreserving = strings.Fields(`uniq compact without toStrings concat append push prepend`)

	givesDate    = strings.Fields(`toDate dateModify date_modify`)
	givesInteger = strings.Fields(`int int64 atoi mul div max min biggest`)
)

// A Difference is a call whose result with the option SAPOperator may differ from the operator's.
type Difference struct {
	Function string
	// Text completes the sentence "the function ...", and says what to do.
	Text string
	// Refused says that the call fails, instead of giving another value.
	Refused bool
}

// An expression is a call or another node, such as a literal. A piped value is a call's last operand.
type expression struct {
	function string
	operands []expression
	node     parse.Node
}

// An inspection collects a template's differences.
type inspection struct {
	found []Difference
	// variables has the expression that was last assigned to each variable.
	variables map[string]expression
}

// Differences returns the differences in source, sorted by function. It returns none after a syntax error.
func Differences(source string) []Difference {
	trees := map[string]*parse.Tree{}
	tree := parse.New("source")
	tree.Mode = parse.SkipFuncCheck
	if _, err := tree.Parse(source, "", "", trees); err != nil {
		return nil
	}
	var found []Difference
	for _, defined := range trees {
		in := inspection{variables: map[string]expression{}}
		in.statement(defined.Root)
		found = append(found, in.found...)
	}
	slices.SortFunc(found, func(a, b Difference) int { return strings.Compare(a.Function, b.Function) })
	return slices.Compact(found)
}

func (in *inspection) statement(node parse.Node) {
	switch n := node.(type) {
	case *parse.ListNode:
		for _, child := range n.Nodes {
			in.statement(child)
		}
	case *parse.IfNode:
		in.branch(n.BranchNode)
	case *parse.WithNode:
		in.branch(n.BranchNode)
	case *parse.RangeNode:
		in.branch(n.BranchNode)
	case *parse.ActionNode:
		in.pipeline(n.Pipe)
	case *parse.TemplateNode:
		in.pipeline(n.Pipe)
	}
}

func (in *inspection) branch(b parse.BranchNode) {
	in.pipeline(b.Pipe)
	in.statement(b.List)
	if b.ElseList != nil {
		in.statement(b.ElseList)
	}
}

func (in *inspection) pipeline(pipe *parse.PipeNode) {
	if pipe == nil {
		return
	}
	e := expressionOf(pipe)
	in.call(e, true)
	for _, variable := range pipe.Decl {
		in.variables[variable.String()] = in.resolve(e)
	}
}

func expressionOf(node parse.Node) expression {
	switch n := node.(type) {
	case *parse.ChainNode:
		return expression{node: n, operands: []expression{expressionOf(n.Node)}}
	case *parse.IdentifierNode:
		return expression{function: n.Ident}
	case *parse.PipeNode:
		var piped []expression
		for _, c := range n.Cmds {
			e := expressionOf(c.Args[0])
			for _, arg := range c.Args[1:] {
				e.operands = append(e.operands, expressionOf(arg))
			}
			e.operands = append(e.operands, piped...)
			piped = []expression{e}
		}
		return piped[0]
	default:
		return expression{node: node}
	}
}

// resolve returns what was assigned to e, if that is a variable.
func (in *inspection) resolve(e expression) expression {
	if variable, is := e.node.(*parse.VariableNode); is {
		return in.variables[variable.String()]
	}
	return e
}

// call inspects e and its operands. ordered says that the order of e's result may affect the output.
func (in *inspection) call(e expression, ordered bool) {
	name := plainName(e.function)
	unsorted := name == "keys" || name == "values"
	switch {
	case unsorted && ordered:
		in.found = append(in.found, Difference{
			Function: name,
			Text:     "gives a random order in the operator, and the order of the keys here, so the Secret may change once; pass its result to sortAlpha while the operator still runs",
		})
	case slices.Contains(nondeterministic, name):
		in.refuse(name, "gives another result on each render, which only the operator allows; write a fixed value in its place, such as the one in the Secret")
	case in.mayReadClock(name, e.operands) && name == "durationRound":
		in.refuse(name, "reads the clock for a date, which only the operator allows; give it a duration")
	case in.mayReadClock(name, e.operands):
		in.refuse(name, "reads the clock unless its value is a date or an integer, which only the operator allows; convert the value with toDate or int64")
	case name == "printf" && printsPointer(in.firstText(e)):
		in.refuse(name, "prints an address for %p, which only the operator allows; use another verb")
	case takesPattern(name) && len(in.firstText(e)) > maxPattern:
		in.refuse(name, "has a regular expression longer than the limit of 512 bytes, which the operator does not have; shorten it")
	}

	hidesOrder := slices.Contains(orderIndependent, name)
	passesOrder := slices.Contains(orderPreserving, name)
	for _, operand := range e.operands {
		in.call(operand, !hidesOrder && (ordered || !passesOrder))
	}
}

func (in *inspection) refuse(function, text string) {
	in.found = append(in.found, Difference{Function: function, Text: text, Refused: true})
}

// firstText returns the first operand of e, if that is a string literal.
func (in *inspection) firstText(e expression) string {
	if len(e.operands) == 0 {
		return ""
	}
	if literal, is := in.resolve(e.operands[0]).node.(*parse.StringNode); is {
		return literal.Text
	}
	return ""
}

// mayReadClock reports whether checkDateArgument may refuse a call.
func (in *inspection) mayReadClock(name string, operands []expression) bool {
	at, dated := dateArgument[name]
	if !dated || at >= len(operands) {
		return false
	}
	value := in.resolve(operands[at])
	isDate := slices.Contains(givesDate, plainName(value.function))
	if name == "durationRound" {
		return isDate
	}
	literal, isNumber := value.node.(*parse.NumberNode)
	isInteger := slices.Contains(givesInteger, value.function) || (isNumber && literal.IsInt)
	return !isDate && !isInteger
}
