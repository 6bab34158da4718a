package operator

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

const (
	eckClaim       = "elasticsearch-data"
	eckDefaultSize = "1Gi"
	eckRoles       = "node.roles"
	eckPolicy      = "volumeClaimDeletePolicy"
	eckRetain      = "DeleteOnScaledownOnly"
	eckDelete      = "DeleteOnScaledownAndClusterDeletion"
	eckMaxPool     = 23
	// A pod's labels add its ordinal and a revision of ten characters to its StatefulSet's name.
	eckMaxPod = 63 - 10
)

type eck struct{}

type eckObject struct {
	metav1.ObjectMeta `json:"metadata"`

	Spec struct {
		Version  string    `json:"version"`
		NodeSets []eckPool `json:"nodeSets"`
		HTTP     eckHTTP   `json:"http"`
		Auth     struct {
			DisableElasticUser bool `json:"disableElasticUser"`
		} `json:"auth"`
	} `json:"spec"`
	Status eckStatus `json:"status"`
}

type eckPool struct {
	Name        string `json:"name"`
	Count       int32  `json:"count"`
	Config      tree   `json:"config,omitempty"`
	PodTemplate struct {
		Spec struct {
			Containers []eckContainer `json:"containers"`
			Volumes    []named        `json:"volumes,omitempty"`
		} `json:"spec"`
	} `json:"podTemplate,omitzero"`
	Claims []eckVolume `json:"volumeClaimTemplates,omitempty"`
}

type eckContainer struct {
	Name      string              `json:"name"`
	Resources *v1alpha1.Resources `json:"resources,omitempty"`
}

type eckVolume struct {
	Metadata struct {
		Name string `json:"name"`
	} `json:"metadata"`
	Spec struct {
		AccessModes      []string           `json:"accessModes"`
		StorageClassName string             `json:"storageClassName,omitempty"`
		Resources        v1alpha1.Resources `json:"resources"`
	} `json:"spec"`
}

func (eck) Traits() Traits {
	return Traits{
		Title: "ECK", Engine: Elasticsearch, Kind: "Elasticsearch",
		Resources:    []schema.GroupVersionResource{{Group: "elasticsearch.k8s.elastic.co", Version: "v1", Resource: "elasticsearches"}},
		VolumeLabels: []string{"elasticsearch.k8s.elastic.co/cluster-name"},
		roles:        []string{roleMaster, roleData, "data_content", "data_hot", "data_warm", "data_cold", "data_frozen", "ingest", "ml", "remote_cluster_client", "transform", "voting_only"},
		maxName:      36,
		migrates:     true,
	}
}

func (eck) render(_ string, spec v1alpha1.SearchClusterParameters, _ *unstructured.Unstructured) (draft, error) {
	pools, err := renderPools(spec.NodePools, func(pool v1alpha1.NodePool, config tree) (eckPool, error) {
		p := eckPool{Name: pool.Name, Count: pool.Count, Config: config}
		if pool.Roles != nil {
			for _, setting := range []string{eckRoles, "node.master", "node.data", "node.ingest"} {
				if _, set := flatten(config)[setting]; set {
					return p, fault.Invalidf("pool %q has both roles and the setting %s; keep only roles", pool.Name, setting)
				}
			}
			p.Config[eckRoles] = withMaster(pool.Roles)
		}
		if pool.Resources != nil {
			p.PodTemplate.Spec.Containers = []eckContainer{{Name: "elasticsearch", Resources: pool.Resources}}
		}
		if s := pool.Storage; s != nil {
			p.Claims = []eckVolume{eckDataClaim(*s)}
		}
		return p, nil
	})
	wanted := tree{"version": spec.Version, "nodeSets": pools}
	switch spec.VolumePolicy {
	case v1alpha1.VolumesRetain:
		wanted[eckPolicy] = eckRetain
	case v1alpha1.VolumesDelete:
		wanted[eckPolicy] = eckDelete
	}
	d := draft{object: tree{"spec": wanted}, defaults: tree{"spec": tree{eckPolicy: eckRetain}}}
	if spec.AllowDowngrade {
		d.object["metadata"] = tree{"annotations": tree{"eck.k8s.elastic.co/disable-downgrade-validation": "true"}}
	}
	return d, err
}

func eckDataClaim(storage v1alpha1.Storage) eckVolume {
	var claim eckVolume
	claim.Metadata.Name = eckClaim
	claim.Spec.AccessModes = []string{"ReadWriteOnce"}
	claim.Spec.StorageClassName = storage.ClassName
	claim.Spec.Resources.Requests = map[string]v1alpha1.Quantity{"storage": storage.Size}
	return claim
}

// hasDefaultClaim reports whether ECK gives the pool's nodes a claim that the spec does not show.
func (set eckPool) hasDefaultClaim() bool {
	return len(set.Claims) == 0 && !slices.Contains(set.PodTemplate.Spec.Volumes, named{eckClaim})
}

// claimNames returns the names of each pool's claim templates. Those that we set count even if
// someone has removed them, as they can where ECK runs without its webhook.
func (o *eckObject) claimNames() map[string][]string {
	recorded := recordedFields(o)["spec"]["nodeSets"]
	byPool := map[string][]string{}
	for _, set := range o.Spec.NodeSets {
		names := sets.New[string]()
		for _, claim := range set.Claims {
			names.Insert(claim.Metadata.Name)
		}
		for key := range recorded["="+set.Name]["volumeClaimTemplates"] {
			names.Insert(strings.TrimPrefix(key, "="))
		}
		byPool[set.Name] = sets.List(names)
	}
	return byPool
}

// implied spells ECK's default claim out, so that it can grow later. ECK's webhook refuses to add
// a claim to a pool, so one that began without it stays as it is.
func (eck) implied(next, live *unstructured.Unstructured, _ time.Time) (tree, error) {
	o, err := decode[eckObject](next)
	if err != nil {
		return nil, err
	}
	before, err := decode[eckObject](cmp.Or(live, &unstructured.Unstructured{}))
	if err != nil {
		return nil, err
	}
	var pools []any
	claims := before.claimNames()
	for _, set := range o.Spec.NodeSets {
		names, existed := claims[set.Name]
		beganWithout := existed && len(names) == 0
		if set.hasDefaultClaim() && !beganWithout {
			claim := eckDataClaim(v1alpha1.Storage{Size: eckDefaultSize})
			pools = append(pools, tree{"name": set.Name, "volumeClaimTemplates": []any{toTree(claim)}})
		}
	}
	if len(pools) == 0 {
		return nil, nil
	}
	return tree{"spec": tree{"nodeSets": pools}}, nil
}

// withMaster translates OpenSearch's role cluster_manager to Elastic's master.
func withMaster(roles []string) []string {
	translated := []string{}
	for _, role := range roles {
		if role == roleManager {
			role = roleMaster
		}
		if !slices.Contains(translated, role) {
			translated = append(translated, role)
		}
	}
	return translated
}

func (eck) Read(u *unstructured.Unstructured) (*View, error) {
	o, err := decode[eckObject](u)
	v := &View{
		Name: o.Name, Version: o.Spec.Version, Service: o.Spec.HTTP.service(o.Namespace, o.Name+"-es-http", 9200),
	}
	if !o.Spec.Auth.DisableElasticUser {
		v.Admin = Admin{Secret: o.Name + "-es-elastic-user", User: "elastic", PasswordKey: "elastic"}
	}
	claims := o.claimNames()
	for _, set := range o.Spec.NodeSets {
		p := set.pool()
		p.claims = claims[set.Name]
		v.Pools = append(v.Pools, p)
		if p.HoldsData() && p.Count > 0 && set.hasDefaultClaim() {
			v.Warnings = append(v.Warnings, fmt.Sprintf("the volumes of pool %q cannot grow beyond %s, since it began without storage; for more, %s", p.Name, eckDefaultSize, adviceNewPool))
		}
	}
	o.Status.describe(v, o.Generation)
	return v, err
}

func (set eckPool) pool() Pool {
	p := Pool{Name: set.Name, Count: set.Count, Size: eckDefaultSize}
	switch roles := flatten(set.Config)[eckRoles].(type) {
	case []any:
		p.Roles = sortedTexts(roles)
	case string:
		p.Roles = append([]string{}, strings.FieldsFunc(roles, func(r rune) bool { return r == ',' || r == ' ' })...)
	}
	for _, claim := range set.Claims {
		if claim.Metadata.Name == eckClaim {
			p.Size = string(claim.Spec.Resources.Requests["storage"])
			p.Class = claim.Spec.StorageClassName
		}
	}
	return p
}

func (eck) check(want, have *View) error {
	for _, p := range want.Pools {
		room := min(eckMaxPool, eckMaxPod-len(want.Name+"-es--"+strconv.Itoa(int(p.Count))))
		if len(p.Name) > room {
			return fault.Invalidf("the name of pool %q is too long: ECK has room for %d characters in this cluster; shorten it", p.Name, room)
		}
		switch before, existed := have.pool(p); {
		case !existed || slices.Equal(p.claims, before.claims):
		case len(before.claims) == 0:
			return fault.Invalidf("pool %q began without storage, and ECK refuses to add it; remove it again, or %s", p.Name, adviceNewPool)
		default:
			return fault.Invalidf("ECK refuses to add or remove a volume claim template of pool %q; set them back, or %s", p.Name, adviceNewPool)
		}
	}
	to, err := version.ParseSemantic(want.Version)
	if err != nil {
		return nil //nolint:nilerr // checkVersion reports it.
	}
	if to.Major() < 7 {
		return fault.Invalidf("ECK does not run Elasticsearch %s; use version 7 or later", want.Version)
	}
	if have == nil {
		return nil
	}
	from := cmp.Or(have.Running, have.Version)
	// Elastic supports an upgrade to a major version only from the last minor before it.
	required := map[uint]string{8: "7.17", 9: "8.18"}[to.Major()]
	if required != "" && !Reached(from, required) {
		return fault.Invalidf("the version cannot rise from %s to %s at once; go to %s first, and wait until it runs", from, want.Version, required)
	}
	return nil
}

// retainVolumes takes back a request to delete the volumes with ECK's object.
func retainVolumes(object tree) {
	if spec, _ := object["spec"].(tree); spec[eckPolicy] == eckDelete {
		spec[eckPolicy] = eckRetain
	}
}

// KeepVolumes returns ECK's object with the policy that keeps its volumes, or nil if
// nothing has to change.
func KeepVolumes(u *unstructured.Unstructured) *unstructured.Unstructured {
	policy, _, _ := unstructured.NestedString(u.Object, "spec", eckPolicy)
	if u.GroupVersionKind().Group != (eck{}).Traits().Resources[0].Group || policy == eckRetain {
		return nil
	}
	kept := u.DeepCopy()
	_ = unstructured.SetNestedField(kept.Object, eckRetain, "spec", eckPolicy) // The CRD makes spec an object.
	return kept
}
