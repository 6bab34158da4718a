package plan

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/internal/cli/validate"
	"github.com/providerappstack/provider-appstack/internal/lib/drift"
	"github.com/providerappstack/provider-appstack/internal/lib/text"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

const (
	// hidden stands for a value that may be secret.
	hidden   = "(hidden)"
	maxValue = 200
)

var (
	// freeText matches the fields in which users put what they like, and so at times a secret.
	freeText = regexp.MustCompile(`^(parameters|secretTemplate)\b|(^|\.)(patches|config|overrides|proxyMetadata)\b|(?i)\.[^.]*(secret|passw|token|credential|auth)`)
	// In a mesh's settings, text is shown only for these fields.
	plainInMesh = regexp.MustCompile(`\.(name|namespace|profile|revision|hub|tag|variant|cpu|memory|type|mode|accessLogFile|accessLogEncoding|protocol)$`)
	// plainField matches those that only look like such a field.
	plainField = regexp.MustCompile(`^metadata\.(labels|annotations\[([a-z.]+\.)?crossplane\.io/)|^(secretKey|secretRootKey)$|^sharedSecrets\b|\.(secretRef|secretKeyRef|writeConnectionSecretToRef)\.|^spec\.\w+\.credentials\.source$`)
)

// A Change is a field whose value differs. A field that is not set has the value "none".
type Change struct {
	// Field is the path from spec.forProvider, or else from the top of the resource.
	Field string `json:"field"`
	From  string `json:"from"`
	To    string `json:"to"`
}

func (c Change) String() string {
	switch {
	case c.From == hidden && c.To == hidden:
		return c.Field + ": changed"
	case c.To == hidden:
		return c.Field + ": added"
	case c.From == hidden:
		return c.Field + ": removed"
	default:
		return c.Field + ": " + c.From + " -> " + c.To
	}
}

func shortField(path string) string { return strings.TrimPrefix(path, "spec.forProvider.") }

// changes reports whether the edit changes one of the fields, or anything in it.
func (e *edit) changes(fields ...string) bool {
	return slices.ContainsFunc(e.Changes, func(c Change) bool {
		return slices.ContainsFunc(fields, func(field string) bool {
			rest, found := strings.CutPrefix(c.Field, field)
			return found && (rest == "" || rest[0] == '.' || rest[0] == '[')
		})
	})
}

func (e *edit) listChanges(after client.Object) error {
	if e.before == nil {
		return nil
	}
	encoded, err := json.Marshal(after)
	if err != nil {
		return err
	}
	return e.compareWith(encoded)
}

// listRejectedChanges lays the manifest over the resource, since the dry run has given no result.
func (e *edit) listRejectedChanges(document validate.Document) error {
	if e.before == nil || document.Object == nil {
		return nil
	}
	before, err := json.Marshal(e.before)
	if err != nil {
		return err
	}
	manifest, err := json.Marshal(document.Manifest.Object)
	if err != nil {
		return err
	}
	after, err := jsonpatch.MergePatch(before, manifest)
	if err != nil {
		return err
	}
	return e.compareWith(after)
}

func (e *edit) compareWith(after []byte) error {
	before, err := json.Marshal(e.before)
	if err != nil {
		return err
	}
	e.Changes, err = compare(before, after)
	return err
}

// compare returns the differences between two resources in JSON, in their labels, annotations and spec.
func compare(before, after []byte) ([]Change, error) {
	from, err := valuesOf(before)
	if err != nil {
		return nil, err
	}
	to, err := valuesOf(after)
	if err != nil {
		return nil, err
	}
	all := maps.Clone(from)
	maps.Copy(all, to)
	changes := []Change{}
	for _, field := range slices.Sorted(maps.Keys(all)) {
		if from[field] != to[field] {
			changes = append(changes, Change{Field: field, From: show(field, from[field]), To: show(field, to[field])})
		}
	}
	return changes, nil
}

// valuesOf returns each value that a user can set as JSON, by its field.
func valuesOf(resource []byte) (map[string]string, error) {
	var parts struct {
		Metadata struct{ Labels, Annotations map[string]json.RawMessage }
		Spec     json.RawMessage
	}
	if err := json.Unmarshal(resource, &parts); err != nil {
		return nil, err
	}
	delete(parts.Metadata.Annotations, corev1.LastAppliedConfigAnnotation)
	values := map[string]string{}
	for key, value := range parts.Metadata.Labels {
		values["metadata.labels["+key+"]"] = string(value)
	}
	for key, value := range parts.Metadata.Annotations {
		values["metadata.annotations["+key+"]"] = string(value)
	}
	if parts.Spec != nil {
		flatten("spec", parts.Spec, values)
	}
	return values, nil
}

// flatten adds the values in a map or a list. A list of scalars, such as the subnets, is one value.
func flatten(path string, value json.RawMessage, into map[string]string) {
	var fields map[string]json.RawMessage
	var items []json.RawMessage
	isNested := func(item json.RawMessage) bool { return item[0] == '{' || item[0] == '[' }
	switch {
	case json.Unmarshal(value, &fields) == nil && (len(fields) > 0 || path == "spec.forProvider"):
		for key, field := range fields {
			flatten(path+"."+key, field, into)
		}
	case json.Unmarshal(value, &items) == nil && slices.ContainsFunc(items, isNested):
		for i, item := range items {
			flatten(tree.Item(path, i), item, into)
		}
	default:
		into[shortField(path)] = string(value)
	}
}

// show returns a value in JSON as a user would write it, unless it may be secret.
func show(field, value string) string {
	if value == "" {
		return drift.None
	}
	mayBeSecret := freeText.MatchString(field) || drift.MayBeSecret(field, value)
	isMeshText := strings.HasPrefix(field, "istioOperator.") && strings.Contains(value, `"`) && !plainInMesh.MatchString(field)
	if (mayBeSecret || isMeshText) && !plainField.MatchString(field) {
		return hidden
	}
	var word string
	if json.Unmarshal([]byte(value), &word) == nil && word != "" {
		value = word
	}
	return text.Shorten(value, maxValue)
}
