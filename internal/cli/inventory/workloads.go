package inventory

import (
	"context"
	"maps"
	"slices"

	"github.com/pkg/errors"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/internal/cli/live"
	"github.com/providerappstack/provider-appstack/internal/cli/output"
	"github.com/providerappstack/provider-appstack/internal/core/rollout"
)

// parallelNamespaces bounds the requests in flight.
const parallelNamespaces = 8

// Workloads returns, for each holder, the workloads whose pods use its Secret, such as
// "Deployment shop". A holder has no entry if the user may not list its namespace's pods.
func (v *Inventory) Workloads(ctx context.Context, holders []Holder) (map[live.Key][]string, error) {
	byNamespace := map[string]*namespaceWorkloads{}
	for _, holder := range holders {
		namespace := holder.GetNamespace()
		if byNamespace[namespace] == nil {
			byNamespace[namespace] = &namespaceWorkloads{namespace: namespace, found: map[live.Key][]string{}}
		}
		byNamespace[namespace].holders = append(byNamespace[namespace].holders, holder)
	}
	var group errgroup.Group
	group.SetLimit(parallelNamespaces)
	for _, w := range byNamespace {
		group.Go(func() error { return w.read(ctx, rollout.New(explainingReader{v.cluster}, nil)) })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}

	all := map[live.Key][]string{}
	for _, w := range byNamespace {
		maps.Copy(all, w.found)
		_ = v.Tolerate(w.podsForbidden, "the workloads there are unknown")
		_ = v.Tolerate(w.controllersForbidden, "the pods there are named by their own controllers")
	}
	return all, nil
}

type namespaceWorkloads struct {
	namespace string
	holders   []Holder

	found                               map[live.Key][]string
	podsForbidden, controllersForbidden error
}

func (w *namespaceWorkloads) read(ctx context.Context, pods *rollout.Client) error {
	bySecret, err := pods.PodsBySecret(ctx, w.namespace)
	if live.IsForbidden(err) {
		w.podsForbidden = err
		return nil
	}
	if err != nil {
		return err
	}
	for _, holder := range w.holders {
		// The Secret that was last written outlasts an edit of its name that cannot be carried out.
		users := slices.Concat(bySecret[holder.SecretName()], bySecret[holder.CredentialStatus().SecretName])
		workloads, err := pods.Workloads(ctx, w.namespace, users)
		switch {
		case live.IsForbidden(err):
			w.controllersForbidden = err
		case err != nil:
			return err
		}
		names := []string{}
		for _, workload := range workloads {
			names = append(names, output.Line(workload.String()))
		}
		w.found[live.KeyOf(holder)] = names
	}
	return nil
}

// An explainingReader names the right that the user lacks. Package rollout would take it for the provider's.
type explainingReader struct{ cluster *live.Cluster }

func (r explainingReader) Get(ctx context.Context, key client.ObjectKey, o client.Object, options ...client.GetOption) error {
	resource, _ := apimeta.UnsafeGuessKindToResource(o.GetObjectKind().GroupVersionKind())
	return r.cluster.Explain(r.cluster.Get(ctx, key, o, options...), live.Right{Verb: "get", Resource: resource.GroupResource(), Namespace: key.Namespace})
}

// List is called only for pods.
func (r explainingReader) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	namespace := new(client.ListOptions).ApplyOptions(options).Namespace
	return r.cluster.Explain(r.cluster.List(ctx, list, options...), live.Right{Verb: "list", Resource: corev1.Resource("pods"), Namespace: namespace})
}

// missingRight returns the words of the ForbiddenError in err.
func missingRight(err error) string {
	var forbidden *live.ForbiddenError
	errors.As(err, &forbidden)
	return forbidden.Error()
}
