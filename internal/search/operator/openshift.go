package operator

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/lib/quantity"
)

const (
	// The operator chooses the image, and reports no version.
	openShiftVersion    = "6.8.1"
	openShiftMaxMasters = 3
	zeroRedundancy      = "ZeroRedundancy"
	singleRedundancy    = "SingleRedundancy"

	// annotationPools maps our pools' names to their IDs, as JSON. It is a stored format.
	annotationPools = v1alpha1.Group + "/pools"
	// CertManagement is the annotation under which OpenShift's operator issues certificates.
	CertManagement = "logging.openshift.io/elasticsearch-cert-management"
)

type openShift struct{}

type openShiftObject struct {
	metav1.ObjectMeta `json:"metadata"`

	Spec struct {
		RedundancyPolicy string          `json:"redundancyPolicy"`
		Nodes            []openShiftPool `json:"nodes"`
	} `json:"spec"`
	Status openShiftStatus `json:"status"`
}

type openShiftPool struct {
	ID        string              `json:"genUUID"`
	Count     int32               `json:"nodeCount"`
	Roles     []string            `json:"roles"`
	Resources *v1alpha1.Resources `json:"resources,omitempty"`
	Storage   struct {
		Size  v1alpha1.Quantity `json:"size,omitempty"`
		Class string            `json:"storageClassName,omitempty"`
	} `json:"storage,omitzero"`
}

func (openShift) Traits() Traits {
	return Traits{
		Title: "OpenShift's Elasticsearch operator", Engine: OpenShift, Kind: "Elasticsearch",
		Resources:    []schema.GroupVersionResource{{Group: "logging.openshift.io", Version: "v1", Resource: "elasticsearches"}},
		VolumeLabels: []string{"logging-cluster"},
		roles:        []string{roleMaster, "client", roleData},
		maxName:      63 - len("-cdm-12345678-100"),
	}
}

func (s openShift) render(_ string, spec v1alpha1.SearchClusterParameters, live *unstructured.Unstructured) (draft, error) {
	o, err := decode[openShiftObject](cmp.Or(live, &unstructured.Unstructured{}))
	if err != nil {
		return draft{}, err
	}
	if slices.ContainsFunc(o.Spec.Nodes, func(p openShiftPool) bool { return p.ID == "" }) {
		return draft{}, fault.Queuedf("waiting for %s to give each pool its genUUID", s.Traits().Title)
	}
	ids, err := o.assignIDs(spec.NodePools)
	if err != nil {
		return draft{}, err
	}
	var data int32
	pools, err := renderPools(spec.NodePools, func(pool v1alpha1.NodePool, config tree) (openShiftPool, error) {
		p := openShiftPool{ID: ids[pool.Name], Count: pool.Count, Roles: openShiftRoles(pool), Resources: pool.Resources}
		if len(config) > 0 {
			return p, fault.Invalidf("pool %q has config, which %s does not take; remove it", pool.Name, s.Traits().Title)
		}
		if pool.Storage != nil {
			p.Storage.Size = pool.Storage.Size
			p.Storage.Class = pool.Storage.ClassName
		}
		if slices.Contains(p.Roles, roleData) {
			data += p.Count
		}
		return p, nil
	})
	if err != nil {
		return draft{}, err
	}
	pools = append(pools, o.leaving(live, ids)...)

	redundancy := zeroRedundancy
	if spec.Redundancy != "" {
		redundancy = strings.TrimSuffix(string(spec.Redundancy), "Redundancy") + "Redundancy"
	} else if data > 1 {
		redundancy = singleRedundancy
	}
	return draft{
		object:   tree{"spec": tree{"managementState": "Managed", "redundancyPolicy": redundancy, "nodes": pools}},
		defaults: tree{"metadata": tree{"annotations": tree{CertManagement: "true"}}},
		records:  map[string]string{annotationPools: asText(ids)},
	}, nil
}

func (openShift) implied(_, _ *unstructured.Unstructured, _ time.Time) (tree, error) { return nil, nil }

func openShiftRoles(pool v1alpha1.NodePool) []string {
	if pool.Roles == nil {
		return openShift{}.Traits().roles
	}
	return withMaster(pool.Roles)
}

func (openShift) Read(u *unstructured.Unstructured) (*View, error) {
	o, err := decode[openShiftObject](u)
	v := &View{
		Name: o.Name, Version: openShiftVersion, Running: openShiftVersion,
		Service: Service{
			Name: o.Name, Namespace: o.Namespace, Scheme: "https", Port: 9200,
			CASecrets: []string{o.Name}, CAKey: "admin-ca", CertificateSecret: o.Name, CertificateKey: "logging-es.crt",
		},
		Workloads: "cluster-name=" + o.Name, redundancy: o.Spec.RedundancyPolicy,
	}
	names := map[string]string{}
	for name, id := range o.poolIDs() {
		names[id] = name
	}
	for _, p := range o.Spec.Nodes {
		v.Pools = append(v.Pools, Pool{
			Name: cmp.Or(names[p.ID], p.ID), Count: p.Count, Roles: append([]string{}, p.Roles...), Size: string(p.Storage.Size), Class: p.Storage.Class,
			id: p.ID, set: o.Status.statefulSet(o.Name, p.ID),
		})
	}
	o.Status.describe(v)
	return v, err
}

func (v *View) hasNodesForRedundancy() bool {
	return v.redundancy == zeroRedundancy || v.count(roleData) > 1
}

func (s openShift) check(want, have *View) error {
	title := s.Traits().Title
	switch {
	case want.count(roleMaster) > openShiftMaxMasters:
		return fault.Invalidf("there are %d masters, and %s takes at most %d; move the other nodes to a pool without that role", want.count(roleMaster), title, openShiftMaxMasters)
	case want.count(roleData) == 0:
		return fault.Invalidf(noDataNode)
	case !want.hasNodesForRedundancy():
		return fault.Invalidf("%s needs at least two data nodes; add one, or set redundancy to Zero", want.redundancy)
	}
	for _, p := range want.Pools {
		before, existed := have.pool(p)
		// A pool without data takes the role data while it is removed, and may be asked for again meanwhile.
		leavesOrReturns := (p.isPlaceholder() && !before.has(roleData)) || (before.isPlaceholder() && !p.has(roleData))
		switch order, ok := quantity.Compare(p.Size, before.Size); {
		case len(p.Roles) == 0:
			return fault.Invalidf("pool %q has no role; give it the role client", p.Name)
		case !existed && strings.Contains(p.id, "-"):
			return fault.Invalidf("the genUUID of pool %q has a dash, at which %s splits names; remove it", p.Name, title)
		case !existed && len(want.Name+"-cdm-"+p.id+"-"+strconv.Itoa(int(p.Count))) > 63:
			return fault.Invalidf("the names of pool %q's nodes would be too long for a label; shorten its genUUID", p.Name)
		case existed && !leavesOrReturns && !sameRoles(p.Roles, before.Roles):
			return fault.Invalidf("the roles of pool %q cannot change, since they name its volumes; set them back, or %s", p.Name, adviceNewPool)
		case existed && p.Size != before.Size && (!ok || order > 0):
			return fault.Invalidf("%s ignores a change to the storage of pool %q; set it back to %s, or %s", title, p.Name, cmp.Or(before.Size, "none"), adviceNewPool)
		}
	}
	return s.checkCounts(want, have)
}

// isPlaceholder reports whether the pool has the form in which it calls for no workload.
func (p Pool) isPlaceholder() bool { return p.Count == 0 && slices.Equal(p.Roles, []string{roleData}) }

// checkCounts rejects the changes of a pool's count that the operator would not carry out.
func (s openShift) checkCounts(want, have *View) error {
	title := s.Traits().Title
	for _, p := range want.Pools {
		before, existed := have.pool(p)
		if !existed || p.Count == before.Count {
			continue
		}
		if set := before.set; set != nil && !p.has(roleData) && p.Count != set.pods {
			return fault.Invalidf("%s never scales pool %q, which holds no data; set count back to %d, replace the pool with one of another name, or first scale StatefulSet %q yourself", title, p.Name, before.Count, set.name)
		}
		losesData := before.has(roleData) && p.Count < before.Count
		if losesData && shardReplicas(have.redundancy, have.count(roleData)) == 0 {
			return fault.Invalidf("pool %q cannot lose a data node, since the indices have no replicas and %s moves no data; set the pool back, set redundancy to Single, and try again when the health is green", p.Name, title)
		}
	}
	return nil
}
