package input

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/pkg/errors"

	"github.com/providerappstack/provider-appstack/internal/lib/text"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

// verbatim matches the fields of an IstioOperator or an OpenSearchCluster in which 1.20 is not
// 1.2. In a ControlPlane they stay numbers, because the API server would store numbers.
var verbatim = regexp.MustCompile(`^((items)?\[\d+\]\.)*spec\.(` +
	`(values\.(\w+\.)?|components\.\w+(\[\d+\])?\.)?(tag|revision|compatibilityVersion)|(general|dashboards)\.version)$`)

// Limits say how large a file may be.
type Limits struct {
	Bytes int
	// ResourceValues is how many values one resource may have, which bounds the cost of using it.
	ResourceValues int
}

// A FileError says why a file cannot be read as YAML or JSON.
type FileError struct {
	File string
	// Line is 0 for an error about the whole file.
	Line int
	Err  error
}

func (e *FileError) Error() string {
	if e.Line == 0 {
		return fmt.Sprintf("%s: %v", e.File, e.Err)
	}
	return fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Err)
}

// Read returns the resources of YAML or JSON, with lists unpacked. name is for messages.
func Read(name string, file io.Reader, limits Limits) ([]Resource, error) {
	content, err := io.ReadAll(io.LimitReader(file, int64(limits.Bytes)+1))
	if err != nil {
		return nil, err
	}
	if len(content) > limits.Bytes {
		return nil, &FileError{File: name, Err: errors.Errorf("the file is larger than the limit of %d MiB", limits.Bytes>>20)}
	}
	source := text.Decode(content)
	parser := tree.Parser{LargeAliases: true, Verbatim: verbatim, MaxResource: limits.ResourceValues}
	parse := parser.Parse
	if tree.IsJSON(source) {
		parse = parser.ParseJSON
	}
	documents, err := parse(source)
	if at := new(tree.LineError); errors.As(err, &at) {
		return nil, &FileError{File: name, Line: at.Line, Err: at.Err}
	}
	all := make([]Resource, 0, len(documents))
	for i := range documents {
		all = unpack(all, Resource{Node: &documents[i], source: name})
	}
	return all, errors.Wrap(err, name)
}

// unpack appends r, or its items if it is a list.
func unpack(all []Resource, r Resource) []Resource {
	items, isList := r.Items()
	itemKind, namedList := strings.CutSuffix(r.Kind(), "List")
	if given := r.Get("items"); given != nil && namedList {
		items, isList = given.Items()
		if !isList && !given.IsNull() {
			// An item that lacks its dash must not be read as an empty list.
			return unpack(all, Resource{Node: given, source: r.source})
		}
		isList = true
	}
	if !isList {
		return append(all, r)
	}
	all = slices.Grow(all, len(items))
	apiVersion := r.Get("apiVersion")
	for i := range items {
		item := Resource{Node: &items[i], source: r.source}
		// The API server names the kind of a typed list's items only on the list.
		if itemKind != "" && item.IsMap() && item.Get("kind").IsNull() {
			item.Set("apiVersion", apiVersion)
			item.Set("kind", tree.NodeOf(itemKind))
		}
		all = unpack(all, item)
	}
	return all
}
