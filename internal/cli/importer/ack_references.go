package importer

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/providerappstack/provider-appstack/internal/cli/input"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

// ACK stores no value beside a reference, and the provider does not read ACK's kinds, so
// the import looks each value up.
type ackReference struct {
	From struct {
		Name      string `json:"name"`
		Namespace string `json:"namespace"`
	} `json:"from"`
}

// An ackReferent is a kind that ACK's profiles refer to, and the path of the value that it gives.
type ackReferent struct {
	kind schema.GroupKind
	path string
}

var (
	ackCluster = ackReferent{schema.GroupKind{Group: ackGroup, Kind: "Cluster"}, "spec.name"}
	ackRole    = ackReferent{schema.GroupKind{Group: "iam.services.k8s.aws", Kind: "Role"}, "status.ackResourceMetadata.arn"}
	ackSubnet  = ackReferent{schema.GroupKind{Group: "ec2.services.k8s.aws", Kind: "Subnet"}, "status.subnetID"}
)

func (a ackReferent) key(ref ackReference, home string) relatedKey {
	return relatedKey{a.kind, cmp.Or(ref.From.Namespace, home), ref.From.Name}
}

// require returns the value of a field that every profile has. known is that value, if the profile itself gives it.
func (a ackReferent) require(o *object, path string, ref *ackReference, known string) string {
	if ref == nil {
		if known == "" {
			o.failf(path, "is required, or else the value that it stands for")
		}
		return known
	}
	key := a.key(*ref, o.home())
	value := cmp.Or(known, tree.Get[string](o.run.related[key].Value, a.path))
	if value == "" {
		o.failf(path, "needs the %s of %s; add that to the input, or import from the cluster", a.path, key)
		return ""
	}
	o.notef(path, "the reference to %s becomes its value, %s", key, value)
	return value
}

// subnets returns all of the profile's subnets, or none: a part would differ from the profile in EKS.
func (s ackProfile) subnets(o *object) []string {
	if len(s.SubnetRefs) == 0 {
		return s.Subnets
	}
	var ids []string
	for i, ref := range s.SubnetRefs {
		path, key := tree.Item("spec.subnetRefs", i), ackSubnet.key(ref, o.home())
		id := tree.Get[string](o.run.related[key].Value, ackSubnet.path)
		if id == "" {
			o.warnf(path, "needs the %s of %s, so the references are not imported and the provider fills in the subnets from EKS; add that to the input, or import from the cluster", ackSubnet.path, key)
			return s.Subnets
		}
		ids = append(ids, id)
	}
	o.notef("spec.subnetRefs", "the references become their values, %v", ids)
	return ids
}

// ackQueries returns the lists that hold the Namespaces and the referents of ACK's profiles.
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
		home := tree.Get[string](r.Value, "metadata.namespace")
		add(input.Query{Kind: namespaceKind, Name: home})
		follow := func(referent ackReferent, refs ...tree.Map) {
			for _, ref := range refs {
				if ref != nil {
					add(input.Query{Kind: referent.kind, Namespace: cmp.Or(tree.Get[string](ref, "from.namespace"), home)})
				}
			}
		}
		follow(ackCluster, tree.Get[tree.Map](r.Value, "spec.clusterRef"))
		follow(ackRole, tree.Get[tree.Map](r.Value, "spec.podExecutionRoleRef"))
		follow(ackSubnet, tree.Maps(r.Value, "spec.subnetRefs")...)
	}
	return queries
}
