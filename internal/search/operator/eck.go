package operator

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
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
	Status struct {
		Phase              string `json:"phase"`
		Health             string `json:"health"`
		Version            string `json:"version"`
		AvailableNodes     int32  `json:"availableNodes"`
		ObservedGeneration int64  `json:"observedGeneration"`
	} `json:"status"`
}

type eckPool struct {
	Name        string `json:"name"`
	Count       int32  `json:"count"`
	Config      tree   `json:"config,omitempty"`
	PodTemplate struct {
		Spec struct {
			Containers []eckContainer `json:"containers"`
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
			var claim eckVolume
			claim.Metadata.Name = eckClaim
			claim.Spec.AccessModes = []string{"ReadWriteOnce"}
			claim.Spec.StorageClassName = s.ClassName
			claim.Spec.Resources.Requests = map[string]v1alpha1.Quantity{"storage": s.Size}
			p.Claims = []eckVolume{claim}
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
		Running: o.Status.Version, Health: o.Status.Health, Available: o.Status.AvailableNodes,
	}
	if !o.Spec.Auth.DisableElasticUser {
		v.Admin = Admin{Secret: o.Name + "-es-elastic-user", User: "elastic", PasswordKey: "elastic"}
	}
	for _, set := range o.Spec.NodeSets {
		v.Pools = append(v.Pools, set.pool())
	}
	switch phase := o.Status.Phase; {
	case o.Status.ObservedGeneration != o.Generation:
		v.Pending = "ECK has not seen the latest change"
	case phase == "Invalid":
		v.Rejection = fmt.Sprintf("ECK finds Elasticsearch %q invalid; see that object's events, and correct the spec", o.Name)
	case phase != "Ready":
		v.Pending = "ECK's phase is " + cmp.Or(phase, "not set")
	default:
		v.Pending = unhealthy(v.Health)
	}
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
