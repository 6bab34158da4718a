package sandbox

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
)

func (c *Cluster) managedCRDs() []*apiextensionsv1.CustomResourceDefinition {
	return slices.DeleteFunc(slices.Clone(c.CRDs), func(crd *apiextensionsv1.CustomResourceDefinition) bool {
		return !slices.Contains(crd.Spec.Names.Categories, "managed")
	})
}

// A state is the conditions of one managed resource or provider config.
type state struct {
	name          string
	ready, synced xpv2.Condition
}

type conditioned interface {
	metav1.Object
	resource.Conditioned
}

func stateOf(kind string, o conditioned) state {
	return state{
		name:   kind + " " + path.Join(o.GetNamespace(), o.GetName()),
		ready:  o.GetCondition(xpv2.TypeReady),
		synced: o.GetCondition(xpv2.TypeSynced),
	}
}

func (s state) readyAndSynced() bool {
	return s.ready.Status == corev1.ConditionTrue && s.synced.Status == corev1.ConditionTrue
}

// String returns a line for the progress output.
func (s state) String() string {
	c := s.ready
	if s.synced.Status == corev1.ConditionFalse {
		c = s.synced
	}
	return strings.TrimSuffix(fmt.Sprintf("%s: %s: %s", s.name, c.Reason, c.Message), ": ")
}

func (c *Cluster) configStates(ctx context.Context) ([]state, error) {
	clusterWide, tenants := &v1alpha1.ClusterProviderConfigList{}, &v1alpha1.ProviderConfigList{}
	if err := c.Client.List(ctx, clusterWide); err != nil {
		return nil, errors.Wrap(err, "cannot list ClusterProviderConfigs")
	}
	if err := c.Client.List(ctx, tenants); err != nil {
		return nil, errors.Wrap(err, "cannot list ProviderConfigs")
	}
	var all []state
	for _, config := range clusterWide.Items {
		all = append(all, stateOf(v1alpha1.ClusterProviderConfigKind, &config))
	}
	for _, config := range tenants.Items {
		all = append(all, stateOf(v1alpha1.ProviderConfigKind, &config))
	}
	return all, nil
}

// states includes the configs, because their resources can be Ready before they are.
func (c *Cluster) states(ctx context.Context) ([]state, error) {
	all, err := c.configStates(ctx)
	if err != nil {
		return nil, err
	}
	for _, crd := range c.managedCRDs() {
		obj, err := c.Client.Scheme().New(schema.GroupVersionKind{Group: crd.Spec.Group, Version: crd.Spec.Versions[0].Name, Kind: crd.Spec.Names.ListKind})
		list, ok := obj.(resource.ManagedList)
		if err != nil || !ok {
			return nil, errors.Errorf("%s has a CRD but is not registered", crd.Spec.Names.Kind)
		}
		if err := c.Client.List(ctx, list); err != nil {
			return nil, errors.Wrapf(err, "cannot list %s", crd.Name)
		}
		for _, mg := range list.GetItems() {
			all = append(all, stateOf(crd.Spec.Names.Kind, mg))
		}
	}
	return all, nil
}

// printManaged prints what kubectl get managed -A would, from the tables that
// the API server renders, so that kubectl need not be installed.
func (c *Cluster) printManaged(ctx context.Context, out io.Writer) error {
	client, err := discovery.NewDiscoveryClientForConfig(c.Admin)
	if err != nil {
		return errors.Wrap(err, "cannot create a client")
	}
	crds := c.managedCRDs()
	for _, crd := range crds {
		body, err := client.RESTClient().Get().
			AbsPath("apis", crd.Spec.Group, crd.Spec.Versions[0].Name, crd.Spec.Names.Plural).
			SetHeader("Accept", "application/json;as=Table;v=v1;g=meta.k8s.io").
			DoRaw(ctx)
		var table metav1.Table
		if err == nil {
			err = json.Unmarshal(body, &table)
		}
		if err != nil {
			return errors.Wrapf(err, "cannot get the table of %s", crd.Name)
		}
		// kubectl names the kind only when there are several.
		prefix := ""
		if len(crds) > 1 {
			prefix = crd.Spec.Names.Singular + "." + crd.Spec.Group + "/"
		}
		if err := printTable(out, &table, prefix); err != nil {
			return err
		}
	}
	return nil
}

func printTable(out io.Writer, table *metav1.Table, namePrefix string) error {
	if len(table.Rows) == 0 {
		return nil
	}
	lines := []string{"NAMESPACE"}
	for _, row := range table.Rows {
		var object metav1.PartialObjectMetadata
		if err := json.Unmarshal(row.Object.Raw, &object); err != nil {
			return errors.Wrap(err, "cannot decode a row")
		}
		row.Cells[0] = namePrefix + object.Name
		lines = append(lines, object.Namespace)
	}
	for i, column := range table.ColumnDefinitions {
		if column.Priority > 0 {
			continue
		}
		lines[0] += "\t" + strings.ToUpper(column.Name)
		for j, row := range table.Rows {
			lines[j+1] += "\t"
			if row.Cells[i] != nil {
				lines[j+1] += fmt.Sprint(row.Cells[i])
			}
		}
	}
	w := tabwriter.NewWriter(out, 6, 4, 3, ' ', 0)
	_, _ = fmt.Fprintf(w, "%s\n\n", strings.Join(lines, "\n"))
	return errors.Wrap(w.Flush(), "cannot print the table")
}
