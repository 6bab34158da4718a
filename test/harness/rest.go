package harness

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/btp/serviceinstance"
	"github.com/providerappstack/provider-appstack/internal/core/consumers"
	"github.com/providerappstack/provider-appstack/internal/sandbox"
	"github.com/providerappstack/provider-appstack/internal/search/searchcluster"
)

// AwaitRest waits for the writes that follow a resource's status: its events, the status of the
// configs, and the lists of consumers. A test calls it before it expects no writes. names are the
// resources that the provider polls.
func (p *Provider) AwaitRest(names ...string) {
	e := p.env
	e.Helper()
	// A reconcile ends with its events. The first may have begun before the test's last change.
	p.AwaitReconciles(2, names...)
	e.Eventually(func() string { return PendingWrite(e.Context(), e.Cluster, e.Namespace) })
	// A controller whose cache lacks its own write may send that write again.
	p.AwaitReconciles(2, names...)
}

// PendingWrite describes a write that the provider of a test's namespace has still to make to a config
// or to a list of consumers, or returns "". Their controllers batch changes, so they write late.
func PendingWrite(ctx context.Context, c *sandbox.Cluster, namespace string) string {
	return cmp.Or(
		pendingOnConfigs(ctx, c, namespace),
		pendingOnTargets(ctx, c.Client, namespace, serviceinstance.Consumers()),
		pendingOnTargets(ctx, c.Client, namespace, searchcluster.Consumers()),
	)
}

// pendingOnConfigs looks at the namespace's ProviderConfigs, and the ClusterProviderConfig of its name.
func pendingOnConfigs(ctx context.Context, c *sandbox.Cluster, namespace string) string {
	tenants, clusterWide := &v1alpha1.ProviderConfigList{}, &v1alpha1.ClusterProviderConfigList{}
	if err := c.Client.List(ctx, tenants, client.InNamespace(namespace)); err != nil {
		return err.Error()
	}
	if err := c.Client.List(ctx, clusterWide, client.MatchingFields{"metadata.name": namespace}); err != nil {
		return err.Error()
	}
	var pending []string
	for _, config := range tenants.Items {
		pending = append(pending, pendingCheck(&config, &config.Status, namespace), pendingCount(ctx, c, v1alpha1.ProviderConfigKind, &config, config.Status.Users))
	}
	for _, config := range clusterWide.Items {
		pending = append(pending, pendingCheck(&config, &config.Status, namespace), pendingCount(ctx, c, v1alpha1.ClusterProviderConfigKind, &config, config.Status.Users))
	}
	return cmp.Or(pending...)
}

// pendingCheck looks for the result of the check of credentials. A provider checks only the configs that it selects.
func pendingCheck(config client.Object, status *v1alpha1.ProviderConfigStatus, namespace string) string {
	if config.GetLabels()[Label] != namespace {
		return ""
	}
	isChecking := func(s *v1alpha1.SectionStatus) bool { return s != nil && s.State == v1alpha1.SectionChecking }
	sections := []*v1alpha1.SectionStatus{status.AWS, status.ServiceManager, status.Kubernetes}
	if status.ObservedGeneration != config.GetGeneration() || slices.ContainsFunc(sections, isChecking) {
		return fmt.Sprintf("config %s has not been checked: %+v", config.GetName(), status.GetCondition(xpv2.TypeReady))
	}
	return ""
}

// pendingCount looks for the finalizer and the count of users, which every provider writes to every config.
func pendingCount(ctx context.Context, c *sandbox.Cluster, kind string, config client.Object, users int64) string {
	if !meta.FinalizerExists(config, "in-use.crossplane.io") {
		return fmt.Sprintf("%s %s has no finalizer", kind, config.GetName())
	}
	usages := &v1alpha1.ProviderConfigUsageList{}
	ofConfig := client.MatchingLabels{xpv2.LabelKeyProviderName: config.GetName(), xpv2.LabelKeyProviderKind: kind}
	if err := c.Client.List(ctx, usages, client.InNamespace(config.GetNamespace()), ofConfig); err != nil {
		return err.Error()
	}
	// Without garbage collection, the usage of a deleted resource stays.
	if c.Collects {
		for _, usage := range usages.Items {
			user := &metav1.PartialObjectMetadata{}
			user.SetGroupVersionKind(usage.ResourceReference.GroupVersionKind())
			err := c.Client.Get(ctx, client.ObjectKey{Namespace: usage.Namespace, Name: usage.ResourceReference.Name}, user)
			// A usage is named after its user's UID.
			if err != nil || string(user.UID) != usage.Name {
				return fmt.Sprintf("the usage of %s has not been released (%v)", usage.ResourceReference.Name, err)
			}
		}
	}
	return Diff(fmt.Sprintf("users of %s %s", kind, config.GetName()), int64(len(usages.Items)), users)
}

// pendingOnTargets compares the count of each target's consumers with those that hold a credential on it.
func pendingOnTargets(ctx context.Context, c client.Client, namespace string, relation consumers.Relation) string {
	targets, err := listObjects(ctx, c, relation.TargetList, client.InNamespace(namespace), client.MatchingLabels{Label: namespace})
	if err != nil {
		return err.Error()
	}
	all, err := listObjects(ctx, c, relation.ConsumerList)
	if err != nil {
		return err.Error()
	}
	for _, target := range slices.DeleteFunc(targets, func(target client.Object) bool { return meta.IsPaused(target) }) {
		isTarget := func(key string) bool { return slices.Contains(relation.Keys(target), key) }
		var holders int32
		for _, consumer := range all {
			if slices.ContainsFunc(relation.Holds(consumer), isTarget) {
				holders++
			}
		}
		listed := target.(consumers.Target).GetConsumers() //nolint:forcetypeassert // TargetList holds only targets.
		if failure := Diff("consumers of "+target.GetName(), holders, cmp.Or(listed, &v1alpha1.Consumers{}).Count); failure != "" {
			return failure
		}
	}
	return ""
}

func listObjects(ctx context.Context, c client.Client, list client.ObjectList, options ...client.ListOption) ([]client.Object, error) {
	if err := c.List(ctx, list, options...); err != nil {
		return nil, err
	}
	var objects []client.Object
	err := apimeta.EachListItem(list, func(item runtime.Object) error {
		objects = append(objects, item.(client.Object)) //nolint:forcetypeassert // An API list holds objects.
		return nil
	})
	return objects, err
}
