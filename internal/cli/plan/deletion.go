package plan

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/cli/inventory"
	"github.com/providerappstack/provider-appstack/internal/cli/live"
	"github.com/providerappstack/provider-appstack/internal/core/policy"
)

// maxNamed keeps a list of resources to a line or two.
const maxNamed = 8

// prune adds an edit for each resource that the selector matches, and that the files lack.
func (p *planner) prune(ctx context.Context) error {
	if !p.Prune {
		return nil
	}
	for _, kind := range live.Kinds {
		namespaces := p.namespaces
		if p.AllNamespaces || !kind.Namespaced() {
			namespaces = []string{""}
		}
		for _, namespace := range namespaces {
			if err := p.pruneIn(ctx, kind, namespace); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *planner) pruneIn(ctx context.Context, kind live.Kind, namespace string) error {
	all, err := p.list(ctx, kind, namespace)
	if live.IsForbidden(err) && !kind.Namespaced() && !p.AllNamespaces {
		// A tenant could not delete one either.
		return nil
	}
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(dryRunsAtOnce)
	for key, o := range all {
		// A composed resource has its composite's labels, and was never in the files.
		selected := metav1.GetControllerOf(o) == nil && p.Selector.Matches(labels.Set(o.GetLabels()))
		if !selected || p.edits[key] != nil || meta.WasDeleted(o) {
			continue
		}
		e := &edit{Item: newItem(key), before: o}
		p.edits[key] = e
		if lastApply(o).Manager == "" {
			e.unknownf("It was created without an apply, so kubectl apply --prune leaves it alone. Other tools may not.")
		}
		group.Go(func() error { return p.dryRunDeletion(ctx, e) })
	}
	return group.Wait()
}

func (p *planner) dryRunDeletion(ctx context.Context, e *edit) error {
	err := p.cluster.Delete(ctx, copyOf(e.before), client.DryRunAll)
	if client.IgnoreNotFound(err) == nil {
		return nil
	}
	return p.reject(ctx, e, "delete", err)
}

func (p *planner) decideDeletion(ctx context.Context, e *edit) error {
	e.do(Delete)
	mg, isManaged := e.before.(live.Managed)
	switch {
	case !isManaged:
		return p.awaitUsers(ctx, e, live.ManagedKinds...)
	case inventory.IsPaused(mg):
		e.effectf("It is paused, so it stays in Terminating until it is resumed.")
	case policy.Protected(mg) && policy.Allows(mg, policy.Delete):
		e.refuse("the annotation " + v1alpha1.AnnotationProtected + " holds up the deletion; remove it, or leave Delete out of managementPolicies")
		return nil
	}

	if name := secretName(mg); name != "" && !policy.Protected(mg) {
		p.secretGoes(ctx, e, name)
	}
	if !policy.Allows(mg, policy.Delete) {
		e.effectf("What it manages stays, since managementPolicies lack Delete.")
		return nil
	}
	if err := kinds[e.key.Kind].deletion(ctx, p, e); err != nil {
		return err
	}
	if kind, isTarget := consumerKinds[e.key.Kind]; isTarget {
		return p.awaitUsers(ctx, e, kind)
	}
	return nil
}

// awaitUsers names the resources that stay, and so hold up a deletion.
func (p *planner) awaitUsers(ctx context.Context, e *edit, userKinds ...live.Kind) error {
	var names []string
	for _, kind := range userKinds {
		users, err := p.usersByKind.get(kind, func() (map[live.Key][]string, error) { return p.findUsers(ctx, kind) })
		if err != nil {
			return err
		}
		names = append(names, users[e.key]...)
		if _, err := p.list(ctx, kind, ""); err != nil && usedElsewhere(e) {
			e.unknownf("Other namespaces use it too, and hold up the deletion. They are not shown, since %s.", err)
		}
	}
	if len(names) > 0 {
		e.effectf("The deletion waits for as long as these use it: %s.", listSome(names))
	}
	return nil
}

// findUsers returns the names of a kind's resources that stay, by their target or config.
func (p *planner) findUsers(ctx context.Context, kind live.Kind) (map[live.Key][]string, error) {
	all, err := p.visible(ctx, kind)
	users := map[live.Key][]string{}
	for key, o := range all {
		if e := p.edits[key]; e != nil {
			o = e.after
		}
		if mg, stays := o.(live.Managed); stays {
			users[dependency(mg)] = append(users[dependency(mg)], key.String())
		}
	}
	return users, err
}

// listSome sorts names, and leaves out those past maxNamed.
func listSome(names []string) string {
	return strings.Join(cut(slices.Sorted(slices.Values(names))), ", ")
}

// cut puts a count in place of the names past maxNamed.
func cut(names []string) []string {
	if len(names) <= maxNamed {
		return names
	}
	return append(slices.Clone(names[:maxNamed]), "and "+strconv.Itoa(len(names)-maxNamed)+" more")
}
