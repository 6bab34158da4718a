package input

import (
	"encoding/json"
	"io"
	"regexp"
	"strings"

	"github.com/pkg/errors"

	"github.com/providerappstack/provider-appstack/internal/lib/text"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

// verbatim matches the fields of an IstioOperator or an OpenSearchCluster in which 1.20 is
// not 1.2. A ControlPlane's are left as numbers, since that is what the API server would store.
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
	var (
		all    []Resource
		offset int
	)
	for _, part := range splitJSON(text.Decode(content)) {
		documents, err := tree.Parser{Roomy: true, Verbatim: verbatim}.Parse(part)
		if at := new(tree.LineError); errors.As(err, &at) {
			return nil, errors.Errorf("%s:%d: %v", name, offset+at.Line, at.Err)
		} else if err != nil {
			return nil, errors.Wrap(err, name)
		}
		for _, document := range documents {
			all = unpack(all, Resource{source: name, lines: document.Lines, offset: offset}, document.Value, document.Repeated)
		}
		offset += strings.Count(part, "\n")
	}
	return all, nil
}

// splitJSON cuts apart the values that jq, or several runs of kubectl, print one after
// another, which YAML does not allow. Any other text stays whole.
func splitJSON(source string) []string {
	var parts []string
	decoder := json.NewDecoder(strings.NewReader(source))
	for start := int64(0); ; start = decoder.InputOffset() {
		if err := decoder.Decode(new(json.RawMessage)); errors.Is(err, io.EOF) {
			return parts
		} else if err != nil {
			return []string{source}
		}
		parts = append(parts, asYAML(source[start:decoder.InputOffset()]))
	}
}

// An escaped backslash is matched only so that what follows it is not.
var jsonEscape = regexp.MustCompile(`\\[\\/]|\\u[dD][89abAB]..\\u[dD][c-fC-F]..`)

// asYAML respells what YAML refuses of valid JSON: tabs before a value, an escaped slash,
// and a character that is escaped in two halves.
func asYAML(value string) string {
	return jsonEscape.ReplaceAllStringFunc(strings.ReplaceAll(value, "\t", " "), func(escape string) string {
		var character string
		if escape == `\\` || json.Unmarshal([]byte(`"`+escape+`"`), &character) != nil {
			return escape
		}
		return character
	})
}

// unpack appends the resource at r's root, or its items if it is a list.
func unpack(all []Resource, r Resource, value any, repeated []string) []Resource {
	r.Value, _ = value.(tree.Map)
	items, isList := value.([]any)
	list := r
	if given, hasItems := r.Value["items"]; hasItems && strings.HasSuffix(r.Kind(), "List") {
		r.root = tree.Field(r.root, "items")
		if items, isList = given.([]any); !isList && given != nil {
			// An item that lacks its dash must not pass for an empty list.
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
			fields["apiVersion"], fields["kind"] = list.Value["apiVersion"], strings.TrimSuffix(list.Kind(), "List")
		}
		inner := r
		inner.root = tree.Item(r.root, i)
		all = unpack(all, inner, item, repeated)
	}
	return all
}
