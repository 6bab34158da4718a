// Package plan says what the provider will do once some files are applied. The API server's dry
// run gives each resource as it would be stored. The controllers' own functions then decide from
// that and from the resource's status, which stands in for the external system. Start at Make.
package plan

import (
	"context"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/internal/cli/live"
	"github.com/providerappstack/provider-appstack/internal/cli/validate"
	"github.com/providerappstack/provider-appstack/internal/core/config"
	"github.com/providerappstack/provider-appstack/internal/mesh/release"
)

// dryRunsAtOnce hides the network's delay, and leaves the API server to others too.
const dryRunsAtOnce = 8

// Options say how the files would be applied.
type Options struct {
	// Namespace is for objects that name none.
	Namespace string
	// NamespaceGiven says that the user has asked for Namespace, which is then searched even if no file uses it.
	NamespaceGiven bool
	// Selector leaves out the resources that it does not match.
	Selector labels.Selector
	// Prune deletes the resources that Selector matches, and that the files lack. It looks in
	// the namespaces of the files, or with AllNamespaces in all.
	Prune, AllNamespaces bool
	// FieldManager asks for a server-side apply under that name. By default each resource is
	// applied as it was last.
	FieldManager string
	// FindRelease is called only for a mesh that may change. By default it downloads, and keeps nothing.
	FindRelease FindRelease
	Now         time.Time
}

// An edit is one resource, before and after the files are applied.
type edit struct {
	*Item

	// before is nil for a new resource, and after is nil for one that is pruned or cannot be created.
	// A kind's function may change the status of after, to show its consumers what will be.
	before, after client.Object
	// inFiles is false for a resource that is pruned, or that only depends on what the files change.
	inFiles bool
	// rejected says that the API server refuses the edit, so that the provider never sees it.
	rejected bool

	// config is the one that the resource acts through. Without configKnown, it has only the ownerID.
	config      *config.Config
	configKnown bool
	// heldUp says why no credential can be issued now, if that is so.
	heldUp string
	// despitePause says that the action does not wait for a paused resource.
	despitePause bool
	// newRevision says that an instance's plan or parameters change.
	newRevision bool
}

type planner struct {
	Options

	cluster *live.Cluster
	files   *validate.Files
	// namespaces are those of the options and of the files.
	namespaces []string
	edits      map[live.Key]*edit
	// suggestions counts the searches for a near name.
	suggestions int

	reads
}

// Make returns a plan for each resource in the files, and for each other one that they affect.
func Make(ctx context.Context, cluster *live.Cluster, files *validate.Files, options Options) ([]*Item, error) {
	if options.FindRelease == nil {
		options.FindRelease = (&release.Cache{}).Wait
	}
	p := &planner{Options: options, cluster: cluster, files: files, edits: map[live.Key]*edit{}, reads: newReads(cluster)}
	steps := []func(context.Context) error{p.applyFiles, p.prune, p.addDependents, p.checkTogether}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}

	var items []*Item
	// Configs and targets come before the resources that use them.
	for _, e := range p.sortedEdits() {
		if err := p.decide(ctx, e); err != nil {
			return nil, err
		}
		worthShowing := e.inFiles || e.Changed() || len(e.Effects)+len(e.Unknown)+len(e.Warnings) > 0
		if worthShowing {
			items = append(items, e.Item)
		}
	}
	return items, nil
}

func (p *planner) sortedEdits() []*edit {
	return slices.SortedFunc(maps.Values(p.edits), func(a, b *edit) int { return a.key.Compare(b.key) })
}

// applyFiles adds an edit for each resource in the files, from a dry run.
func (p *planner) applyFiles(ctx context.Context) error {
	namespaces := map[string]bool{}
	documents := map[live.Key]validate.Document{}
	for _, document := range p.files.Documents {
		if !p.Selector.Matches(labels.Set(document.Manifest.GetLabels())) {
			continue
		}
		if first, twice := documents[document.Key]; twice {
			return errGivenTwice(first, document)
		}
		before, err := p.object(ctx, document.Key)
		if err != nil {
			return err
		}
		documents[document.Key] = document
		namespaces[document.Key.Namespace] = true
		p.edits[document.Key] = &edit{Item: newItem(document.Key), before: before, inFiles: true}
	}
	delete(namespaces, "")
	if p.NamespaceGiven || len(namespaces) == 0 {
		namespaces[p.Namespace] = true
	}
	p.namespaces = slices.Sorted(maps.Keys(namespaces))

	schemaErrors := p.schemaErrors()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(dryRunsAtOnce)
	for key, document := range documents {
		group.Go(func() error { return p.apply(ctx, p.edits[key], document, schemaErrors[key]) })
	}
	return group.Wait()
}

// stored returns an object as it will be once the files are applied, or nil if there will be none.
func (p *planner) stored(ctx context.Context, key live.Key) (client.Object, error) {
	switch e := p.edits[key]; {
	case e == nil:
		return p.object(ctx, key)
	case e.after == nil:
		// A finalizer keeps what is pruned for as long as anything uses it.
		return e.before, nil
	default:
		return e.after, nil
	}
}

func (p *planner) decide(ctx context.Context, e *edit) error {
	_, isManaged := e.after.(live.Managed)
	switch {
	case e.rejected:
		return nil
	case e.after == nil:
		return p.decideDeletion(ctx, e)
	case !isManaged:
		decideConfig(e)
		return nil
	default:
		return p.decideManaged(ctx, e)
	}
}
