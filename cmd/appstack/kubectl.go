package main

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// kubectl finds a plugin, and the program that completes it, by these names.
const (
	pluginName    = "kubectl-appstack"
	completerName = "kubectl_complete-appstack"
)

// exampleCommand matches the program's name where an example runs it.
var exampleCommand = regexp.MustCompile(`(?m)(^\t|\| )appstack `)

func programName(path string) string { return strings.TrimSuffix(filepath.Base(path), ".exe") }

// nameAsPlugin makes the help say kubectl appstack.
func nameAsPlugin(parser *kong.Kong) {
	parser.Model.Name = "kubectl appstack"
	renameExamples(parser.Model.Node)
}

func renameExamples(node *kong.Node) {
	node.Help = exampleCommand.ReplaceAllString(node.Help, "${1}kubectl appstack ")
	node.Detail = exampleCommand.ReplaceAllString(node.Detail, "${1}kubectl appstack ")
	for _, child := range node.Children {
		renameExamples(child)
	}
}

// commandFirst moves cluster flags from before the command to after it, since kubectl takes them
// in both places.
func commandFirst(root *kong.Node, args []string) []string {
	flags := 0
	for flags < len(args) && clusterFlagLength(args[flags]) > 0 {
		flags += clusterFlagLength(args[flags])
	}
	if flags >= len(args) {
		return args
	}
	end := flags
	for node := root; end < len(args); end++ {
		i := slices.IndexFunc(node.Children, func(child *kong.Node) bool { return child.Name == args[end] })
		if i < 0 {
			break
		}
		node = node.Children[i]
	}
	if end == flags {
		// The unknown command is the mistake to report.
		return slices.Concat(args[flags:], args[:flags])
	}
	return slices.Concat(args[flags:end], args[:flags], args[end:])
}

// clusterFlagLength returns how many arguments the cluster flag that begins with arg takes up, or 0.
func clusterFlagLength(arg string) int {
	withValue := []string{"--kubeconfig", "--context", "--namespace", "-n", "--as", "--as-group"}
	name, _, _ := strings.Cut(arg, "=")
	switch {
	case slices.Contains(withValue, arg):
		return 2
	case slices.Contains(withValue, name), strings.HasPrefix(arg, "-n"), arg == "-A", arg == "--all-namespaces":
		return 1
	default:
		return 0
	}
}
