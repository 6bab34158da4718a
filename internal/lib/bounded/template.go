// Package bounded runs Go templates that tenants wrote. text/template cannot be
// cancelled, so every step and every value is charged to a budget. A template
// gives the same output each time, and its errors quote none of its data.
package bounded

import (
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"text/template"
	"text/template/parse"

	"github.com/pkg/errors"

	"github.com/providerappstack/provider-appstack/internal/lib/text"
)

const (
	maxSource = 64 << 10
	maxOutput = 1 << 20
	// maxNesting also keeps the parser and the executor from exhausting the stack.
	maxNesting   = 100
	maxArguments = 256
	maxQuoted    = 200

	// The functions that Parse inserts. A template cannot name them itself.
	funcStep  = "_step"
	funcEnter = "_enter"
	funcLeave = "_leave"
	funcValue = "_value"
)

var (
	undefined  = regexp.MustCompile(`function "(\w+)" not defined`)
	execution  = regexp.MustCompile(`(?s)^template: (\S+): executing ".*?" at <(.*?)>: (.*)$`)
	missingKey = regexp.MustCompile(`^map has no entry for key "\w+"$`)
	noParent   = regexp.MustCompile(`^nil pointer evaluating interface \{\}\.\w+$`)

	errTooDeep = errors.Errorf("the template is nested deeper than the limit of %d, or has a call with more than %d arguments", maxNesting, maxArguments)
)

// A Template is parsed and instrumented. It is not safe for concurrent use.
type Template struct {
	parsed *template.Template
	budget *budget
	fields [][]string
	// missingKeyIsEmpty is set by the option of that name.
	missingKeyIsEmpty bool
	// sharesDicts is set by SAPOperator, under which containers can share a dict.
	sharesDicts bool
}

// An Option changes how a template runs.
type Option int

const (
	// MissingKeyIsEmpty makes a missing key an empty value instead of an error, as Helm does.
	MissingKeyIsEmpty Option = iota + 1
	// EitherOrder lets Sprig's functions that take a dict or a list first also take it last, from a pipe.
	EitherOrder
	// SAPOperator replaces Sprig's functions by those of sap-btp-service-operator 0.11.
	SAPOperator
)

// A Failure is an error in executing a template.
type Failure struct {
	// Limit says that the template exceeded a limit.
	Limit bool
	// MissingField is the field, such as .a.b, that the data lacks, if that is the cause.
	MissingField string

	message string
}

func (f *Failure) Error() string { return f.message }

// Parse refuses a template that is too large, or that names a function it may not use.
func Parse(name, source string, options ...Option) (*Template, error) {
	if len(source) > maxSource {
		return nil, errors.New("the template is larger than the limit of 64 KiB")
	}
	t := &Template{
		budget:            &budget{clock: threadTime},
		missingKeyIsEmpty: slices.Contains(options, MissingKeyIsEmpty),
		sharesDicts:       slices.Contains(options, SAPOperator),
	}
	onMissing := "missingkey=error"
	if t.missingKeyIsEmpty {
		onMissing = "missingkey=zero"
	}
	t.parsed = template.New(name).Option(onMissing).Funcs(functions(t.budget, source, options))
	if _, err := t.parsed.Parse(source); err != nil {
		if m := undefined.FindStringSubmatch(err.Error()); m != nil && slices.Contains(nondeterministic, m[1]) {
			return nil, errors.Errorf("the function %s gives another result on each render, so the Secret would never settle", m[1])
		}
		// The parser has a limit of its own, and no type for that error.
		if strings.HasSuffix(err.Error(), "max expression depth exceeded") {
			return nil, errTooDeep
		}
		return nil, errors.New(text.Shorten(strings.TrimPrefix(err.Error(), "template: "), maxQuoted))
	}
	t.parsed.Funcs(template.FuncMap{funcStep: t.budget.step, funcEnter: t.budget.enter, funcLeave: t.budget.leave, funcValue: t.budget.value})
	for _, defined := range t.parsed.Templates() {
		if !t.instrument(defined.Root, 0) {
			return nil, errTooDeep
		}
		defined.Root.Nodes = slices.Concat([]parse.Node{action(funcEnter)}, defined.Root.Nodes, []parse.Node{action(funcLeave)})
	}
	return t, nil
}

// Fields returns the paths of the fields that the template names, as in {a, b} for .a.b.
func (t *Template) Fields() [][]string { return t.fields }

func command(function string) *parse.CommandNode {
	return &parse.CommandNode{NodeType: parse.NodeCommand, Args: []parse.Node{parse.NewIdentifier(function)}}
}

func action(function string) parse.Node {
	return &parse.ActionNode{NodeType: parse.NodeAction, Pipe: &parse.PipeNode{NodeType: parse.NodePipe, Cmds: []*parse.CommandNode{command(function)}}}
}

// chargeComparisons charges for the operands of eq and ne, whose errors print them whole. A
// container that shares a dict can grow after it was first charged.
func chargeComparisons(commands []*parse.CommandNode) []*parse.CommandNode {
	var all []*parse.CommandNode
	for i, c := range commands {
		compares := functionOf(c) == "eq" || functionOf(c) == "ne"
		if compares && i > 0 {
			all = append(all, command(funcValue))
		}
		all = append(all, c)
		for at := 1; compares && at < len(c.Args); at++ {
			if c.Args[at].Type() == parse.NodeNil {
				continue
			}
			operand := &parse.CommandNode{NodeType: parse.NodeCommand, Args: []parse.Node{c.Args[at]}}
			c.Args[at] = &parse.PipeNode{NodeType: parse.NodePipe, Cmds: []*parse.CommandNode{operand, command(funcValue)}}
		}
	}
	return all
}

// functionOf returns the function that c calls, or "" if it calls none.
func functionOf(c *parse.CommandNode) string {
	if name, is := c.Args[0].(*parse.IdentifierNode); is {
		return name.Ident
	}
	return ""
}

// instrument inserts the calls that charge the budget. It reports false if node is nested too
// deeply, or has too many arguments.
func (t *Template) instrument(node parse.Node, depth int) bool {
	var children []parse.Node
	branch := func(b *parse.BranchNode) {
		depth++
		children = []parse.Node{b.Pipe, b.List}
		if b.ElseList != nil {
			children = append(children, b.ElseList)
		}
	}
	switch n := node.(type) {
	case *parse.ListNode:
		children = n.Nodes
	case *parse.IfNode:
		branch(&n.BranchNode)
	case *parse.WithNode:
		branch(&n.BranchNode)
	case *parse.RangeNode:
		branch(&n.BranchNode)
		defer func() { n.List.Nodes = slices.Insert(n.List.Nodes, 0, action(funcStep)) }()
	case *parse.ActionNode:
		children = []parse.Node{n.Pipe}
		if len(n.Pipe.Decl) == 0 {
			defer func() { n.Pipe.Cmds = append(n.Pipe.Cmds, command(funcValue)) }()
		}
	case *parse.TemplateNode:
		if n.Pipe != nil {
			children = []parse.Node{n.Pipe}
		}
	case *parse.PipeNode:
		var commands []*parse.CommandNode
		for i, c := range n.Cmds {
			if len(c.Args) > maxArguments {
				return false
			}
			children = append(children, c.Args...)
			commands = append(commands, c)
			// Methods and text/template's own functions can only be charged for their results.
			if i > 0 || len(c.Args) > 1 {
				commands = append(commands, command(funcValue))
			}
		}
		if t.sharesDicts {
			commands = chargeComparisons(commands)
		}
		n.Cmds = commands
		depth++
	case *parse.ChainNode:
		children = []parse.Node{n.Node}
	case *parse.FieldNode:
		t.fields = append(t.fields, n.Ident)
	case *parse.VariableNode:
		if n.Ident[0] == "$" && len(n.Ident) > 1 {
			t.fields = append(t.fields, n.Ident[1:])
		}
	}
	return depth <= maxNesting && !slices.ContainsFunc(children, func(child parse.Node) bool { return !t.instrument(child, depth) })
}

// Execute renders the template. Its error is always a *Failure.
func (t *Template) Execute(data map[string]any) (string, error) {
	// The CPU clock belongs to a thread, so the goroutine must stay on one.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	t.budget.reset()
	var out limitedOutput
	err := t.parsed.Execute(&out, data)
	if err == nil {
		return out.String(), nil
	}
	if limit := new(limitError); errors.As(err, limit) {
		return "", &Failure{Limit: true, message: "the template " + limit.Error()}
	}

	m := execution.FindStringSubmatch(err.Error())
	if m == nil {
		return "", &Failure{message: "the template cannot be rendered"}
	}
	f := &Failure{}
	cause := "a value is not of the type or form that this needs"
	switch safe := new(safeError); {
	case missingKey.MatchString(m[3]):
		cause = m[3]
		f.MissingField = m[2]
	case t.missingKeyIsEmpty && noParent.MatchString(m[3]):
		cause = "a map on the way to this field is absent; set it, or write .a.b as (.a).b"
	case errors.As(err, safe):
		cause = safe.Error()
	}
	f.message = fmt.Sprintf("%s: at <%s>: %s", m[1], text.Shorten(m[2], maxQuoted), text.Shorten(cause, maxQuoted))
	return "", f
}

type limitedOutput struct{ strings.Builder }

func (o *limitedOutput) Write(p []byte) (int, error) {
	if o.Len()+len(p) > maxOutput {
		return 0, limitError("writes more than the limit of 1 MiB")
	}
	return o.Builder.Write(p)
}
