// Package status judges resources by their conditions, and reduces their failures to root causes.
// Start reading at Read.
package status

import (
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/internal/cli/live"
	"github.com/providerappstack/provider-appstack/internal/cli/output"
)

// A node is a config or a resource in the tree.
type node struct {
	key live.Key
	// object is nil if it does not exist, or is hidden.
	object client.Object
	// hidden says that it was not read: the user may not, or it is not of the provider's kinds.
	hidden bool
	// Either may be nil.
	config, target *node
	// usedConfigs have had access to its credentials. They are not in the tree, since only their revoke-before matters.
	usedConfigs []*node
	workloads   []string

	// problem is nil if none is known.
	problem  *problem
	warnings []string
	// root is the node whose problem explains this one's, if there is such a one.
	root   *node
	blocks []*node
}

func (n *node) parent() *node {
	if n.target != nil {
		return n.target
	}
	return n.config
}

func (n *node) isUnknown() bool { return n.hidden && n.problem == nil }

// A Report is the state of some resources, with their targets and configs.
type Report struct {
	// Notes name the rights that the user lacks.
	Notes []string
	// Incomplete says that a kind could not be listed, so that a failure may have been missed.
	Incomplete bool

	// nodes are in the order of their keys.
	nodes []*node
}

// newReport judges the nodes, and links each failure to its root cause.
func newReport(nodes []*node, now time.Time) *Report {
	slices.SortFunc(nodes, func(a, b *node) int { return a.key.Compare(b.key) })
	for _, n := range nodes {
		n.problem = diagnose(n, now)
		n.warnings = warnings(n.object, now)
	}
	for _, n := range nodes {
		n.root = findRoot(n)
		if n.root != nil {
			n.root.blocks = append(n.root.blocks, n)
		}
	}
	for _, n := range nodes {
		if n.problem != nil && n.problem.state == missing {
			n.problem.cause += suggestName(n.key, nodes)
		}
	}
	return &Report{nodes: nodes}
}

// Healthy reports whether all could be listed, and nothing has a problem.
func (r *Report) Healthy() bool {
	return !r.Incomplete && !slices.ContainsFunc(r.nodes, func(n *node) bool { return n.problem != nil })
}

// IsEmpty reports whether nothing was found.
func (r *Report) IsEmpty() bool { return len(r.nodes) == 0 }

// An Item is a config or a resource, as -o json shows it.
type Item struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Healthy   bool   `json:"healthy"`
	// Cause and Fix are those of the root cause.
	Cause string `json:"cause"`
	Fix   string `json:"fix"`
	// BlockedBy is the root cause, if that is another object.
	BlockedBy string   `json:"blockedBy"`
	Blocks    []string `json:"blocks"`
	Warnings  []string `json:"warnings"`
	Workloads []string `json:"workloads"`
}

// Items leaves out an object of which nothing is known. kubectlFlags are added to the commands in each fix.
func (r *Report) Items(kubectlFlags string) []Item {
	var items []Item
	for _, n := range r.nodes {
		if n.isUnknown() {
			continue
		}
		item := Item{
			Kind: n.key.Kind.Kind, Namespace: output.Line(n.key.Namespace), Name: output.Line(n.key.Name), Healthy: n.problem == nil,
			Blocks: names(n.blocks), Warnings: output.OrEmpty(n.warnings), Workloads: output.OrEmpty(n.workloads),
		}
		root := n
		if n.root != nil {
			root = n.root
			item.BlockedBy = root.name()
		}
		if root.problem != nil {
			item.Cause = output.Line(root.problem.cause)
			item.Fix = root.fix(kubectlFlags)
		}
		items = append(items, item)
	}
	return items
}

func (n *node) name() string { return output.Line(n.key.String()) }

func names(nodes []*node) []string {
	all := make([]string, len(nodes))
	for i, n := range nodes {
		all[i] = n.name()
	}
	return all
}
