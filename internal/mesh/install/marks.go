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
	// Label is on all that any ControlPlane holds, so one watch per kind sees it all.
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
	// Version is empty while it only keeps the object from going, and is not ready to write it.
	Version string `json:"version,omitempty"`
}

func (h Holder) revision() string {
	_, revision, _ := strings.Cut(h.Name, "/")
	return revision
}

// A Record is the mark on an object.
type Record struct {
	Format int `json:"format"`
	// Object is the one that was marked, so that a copy under another name is nobody's.
	Object string `json:"object"`
	// Holders are in the order that they came. A CRD that was left behind has none.
	Holders   []Holder `json:"holders"`
	Component string   `json:"component,omitempty"`

	// Writer, Version and Digest say who last applied the object, and from which render.
	Writer  owner.Mark `json:"writer,omitempty"`
	Version string     `json:"version,omitempty"`
	Digest  string     `json:"digest,omitempty"`
	// Items are that render's entries in a list to which others append.
	Items []string `json:"items,omitempty"`
}

// recordOf reports false for an object with no mark, or with a garbled or copied one.
func recordOf(o *object) (Record, bool) {
	var r Record
	if o == nil || json.Unmarshal([]byte(o.GetAnnotations()[annotationRecord]), &r) != nil || r.Format <= format && r.Object != RefOf(o).String() {
		return Record{}, false
	}
	return r, true
}

// Marked tells our objects from those that only inherit the label, as a Service's
// EndpointSlices do.
func Marked(o metav1.Object) bool {
	return o.GetAnnotations()[annotationRecord] != "" || o.GetLabels()[Label] == roleInventory
}

// Patch returns the metadata that puts r on an object.
func (r Record) Patch() tree.Map {
	if r.Format = format; r.Holders == nil {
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

func (r Record) reservedBy(claim owner.Claim) bool {
	at := r.index(claim)
	return at >= 0 && r.Holders[at].Version == ""
}

// with returns r with h in the claim's place, or else last.
func (r Record) with(claim owner.Claim, h Holder) Record {
	at := r.index(claim)
	if r = r.without(claim); at < 0 {
		at = len(r.Holders)
	}
	r.Holders = slices.Insert(r.Holders, at, h)
	return r
}

func (r Record) without(claim owner.Claim) Record {
	r.Holders = slices.DeleteFunc(slices.Clone(r.Holders), func(h Holder) bool { return claim.Owns(h.Mark) })
	return r
}

// writer returns the holder whose render counts: the newest, and of equals the first to
// come. A pointer stays with the first whatever its version.
func (r Record) writer(ref Ref) Holder {
	chosen := r.Holders[0]
	for _, h := range r.Holders[1:] {
		if !ref.isPointer() && newer(h.Version, chosen.Version) {
			chosen = h
		}
	}
	return chosen
}

// newer takes what is no version for the oldest.
func newer(a, b string) bool {
	first, err := version.ParseSemantic(a)
	if err != nil {
		return false
	}
	second, err := version.ParseSemantic(b)
	return err != nil || second.LessThan(first)
}
