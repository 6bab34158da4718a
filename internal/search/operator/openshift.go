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

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/lib/quantity"
)

const (
	// The operator chooses the image, and reports no version.
	openShiftVersion    = "6.8.1"
	openShiftMaxMasters = 3
	zeroRedundancy      = "ZeroRedundancy"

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
	Status struct {
		Cluster struct {
			Status string `json:"status"`
		} `json:"cluster"`
		Conditions []metav1.Condition `json:"conditions"`
		Nodes      []struct {
			Deployment  string `json:"deploymentName"`
			StatefulSet string `json:"statefulSetName"`
		} `json:"nodes"`
	} `json:"status"`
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
	pools = append(pools, o.draining(ids)...)

	redundancy := zeroRedundancy
	if spec.Redundancy != "" {
		redundancy = strings.TrimSuffix(string(spec.Redundancy), "Redundancy") + "Redundancy"
	} else if data > 1 {
		redundancy = "SingleRedundancy"
	}
	return draft{
		object:   tree{"spec": tree{"managementState": "Managed", "redundancyPolicy": redundancy, "nodes": pools}},
		defaults: tree{"metadata": tree{"annotations": tree{CertManagement: "true"}}},
		records:  map[string]string{annotationPools: asText(ids)},
	}, nil
}

func openShiftRoles(pool v1alpha1.NodePool) []string {
	if pool.Roles == nil {
		return openShift{}.Traits().roles
	}
	return withMaster(pool.Roles)
}

func (s openShift) Read(u *unstructured.Unstructured) (*View, error) {
	o, err := decode[openShiftObject](u)
	v := &View{
		Name: o.Name, Version: openShiftVersion, Running: openShiftVersion, Health: o.Status.Cluster.Status,
		Service: Service{
			Name: o.Name, Namespace: o.Namespace, Scheme: "https", Port: 9200,
			CASecrets: []string{o.Name}, CAKey: "admin-ca", CertificateSecret: o.Name, CertificateKey: "logging-es.crt",
		},
		Workloads: "cluster-name=" + o.Name, redundancy: o.Spec.RedundancyPolicy,
	}
	if v.Health == "red" {
		v.Pending = unhealthy(v.Health)
	} else if unhealthy(v.Health) != "" {
		// The operator reports an unknown health as a whole sentence.
		v.Health = "unknown"
	}
	names := map[string]string{}
	for name, id := range o.poolIDs() {
		names[id] = name
	}
	for _, p := range o.Spec.Nodes {
		v.Pools = append(v.Pools, Pool{Name: cmp.Or(names[p.ID], p.ID), id: p.ID, Count: p.Count, Roles: append([]string{}, p.Roles...), Size: string(p.Storage.Size), Class: p.Storage.Class})
	}
	for _, c := range o.Status.Conditions {
		if strings.HasPrefix(c.Type, "Invalid") && c.Status == metav1.ConditionTrue {
			v.Rejection = fmt.Sprintf("%s reports %s (%s); correct the spec", s.Traits().Title, c.Type, cmp.Or(c.Message, c.Reason, "with no message"))
		}
	}
	return v, err
}

// CountNodes sets Available from the objects that have the label Workloads: a
// Deployment for each data node, and a StatefulSet for each other pool.
func (v *View) CountNodes(workloads []unstructured.Unstructured) {
	v.Available = 0
	for _, p := range v.Pools {
		var running int64
		for _, u := range workloads {
			field := "readyReplicas"
			if u.GetKind() == "Deployment" {
				field = "availableReplicas"
			}
			if ofPool(strings.TrimPrefix(u.GetName(), v.Name), p.id) && u.GetDeletionTimestamp() == nil {
				n, _, _ := unstructured.NestedInt64(u.Object, "status", field)
				running += n
			}
		}
		// Surplus nodes that are being removed must not make up for another pool's missing ones.
		v.Available += int32(min(running, int64(p.Count))) //nolint:gosec // At most Count.
	}
}

func (s openShift) check(want, have *View) error {
	title := s.Traits().Title
	switch data := want.count(roleData); {
	case want.count(roleMaster) > openShiftMaxMasters:
		return fault.Invalidf("there are %d masters, and %s takes at most %d; move the other nodes to a pool without that role", want.count(roleMaster), title, openShiftMaxMasters)
	case data == 0:
		return fault.Invalidf("no node holds data; give the role data to a pool whose count is at least 1")
	case data < 2 && want.redundancy != zeroRedundancy:
		return fault.Invalidf("%s needs at least two data nodes; add one, or set redundancy to Zero", want.redundancy)
	}
	for _, p := range want.Pools {
		before, existed := have.pool(p)
		switch order, ok := quantity.Compare(p.Size, before.Size); {
		case len(p.Roles) == 0:
			return fault.Invalidf("pool %q has no role; give it the role client", p.Name)
		case !existed && strings.Contains(p.id, "-"):
			return fault.Invalidf("the genUUID of pool %q has a dash, at which %s splits names; remove it", p.Name, title)
		case !existed && len(want.Name+"-cdm-"+p.id+"-"+strconv.Itoa(int(p.Count))) > 63:
			return fault.Invalidf("the names of pool %q's nodes would be too long for a label; shorten its genUUID", p.Name)
		case existed && !sameRoles(p.Roles, before.Roles):
			return fault.Invalidf("the roles of pool %q cannot change, since they name its volumes; set them back, or %s", p.Name, adviceNewPool)
		case existed && p.Size != before.Size && (!ok || order > 0):
			return fault.Invalidf("%s ignores a change to the storage of pool %q; set it back to %s, or %s", title, p.Name, cmp.Or(before.Size, "none"), adviceNewPool)
		}
	}
	return nil
}
