package importer

import (
	"regexp"
	"strings"

	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

var (
	// secretName matches only a name's end, since secretName or tokenAudience holds no secret.
	secretName = regexp.MustCompile(`(?i)(token|password|passwd|passphrase|secret|credentials?|authorization|(api|access|license|private|secret)[-_]?key|_headers)$`)
	// headerPath matches the value of a header, and not a list of headers' names.
	headerPath      = regexp.MustCompile(`\.(headers|httpHeaders|initialMetadata)\[\d+\]\.value$|\.(headers|includeAdditionalHeadersInCheck)\.[^.\[]+$`)
	urlWithPassword = regexp.MustCompile(`://[^/@\s]*:[^/@\s]+@`)
)

// warnOfSecrets names the values that look secret. Helm kept them in a Secret, and a manifest goes into Git.
func warnOfSecrets(o *object, spec tree.Map) {
	for _, path := range secretPaths("spec", "", spec) {
		o.warnf(path, "looks secret, and is copied into the manifest; check it before you commit that")
	}
}

// secretPaths returns the paths under a node whose text looks secret. name is what the node is called.
func secretPaths(path, name string, node any) []string {
	var paths []string
	switch node := node.(type) {
	case tree.Map:
		for _, key := range tree.Keys(node) {
			childName := key
			if key == "value" {
				// As in a list of environment variables.
				childName = tree.Get[string](node, "name")
			}
			paths = append(paths, secretPaths(tree.Field(path, key), childName, node[key])...)
		}
	case []any:
		for i, item := range node {
			paths = append(paths, secretPaths(tree.Item(path, i), "", item)...)
		}
	case string:
		if looksSecret(path, name, node) {
			paths = append(paths, path)
		}
	}
	return paths
}

func looksSecret(path, name, value string) bool {
	isSwitch := value == "true" || value == "false"
	// A proxy's privateKey is the path of a file.
	isKeyFile := name == "privateKey" && strings.HasPrefix(value, "/")
	if value == "" || isSwitch || isKeyFile {
		return false
	}
	return secretName.MatchString(name) || headerPath.MatchString(path) || urlWithPassword.MatchString(value)
}
