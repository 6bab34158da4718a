package pages

import (
	"regexp"
	"strings"
)

var hereDocument = regexp.MustCompile(`(?ms)apply -f - <<EOF\n(.*?)^EOF$`)

// Manifests returns what a block of commands applies from here-documents, as one YAML stream.
func Manifests(commands string) string {
	var documents []string
	for _, match := range hereDocument.FindAllStringSubmatch(commands, -1) {
		documents = append(documents, match[1])
	}
	return strings.Join(documents, "---\n")
}
