package status

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/fatih/color"

	"github.com/providerappstack/provider-appstack/internal/cli/inventory"
	"github.com/providerappstack/provider-appstack/internal/cli/output"
)

// maxNamed bounds a list of objects in a cause. The tree has them all.
const maxNamed = 5

// Write draws the tree, and then the root causes. kubectlFlags are added to the commands in each fix.
func (r *Report) Write(w io.Writer, kubectlFlags string) error {
	p := &printer{terminal: w, children: map[*node][]*node{}}
	for _, n := range r.nodes {
		p.children[n.parent()] = append(p.children[n.parent()], n)
	}
	for _, top := range p.children[nil] {
		p.tree(top, "", "")
	}
	causes := r.causes(kubectlFlags)
	for i, c := range causes {
		p.cause(i+1, c)
	}
	p.summary(r, len(causes))
	_, err := io.WriteString(w, p.text.String())
	return err
}

// A cause is a problem that one or more objects have, and that no other explains.
type cause struct {
	message, fix   string
	roots, blocked []*node
}

// causes joins the objects that report the same, as for one missing grant. The widest cause is first.
func (r *Report) causes(kubectlFlags string) []*cause {
	var all []*cause
	byText := map[[2]string]*cause{}
	for _, n := range r.nodes {
		if n.problem == nil || n.root != nil {
			continue
		}
		message, fix := output.Line(n.problem.cause), n.fix(kubectlFlags)
		c := byText[[2]string{message, fix}]
		if c == nil {
			c = &cause{message: message, fix: fix}
			byText[[2]string{message, fix}] = c
			all = append(all, c)
		}
		c.roots = append(c.roots, n)
		c.blocked = append(c.blocked, n.blocks...)
	}
	slices.SortStableFunc(all, func(a, b *cause) int { return cmp.Compare(b.reach(), a.reach()) })
	return all
}

func (c *cause) reach() int { return len(c.roots) + len(c.blocked) }

type printer struct {
	text strings.Builder
	// terminal decides whether the text has colours.
	terminal io.Writer
	children map[*node][]*node
}

func (p *printer) linef(format string, args ...any) { fmt.Fprintf(&p.text, format+"\n", args...) }

// tree draws a node after branch, and what is under it after indent.
func (p *printer) tree(n *node, branch, indent string) {
	p.linef("%s%s: %s", branch, n.name(), p.verdict(n))
	children := p.children[n]
	remaining := len(children) + len(n.workloads)
	stem := "   "
	if remaining > 0 {
		stem = "│  "
	}
	for _, warning := range n.warnings {
		p.linef("%s%s%s", indent, stem, output.Paint(p.terminal, color.FgYellow, "! "+warning))
	}
	for i, child := range children {
		fork, below := forks(i == remaining-1)
		p.tree(child, indent+fork, indent+below)
	}
	for i, workload := range n.workloads {
		fork, _ := forks(len(children)+i == remaining-1)
		p.linef("%s%s%s", indent, fork, workload)
	}
}

func forks(last bool) (fork, below string) {
	if last {
		return "└─ ", "   "
	}
	return "├─ ", "│  "
}

func (p *printer) verdict(n *node) string {
	switch {
	case n.isUnknown() && inventory.IsOurs(n.key):
		return "unknown, since you may not read it"
	case n.isUnknown():
		return "not checked"
	case n.problem == nil:
		return output.Paint(p.terminal, color.FgGreen, "healthy")
	case n.root != nil:
		return output.Paint(p.terminal, color.FgYellow, "blocked by "+n.root.name())
	default:
		return output.Paint(p.terminal, color.FgRed, string(n.problem.state))
	}
}

func (p *printer) cause(number int, c *cause) {
	p.linef("\n%s", output.Paint(p.terminal, color.Bold, fmt.Sprintf("%d. %s", number, few(c.roots))))
	p.linef("   Cause:  %s", c.message)
	if len(c.blocked) > 0 {
		p.linef("   Blocks: %s", few(c.blocked))
	}
	p.linef("   Fix:    %s", c.fix)
}

func few(nodes []*node) string {
	if len(nodes) <= maxNamed {
		return strings.Join(names(nodes), ", ")
	}
	return fmt.Sprintf("%s and %d more", few(nodes[:maxNamed]), len(nodes)-maxNamed)
}

func (p *printer) summary(r *Report, causes int) {
	var healthy, unhealthy int
	for _, n := range r.nodes {
		switch {
		case n.problem != nil:
			unhealthy++
		case !n.hidden:
			healthy++
		}
	}
	if unhealthy == 0 {
		p.linef("\n%d healthy.", healthy)
		return
	}
	p.linef("\n%d healthy, %d not, with %s.", healthy, unhealthy, output.Count(causes, "root cause"))
}
