package install

import (
	"encoding/json"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/providerappstack/provider-appstack/apis/mesh/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

// These are stored formats.
const (
	// Label is on every object that a ControlPlane holds, so one watch per kind sees them all.
	Label            = v1alpha1.Group + "/role"
	roleObject       = "object"
	roleInventory    = "inventory"
	annotationRecord = v1alpha1.Group + "/record"
	format           = 1
)

// A Holder is a ControlPlane that needs an object.
type Holder struct {
	Mark owner.Mark `json:"mark"`
	// Name is its external name.
	Name string `json:"name"`
	// Version is empty while the holder only reserves the object, and is not ready to write it.
	Version string `json:"version,omitempty"`
}

func (h Holder) revision() string {
	_, revision, _ := strings.Cut(h.Name, "/")
	return revision
}

// A Record is the mark on an object.
type Record struct {
	Format int `json:"format"`
	// Object names the marked object, so that a copy under another name has no owner.
	Object string `json:"object"`
	// Holders are in the order that they were added. A CRD that was left behind has none.
	Holders   []Holder `json:"holders"`
	Component string   `json:"component,omitempty"`

	// Writer, Version and Digest say who last applied the object, and from which render.
	Writer  owner.Mark `json:"writer,omitempty"`
	Version string     `json:"version,omitempty"`
	Digest  string     `json:"digest,omitempty"`
	// Items are that render's entries in a list to which others append.
	Items []string `json:"items,omitempty"`
	// Released says that a default injector serves only until another replaces it.
	Released bool `json:"released,omitempty"`
}

// recordOf reports false for an object whose mark is missing, malformed or copied.
func recordOf(o *object) (Record, bool) {
	if o == nil {
		return Record{}, false
	}
	var r Record
	if err := json.Unmarshal([]byte(o.GetAnnotations()[annotationRecord]), &r); err != nil {
		return Record{}, false
	}
	if copied := r.Format <= format && r.Object != RefOf(o).String(); copied {
		return Record{}, false
	}
	return r, true
}

// Marked reports whether o is one of our objects. The label is not enough, because a Service's
// EndpointSlices inherit it.
func Marked(o metav1.Object) bool {
	return o.GetAnnotations()[annotationRecord] != "" || o.GetLabels()[Label] == roleInventory
}

// Patch returns the metadata that puts r on an object.
func (r Record) Patch() tree.Map {
	r.Format = format
	if r.Holders == nil {
		r.Holders = []Holder{}
	}
	return tree.Map{"metadata": tree.Map{"labels": tree.Map{Label: roleObject}, "annotations": tree.Map{annotationRecord: encode(r)}}}
}

// IsOn reports whether o has this mark, and the label.
func (r Record) IsOn(o *object) bool { return len(Compare(r.Patch(), o.Object)) == 0 }

// index returns the claim's place among the holders, or -1.
func (r Record) index(claim owner.Claim) int {
	return slices.IndexFunc(r.Holders, func(h Holder) bool { return claim.Owns(h.Mark) })
}

// with returns r with h in the claim's place, or else last.
func (r Record) with(claim owner.Claim, h Holder) Record {
	at := r.index(claim)
	r = r.without(claim)
	if at < 0 {
		at = len(r.Holders)
	}
	r.Holders = slices.Insert(r.Holders, at, h)
	return r
}

func (r Record) without(claim owner.Claim) Record {
	r.Holders = slices.DeleteFunc(slices.Clone(r.Holders), func(h Holder) bool { return claim.Owns(h.Mark) })
	return r
}

// writer returns the holder whose render is applied: the one with the newest version, or the
// first of several. An alias stays with its first holder, whatever the version.
func (r Record) writer(ref Ref) Holder {
	chosen := r.Holders[0]
	for _, h := range r.Holders[1:] {
		if !ref.isAlias() && newer(h.Version, chosen.Version) {
			chosen = h
		}
	}
	return chosen
}

// newer reports whether version a is later than b. An invalid version counts as the oldest.
func newer(a, b string) bool {
	first, err := version.ParseSemantic(a)
	if err != nil {
		return false
	}
	second, err := version.ParseSemantic(b)
	return err != nil || second.LessThan(first)
}
