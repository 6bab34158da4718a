package importer

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/providerappstack/provider-appstack/internal/cli/input"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

// An ackReference names another of ACK's resources. ACK stores no value beside it, and the
// provider does not read ACK's kinds, so the import looks the value up.
type ackReference struct {
	From struct {
		Name      string `json:"name"`
		Namespace string `json:"namespace"`
	} `json:"from"`
}

// An ackTarget is a kind that ACK's profiles refer to, with the path of the value that it supplies.
type ackTarget struct {
	kind schema.GroupKind
	path string
}

var (
	ackCluster = ackTarget{schema.GroupKind{Group: ackGroup, Kind: "Cluster"}, "spec.name"}
	ackRole    = ackTarget{schema.GroupKind{Group: "iam.services.k8s.aws", Kind: "Role"}, "status.ackResourceMetadata.arn"}
	ackSubnet  = ackTarget{schema.GroupKind{Group: "ec2.services.k8s.aws", Kind: "Subnet"}, "status.subnetID"}
)

func (a ackTarget) key(ref ackReference, namespace string) resourceKey {
	return resourceKey{a.kind, cmp.Or(ref.From.Namespace, namespace), ref.From.Name}
}

// require returns the value of a required field. known is that value, if the profile itself has it.
func (a ackTarget) require(o *object, path string, ref *ackReference, known string) string {
	if ref == nil {
		if known == "" {
			o.failf(path, "is required, or else the value that it stands for")
		}
		return known
	}
	key := a.key(*ref, o.namespace())
	value := cmp.Or(known, tree.Read[string](o.run.related[key].Node, a.path))
	if value == "" {
		o.failf(path, "needs the %s of %s; add that to the input, or import from the cluster", a.path, key)
		return ""
	}
	o.notef(path, "the reference to %s becomes its value, %s", key, value)
	return value
}

// subnets resolves either all subnet references or none, because a partial list would differ from EKS.
func (s ackProfile) subnets(o *object) []string {
	if len(s.SubnetRefs) == 0 {
		return s.Subnets
	}
	var ids []string
	for i, ref := range s.SubnetRefs {
		path := tree.Item("spec.subnetRefs", i)
		key := ackSubnet.key(ref, o.namespace())
		id := tree.Read[string](o.run.related[key].Node, ackSubnet.path)
		if id == "" {
			o.warnf(path, "needs the %s of %s, so the references are not imported and the provider fills in the subnets from EKS; add that to the input, or import from the cluster", ackSubnet.path, key)
			return s.Subnets
		}
		ids = append(ids, id)
	}
	o.notef("spec.subnetRefs", "the references become their values, %v", ids)
	return ids
}

// ackQueries returns the queries for the Namespaces of ACK's profiles, and for the resources that they refer to.
func ackQueries(resources []input.Resource) []input.Query {
	var queries []input.Query
	add := func(q input.Query) {
		if !slices.Contains(queries, q) {
			queries = append(queries, q)
		}
	}
	for _, r := range resources {
		if r.Group() != ackGroup {
			continue
		}
		namespace := tree.Read[string](r.Node, "metadata.namespace")
		add(input.Query{Kind: namespaceKind, Name: namespace})
		follow := func(target ackTarget, refs ...tree.Map) {
			for _, ref := range refs {
				if ref != nil {
					add(input.Query{Kind: target.kind, Namespace: cmp.Or(tree.Get[string](ref, "from.namespace"), namespace)})
				}
			}
		}
		follow(ackCluster, tree.Read[tree.Map](r.Node, "spec.clusterRef"))
		follow(ackRole, tree.Read[tree.Map](r.Node, "spec.podExecutionRoleRef"))
		follow(ackSubnet, tree.Maps(tree.Read[tree.Map](r.Node, "spec"), "subnetRefs")...)
	}
	return queries
}
