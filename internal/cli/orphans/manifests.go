package orphans

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/cli/live"
	"github.com/providerappstack/provider-appstack/internal/cli/output"
	"github.com/providerappstack/provider-appstack/internal/cli/validate"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
)

// A draft is a manifest that is being written.
type draft struct {
	report *Report
	key    live.Key

	resource live.Managed
	comments []string
	// usesTargetsConfig says that the kind has no use for a providerConfigRef.
	usesTargetsConfig bool
}

func (d *draft) comment(line string) { d.comments = append(d.comments, line) }

// observeOnly keeps the provider from acting on a spec that is not complete.
func (d *draft) observeOnly(reason string) {
	d.resource.SetManagementPolicies(xpv2.ManagementPolicies{xpv2.ManagementActionObserve})
	d.comment(reason)
	d.comment("So this only observes. Complete the spec, and then remove managementPolicies.")
}

// A readError is a failure to read what a manifest needs. Any other error is about one orphan.
type readError struct{ error }

// WriteManifests writes one resource for each mark, and returns the reason for each orphan that
// gets none. After an error it has written nothing.
func (r *Report) WriteManifests(ctx context.Context, w io.Writer) (omitted []string, err error) {
	var documents bytes.Buffer
	type group struct {
		kind live.Kind
		mark owner.Mark
	}
	written := map[group]bool{}
	// Backwards, targets come before their consumers, and a mark's newest object before its others.
	for _, o := range slices.Backward(r.Orphans) {
		if written[group{o.kind, o.Owner}] {
			omitted = append(omitted, fmt.Sprintf("%s: it has the mark of a newer one, whose resource will own both and may delete this one", o))
			continue
		}
		manifest, comments, err := r.manifest(ctx, o)
		if errors.As(err, new(readError)) {
			return nil, errors.WithMessagef(err, "cannot describe %s", o)
		}
		if err != nil {
			omitted = append(omitted, fmt.Sprintf("%s: %v", o, err))
			continue
		}
		if err := output.WriteManifest(&documents, comments, manifest); err != nil {
			return nil, err
		}
		written[group{o.kind, o.Owner}] = true
	}
	_, err = documents.WriteTo(w)
	return omitted, err
}

func (r *Report) manifest(ctx context.Context, o *Orphan) (*unstructured.Unstructured, []string, error) {
	cfg := r.options.Config
	d := &draft{report: r, key: r.keyFor(o), comments: []string{"Takes up " + o.String() + "."}}
	if len(validation.IsDNS1123Label(d.key.Namespace)) > 0 || len(validation.IsDNS1123Subdomain(d.key.Name)) > 0 {
		return nil, nil, errors.New("its mark names no resource")
	}
	if len(o.marks) > 1 {
		return nil, nil, errors.Errorf("a take-over has left it with the marks %s; remove one", o.marks)
	}
	if err := o.object.describe(ctx, d); err != nil {
		return nil, nil, err
	}
	mg := d.resource
	mg.GetObjectKind().SetGroupVersionKind(o.kind.GroupVersionKind)
	mg.SetNamespace(d.key.Namespace)
	mg.SetName(d.key.Name)
	if !d.usesTargetsConfig {
		if cfg.Tenant() && cfg.Namespace != d.key.Namespace {
			return nil, nil, errors.Errorf("its namespace cannot use %s; search with a config that it can use", cfg)
		}
		mg.SetProviderConfigReference(cfg.Reference())
	}
	if owner.NewMark(cfg.OwnerID, d.key.Namespace, d.key.Name) != o.Owner {
		meta.AddAnnotations(mg, map[string]string{v1alpha1.AnnotationTakeOverFrom: string(o.Owner)})
		d.comment("The former name is cut short in the mark, or in use. A take-over needs a trusted namespace.")
	}
	manifest, err := output.Manifest(mg)
	if err != nil {
		return nil, nil, err
	}
	problems, err := validate.Create(ctx, manifest)
	if len(problems) > 0 {
		err = errors.Wrap(problems.ToAggregate(), "no valid resource describes it")
	}
	return manifest, d.comments, err
}

// keyFor returns the resource that an orphan's mark names, which then owns the orphan at once. If
// that name is not known or not free, it returns another.
func (r *Report) keyFor(o *Orphan) live.Key {
	ownerID, namespace, name := o.Owner.Split()
	key := live.Key{Kind: o.kind, Namespace: namespace, Name: name}
	shortened := owner.NewMark(ownerID, namespace, name) != o.Owner
	if shortened || r.resources[key] != nil {
		key.Name = owner.Suffixed(name, owner.Hash(string(o.Owner)), validation.DNS1123LabelMaxLength)
	}
	return key
}

// WriteTable writes one row for each orphan.
func (r *Report) WriteTable(w io.Writer) error {
	rows := [][]string{{"KIND", "NAME", "OWNER", "LOCATION", "ID"}}
	for _, o := range r.Orphans {
		rows = append(rows, []string{o.Kind, o.Name, string(o.Owner), o.Location, o.ID})
	}
	return output.WriteTable(w, rows)
}
