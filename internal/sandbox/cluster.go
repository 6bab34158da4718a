// Package sandbox runs the whole product on one machine: a real API server, the
// simulators of the external systems, and the real controllers.
package sandbox

import (
	"context"
	"io/fs"
	"time"

	"github.com/pkg/errors"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/providerappstack/provider-appstack/internal/provider"
	"github.com/providerappstack/provider-appstack/internal/sandbox/controlplane"
	"github.com/providerappstack/provider-appstack/internal/sandbox/programs"
	"github.com/providerappstack/provider-appstack/package/crds"
)

const installTimeout = time.Minute

// A Cluster is a control plane as Crossplane leaves one after installing the
// package: with the CRDs, and with the rights that it gives a provider.
type Cluster struct {
	*controlplane.ControlPlane

	// Client has an administrator's rights.
	Client client.WithWatch
	// CRDs are those of the provider's package.
	CRDs []*apiextensionsv1.CustomResourceDefinition
	// Collects says that garbage collection and namespace deletion work.
	Collects bool
}

// StartCluster starts a Cluster. The caller must Stop it.
func StartCluster(ctx context.Context, k programs.Kubernetes) (*Cluster, error) {
	c, err := StartBareCluster(ctx, k)
	if err != nil {
		return nil, err
	}
	if err = c.Install(c.CRDs...); err == nil {
		c.Collects, err = c.StartGarbageCollection(ctx)
	}
	if err != nil {
		c.Stop()
		return nil, err
	}
	return c, nil
}

// StartBareCluster starts a Cluster whose CRDs are not installed yet, as under
// Crossplane's safe start. The caller must Stop it.
func StartBareCluster(ctx context.Context, k programs.Kubernetes, options ...controlplane.Option) (*Cluster, error) {
	scheme, err := provider.Scheme()
	if err != nil {
		return nil, err
	}
	if err := clientgoscheme.AddToScheme(scheme); err != nil {
		return nil, errors.Wrap(err, "cannot build the scheme")
	}
	c := &Cluster{}
	c.CRDs, err = LoadCRDs(crds.FS)
	if err != nil {
		return nil, err
	}
	c.ControlPlane, err = controlplane.Start(ctx, k, options...)
	if err != nil {
		return nil, err
	}
	c.Client, err = client.NewWithWatch(c.Admin, client.Options{Scheme: scheme})
	if err == nil {
		err = c.grant(ctx)
	}
	if err != nil {
		c.Stop()
		return nil, errors.Wrap(err, "cannot prepare the cluster")
	}
	return c, nil
}

// LoadCRDs returns the CRDs in the YAML files of fsys.
func LoadCRDs(fsys fs.FS) ([]*apiextensionsv1.CustomResourceDefinition, error) {
	objects, err := Load(fsys)
	if err != nil {
		return nil, err
	}
	all := make([]*apiextensionsv1.CustomResourceDefinition, len(objects))
	for i, u := range objects {
		all[i] = &apiextensionsv1.CustomResourceDefinition{}
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, all[i]); err != nil {
			return nil, errors.Wrapf(err, "cannot decode CRD %s", u.GetName())
		}
	}
	return all, nil
}

// Install creates CRDs, and waits until they are served.
func (c *Cluster) Install(definitions ...*apiextensionsv1.CustomResourceDefinition) error {
	return InstallCRDs(c.Admin, definitions...)
}

// InstallCRDs is Install for any cluster.
func InstallCRDs(admin *rest.Config, definitions ...*apiextensionsv1.CustomResourceDefinition) error {
	_, err := envtest.InstallCRDs(admin, envtest.CRDInstallOptions{CRDs: definitions, MaxTime: installTimeout})
	return errors.Wrap(err, "cannot install CRDs")
}

// grant gives the provider what Crossplane's RBAC manager would, and no more.
func (c *Cluster) grant(ctx context.Context) error {
	read := []string{"get", "list", "watch"}
	name := metav1.ObjectMeta{Name: "crossplane:provider:" + controlplane.ProviderName + ":system"}
	role := &rbacv1.ClusterRole{ObjectMeta: name, Rules: []rbacv1.PolicyRule{
		{APIGroups: []string{"", "coordination.k8s.io"}, Resources: []string{"secrets", "configmaps", "events", "leases"}, Verbs: []string{"*"}},
		{APIGroups: []string{apiextensionsv1.GroupName}, Resources: []string{"customresourcedefinitions"}, Verbs: read},
	}}
	for _, crd := range c.CRDs {
		group, plural := []string{crd.Spec.Group}, crd.Spec.Names.Plural
		role.Rules = append(role.Rules,
			rbacv1.PolicyRule{APIGroups: group, Resources: []string{plural, plural + "/status"}, Verbs: append(read, "update", "patch", "create")},
			rbacv1.PolicyRule{APIGroups: group, Resources: []string{plural + "/finalizers"}, Verbs: []string{"update"}},
		)
	}
	if err := ensureNamespace(ctx, c.Client, controlplane.ProviderNamespace); err != nil {
		return err
	}
	if err := c.Client.Create(ctx, role); err != nil {
		return err
	}
	return c.Client.Create(ctx, &rbacv1.ClusterRoleBinding{
		ObjectMeta: name,
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: name.Name},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: controlplane.ProviderNamespace, Name: controlplane.ProviderName}},
	})
}
