package input

import (
	"io"
	"regexp"
	"strings"

	"github.com/pkg/errors"

	"github.com/providerappstack/provider-appstack/internal/lib/text"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

// verbatim matches the fields of an IstioOperator or an OpenSearchCluster in which 1.20 is not
// 1.2. In a ControlPlane they stay numbers, because the API server would store numbers.
var verbatim = regexp.MustCompile(`^((items)?\[\d+\]\.)*spec\.(` +
	`(values\.(\w+\.)?|components\.\w+(\[\d+\])?\.)?(tag|revision|compatibilityVersion)|(general|dashboards)\.version)$`)

// Read returns the resources of YAML or JSON of at most limit bytes, with lists
// unpacked. name is for messages.
func Read(name string, file io.Reader, limit int) ([]Resource, error) {
	content, err := io.ReadAll(io.LimitReader(file, int64(limit)+1))
	if err != nil {
		return nil, err
	}
	if len(content) > limit {
		return nil, errors.Errorf("%s: the file is larger than the limit of %d MiB", name, limit>>20)
	}
	source := text.Decode(content)
	parser := tree.Parser{LargeAliases: true, Verbatim: verbatim}
	parse := parser.Parse
	if tree.IsJSON(source) {
		parse = parser.ParseJSON
	}
	documents, err := parse(source)
	if at := new(tree.LineError); errors.As(err, &at) {
		return nil, errors.Errorf("%s:%d: %v", name, at.Line, at.Err)
	}
	var all []Resource
	for _, document := range documents {
		all = unpack(all, Resource{source: name, lines: document.Lines}, document.Value, document.Repeated)
	}
	return all, errors.Wrap(err, name)
}

// unpack appends the resource at r's root, or its items if it is a list.
func unpack(all []Resource, r Resource, value any, repeated []string) []Resource {
	r.Value, _ = value.(tree.Map)
	items, isList := value.([]any)
	list := r
	if given, hasItems := r.Value["items"]; hasItems && strings.HasSuffix(r.Kind(), "List") {
		r.root = tree.Field(r.root, "items")
		items, isList = given.([]any)
		if !isList && given != nil {
			// An item that lacks its dash must not be read as an empty list.
			return unpack(all, r, given, repeated)
		}
		isList = true
	}
	if !isList {
		for _, path := range repeated {
			if inner, within := strings.CutPrefix(path, r.root+"."); within || r.root == "" {
				r.Repeated = append(r.Repeated, inner)
			}
		}
		return append(all, r)
	}
	for i, item := range items {
		// The API server names the kind of a typed list's items only on the list.
		if fields, ok := item.(tree.Map); ok && fields["kind"] == nil && len(list.Kind()) > len("List") {
			fields["apiVersion"] = list.Value["apiVersion"]
			fields["kind"] = strings.TrimSuffix(list.Kind(), "List")
		}
		inner := r
		inner.root = tree.Item(r.root, i)
		all = unpack(all, inner, item, repeated)
	}
	return all
}
