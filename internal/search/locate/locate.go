// Package locate reads an operator's object, and what belongs to it, from Kubernetes.
package locate

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/pkg/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/kube"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/core/policy"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
)

// In returns a namespace, for the calls that the search kinds make.
func In(cluster *kube.Cluster, namespace string) kube.Namespace {
	return kube.Namespace{Cluster: cluster, Name: namespace, RBAC: "cluster/rbac-search.yaml"}
}

// Name returns the name that a SearchCluster's object has, or is to get.
func Name(op operator.Operator, searchCluster metav1.Object) string {
	if name := meta.GetExternalName(searchCluster); name != "" {
		return name
	}
	return op.Traits().ObjectName(searchCluster.GetName())
}

// Desired returns what a SearchCluster asks for, and what it may do.
func Desired(mg *v1alpha1.SearchCluster, claim owner.Claim, now time.Time) operator.Desired {
	return operator.Desired{
		Spec:      mg.Spec.ForProvider,
		Claim:     claim,
		Namespace: mg.Namespace,
		Name:      Name(operator.For(mg.Spec.ForProvider.Operator), mg),
		MayCreate: policy.Allows(mg, policy.Create),
		MayUpdate: policy.Allows(mg, policy.Update),
		Protected: policy.Protected(mg),
		Existed:   mg.Annotations[v1alpha1.AnnotationObject] != "",
		Now:       now,
	}
}

// A Cluster is an operator's object, or where one would be created.
type Cluster struct {
	kube.Namespace

	Operator operator.Operator
	// Resource is the object's, or the one to create it as. It is zero if the operator is not installed.
	Resource kube.Resource
	// Object is nil if there is none.
	Object *unstructured.Unstructured
}

// Find returns the object that a claim owns, whatever its name, or else the one of the
// given name, whoever owns it. With a zero claim it looks only at the name.
func Find(ctx context.Context, ns kube.Namespace, op operator.Operator, name string, claim owner.Claim) (*Cluster, error) {
	found := &Cluster{Namespace: ns, Operator: op}
	for _, r := range op.Traits().Resources {
		named, err := ns.Get(ctx, r, name)
		if errors.Is(err, kube.ErrNotServed) {
			continue
		}
		if err != nil {
			return nil, err
		}
		owned := named
		if named == nil || !claim.Owns(operator.MarkOf(named)) {
			owned, err = byMark(ctx, ns, r, claim)
			if err != nil {
				return nil, err
			}
		}
		firstByName := found.Object == nil && named != nil
		switch {
		case owned != nil:
			return &Cluster{Namespace: ns, Operator: op, Resource: r, Object: owned}, nil
		case found.Resource.Empty(), firstByName:
			found.Resource = r
			found.Object = named
		}
	}
	return found, nil
}

func byMark(ctx context.Context, ns kube.Namespace, r kube.Resource, claim owner.Claim) (*unstructured.Unstructured, error) {
	for _, mark := range claim.Marks() {
		marked, err := ns.List(ctx, r, operator.MarkLabel(mark))
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(marked, func(u unstructured.Unstructured) bool { return operator.MarkOf(&u) == mark }); i >= 0 {
			return &marked[i], nil
		}
	}
	return nil, nil
}

// Observed returns what was found, for operator.Decide.
func (c *Cluster) Observed() operator.Observed {
	return operator.Observed{Object: c.Object, Resource: c.Resource, Uninstalled: c.Uninstalled()}
}

// Uninstalled returns a Waiting fault if the operator is not installed.
func (c *Cluster) Uninstalled() error {
	if !c.Resource.Empty() {
		return nil
	}
	traits := c.Operator.Traits()
	var names []string
	for _, r := range traits.Resources {
		names = append(names, r.GroupResource().String())
	}
	return fault.Missing(fault.Waitingf("waiting for %s to be installed: there is no CRD %s", traits.Title, strings.Join(names, " or ")))
}

// View reads the object, and counts its nodes if its operator does not.
func (c *Cluster) View(ctx context.Context) (*operator.View, error) {
	v, err := c.Operator.Read(c.Object)
	if err != nil || v.Workloads == "" {
		return v, err
	}
	var workloads []unstructured.Unstructured
	for _, resource := range []string{"deployments", "statefulsets"} {
		some, err := c.List(ctx, kube.Resource{Group: "apps", Version: "v1", Resource: resource}, v.Workloads)
		if err != nil {
			return nil, err
		}
		workloads = append(workloads, some...)
	}
	v.CountNodes(workloads)
	return v, nil
}
