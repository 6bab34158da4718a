package validate

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

var (
	metadataFields = []string{"name", "namespace", "labels", "annotations", "finalizers", "ownerReferences"}

	// inBody is how the schema's validator begins a message. It repeats the field.
	inBody    = regexp.MustCompile(`^.* in body `)
	wrongType = regexp.MustCompile(`^must be of type ([\w,-]+): `)
	typeNames = map[string]string{
		"string":         "text; put a number, a version or a word such as yes or off in quotes",
		"integer":        "a whole number, with no quotes",
		"boolean":        "true or false, with no quotes",
		"array":          "a list; begin each item with a dash",
		"object":         "a map of fields; check the indentation, and that it has no dash or quotes",
		"integer,string": "a whole number or text; put a fraction in quotes",
	}
)

// admit does what the API server does with a new object. It returns nil if that would be refused.
func (r *report) admit(ctx context.Context) (client.Object, error) {
	d := r.about
	k, err := validatorsOf(d.Key.Kind.GroupKind())
	if err != nil {
		return nil, err
	}
	for _, path := range d.Source.Repeated() {
		r.errorf(path, "is given twice, and only this one would count; remove one, or put --- between two resources")
	}
	stored := d.Manifest.DeepCopy().Object
	// The API server ignores the status of a manifest.
	delete(stored, "status")
	r.checkMetadata(stored)
	meant := r.pruneUnknown(k.structure, stored)
	for _, e := range k.admit(ctx, stored) {
		isMisspelt := e.Type == field.ErrorTypeRequired && slices.Contains(meant, e.Field)
		if !isMisspelt {
			r.addRefusal(e)
		}
	}
	if HasErrors(r.findings) {
		return nil, nil
	}

	encoded, err := json.Marshal(stored)
	if err != nil {
		return nil, err
	}
	object := d.Key.Kind.New()
	if !r.check("spec", json.Unmarshal(encoded, object)) {
		return nil, nil
	}
	return object, nil
}

func (r *report) checkMetadata(stored tree.Map) {
	// The schema refuses metadata that is no map.
	given := r.about.Source.Get("metadata")
	isMap := given.IsNull() || given.IsMap()
	if !isMap || !r.checkMetadataIsText() {
		return
	}
	metadata, found, unknown, err := objectmeta.GetObjectMetaWithOptions(stored, objectmeta.ObjectMetaOptions{ReturnUnknownFieldPaths: true})
	if err != nil {
		r.errorf("metadata", "has a field of the wrong type (%v); correct it", err)
		return
	}
	for _, path := range unknown {
		r.reportUnknown(path, nearField(strings.TrimPrefix(path, "metadata."), metadataFields))
	}
	if !found || metadata.Name == "" {
		r.errorf("metadata.name", "is required; add it")
		return
	}
	namespaced := r.about.Key.Kind.Namespaced()
	for _, e := range apivalidation.ValidateObjectMeta(metadata, namespaced, apivalidation.NameIsDNSSubdomain, field.NewPath("metadata")) {
		// These errors name only the map, so the value must tell which entry is meant.
		if value, isText := e.BadValue.(string); isText {
			e.Detail = fmt.Sprintf("%q is not valid: %s", value, e.Detail)
		}
		r.addRefusal(e)
	}
}

// checkMetadataIsText finds the numbers and booleans for which the API server names no field.
func (r *report) checkMetadataIsText() bool {
	metadata := r.about.Source.Get("metadata").Map()
	values := tree.Map{"metadata.name": metadata["name"], "metadata.namespace": metadata["namespace"]}
	for _, section := range []string{"labels", "annotations"} {
		for key, value := range tree.Get[tree.Map](metadata, section) {
			values["metadata."+section+"."+key] = value
		}
	}
	allText := true
	for _, path := range tree.Keys(values) {
		if _, isText := values[path].(string); !isText && values[path] != nil {
			r.errorf(path, "must be %s", typeNames["string"])
			allText = false
		}
	}
	return allText
}

// addRefusal words one of the API server's errors. It leaves out the value, which may be a secret.
func (r *report) addRefusal(e *field.Error) {
	path := strings.TrimPrefix(e.Field, "<nil>")
	message := inBody.ReplaceAllString(e.Detail, "")
	switch wanted := wrongType.FindStringSubmatch(message); {
	case wanted != nil && typeNames[wanted[1]] != "":
		message = "must be " + typeNames[wanted[1]]
	case wanted != nil:
		message = "must be of type " + wanted[1]
	case e.Type == field.ErrorTypeRequired && message == "":
		message = "is required; add it"
	case e.Type == field.ErrorTypeDuplicate:
		message = "repeats an earlier item; remove it, or give it another name"
	case e.Type == field.ErrorTypeNotSupported:
		message = "must be one of " + strings.TrimPrefix(message, "supported values: ")
	case message == "":
		message = e.Type.String()
	}
	r.add(Error, path, message)
}
