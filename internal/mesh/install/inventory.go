package install

import (
	"encoding/json"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

// These are stored formats.
const (
	inventoryPrefix = "appstack-mesh-"
	inventoryKey    = "inventory.json"
)

// An Inventory lists the objects of one ControlPlane. Each is listed before it is first written,
// so an object that has lost its mark, or is gone, is still known.
type Inventory struct {
	Format int    `json:"format"`
	Holder Holder `json:"holder"`
	// Completed is the last version that was applied in full and seen healthy.
	Completed string  `json:"completed,omitempty"`
	Objects   []Entry `json:"objects"`
	// HelmReleases were adopted, and their Helm Secrets are not yet deleted.
	HelmReleases []HelmRelease `json:"helmReleases,omitempty"`
	// HelmGateways are the adopted gateways that Helm's chart gateway had made.
	HelmGateways []HelmGateway `json:"helmGateways,omitempty"`
}

// An Entry is an object of an inventory.
type Entry struct {
	Ref

	// Version is the object's API version.
	Version   string `json:"version"`
	Component string `json:"component"`
}

// A HelmRelease identifies the Secrets in which Helm stores a release.
type HelmRelease struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

func entryOf(o *object, component string) Entry {
	return Entry{Ref: RefOf(o), Version: o.GroupVersionKind().Version, Component: component}
}

// GroupVersionKind returns the object's kind.
func (e Entry) GroupVersionKind() schema.GroupVersionKind {
	return e.GroupKind().WithVersion(e.Version)
}

func inventoryRef(namespace string, mark owner.Mark) Ref {
	return Ref{Kind: "ConfigMap", Namespace: namespace, Name: inventoryPrefix + mark.Digest()}
}

// InventorySelector selects the ConfigMaps that are labelled as inventories.
const InventorySelector = Label + "=" + roleInventory

// InventoryOf reports false for an object that is not a valid inventory. It goes by the name,
// since the label can be lost.
func InventoryOf(o *object) (Inventory, bool) {
	var i Inventory
	if o == nil || !strings.HasPrefix(o.GetName(), inventoryPrefix) {
		return i, false
	}
	content, _ := tree.Get[tree.Map](o.Object, "data")[inventoryKey].(string)
	if err := json.Unmarshal([]byte(content), &i); err != nil {
		return Inventory{}, false
	}
	if i.Format == 0 || RefOf(o) != inventoryRef(o.GetNamespace(), i.Holder.Mark) {
		return Inventory{}, false
	}
	return i, true
}

func (i Inventory) configMap(namespace string) *object {
	i.Format = format
	i.Objects = append([]Entry{}, i.Objects...)
	slices.SortFunc(i.Objects, func(a, b Entry) int { return a.compare(b.Ref) })
	return &object{Object: tree.Map{
		"apiVersion": "v1",
		"kind":       "ConfigMap",
		"metadata":   tree.Map{"namespace": namespace, "name": inventoryRef(namespace, i.Holder.Mark).Name, "labels": tree.Map{Label: roleInventory}},
		"data":       tree.Map{inventoryKey: encode(i)},
	}}
}

func (i Inventory) lists(ref Ref) bool {
	return slices.ContainsFunc(i.Objects, func(e Entry) bool { return e.Ref == ref })
}
