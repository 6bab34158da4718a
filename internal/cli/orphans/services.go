package orphans

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/pkg/errors"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/btp"
	"github.com/providerappstack/provider-appstack/internal/btp/payload"
	sm "github.com/providerappstack/provider-appstack/internal/btp/servicemanager"
	"github.com/providerappstack/provider-appstack/internal/cli/catalog"
	"github.com/providerappstack/provider-appstack/internal/cli/live"
	"github.com/providerappstack/provider-appstack/internal/cli/output"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/core/rotation"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

func (r *Report) listServices(ctx context.Context) ([]*Orphan, error) {
	cfg := r.options.Config
	client, err := btp.Client(ctx, cfg, sm.NewCache(r.options.Outbound, 0))
	if err != nil {
		return nil, err
	}
	var all []*Orphan
	for _, kind := range []live.Kind{live.ServiceInstance, live.ServiceBinding} {
		if !r.wants(kind) {
			continue
		}
		some, err := r.listCollection(ctx, client, kind)
		if err != nil {
			return nil, err
		}
		all = append(all, some...)
	}
	return all, nil
}

func (r *Report) listCollection(ctx context.Context, client *sm.Client, kind live.Kind) ([]*Orphan, error) {
	cfg := r.options.Config
	collection, noun := client.Instances, "service instance"
	if kind == live.ServiceBinding {
		collection, noun = client.Bindings, "service binding"
	}
	objects, err := collection.OfOwnerID(ctx, cfg.OwnerID)
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(objects, func(a, b *sm.Object) int { return a.CreatedAt.Compare(b.CreatedAt.Time) })
	host, _, _ := strings.Cut(client.Login(), "/")
	claims := r.resources.claims(cfg.OwnerID)
	var all []*Orphan
	otherClusters := 0
	for _, o := range objects {
		var marks []owner.Mark
		for _, mark := range o.Labels[sm.LabelOwner] {
			marks = append(marks, owner.Mark(mark))
		}
		found := newOrphan(kind, o.ID, o.Name, host, &service{client: client, collection: collection, listed: o}, marks...)
		if payload.MadeInOtherCluster(o.Labels, btp.ClusterID(cfg)) && !claims.cover(found) {
			otherClusters++
			continue
		}
		all = append(all, found)
	}
	r.searchedf("%ss at %s, as far as the config's login sees them", noun, host)
	if otherClusters > 0 {
		r.skipf("%s with another clusterID than the config's, since another cluster may have the resources", output.Count(otherClusters, noun))
	}
	return all, nil
}

// A service is an instance or a binding.
type service struct {
	client     *sm.Client
	collection *sm.Collection
	listed     *sm.Object
	// current is what exists last read, and deleted is what it had read before the delete was sent.
	current, deleted *sm.Object
}

func (s *service) exists(ctx context.Context) (bool, error) {
	o, err := s.collection.GetUncached(ctx, s.listed.ID)
	if o == nil {
		return false, err
	}
	s.current = o
	if !slices.Equal(slices.Sorted(slices.Values(o.Labels[sm.LabelOwner])), slices.Sorted(slices.Values(s.listed.Labels[sm.LabelOwner]))) {
		return true, errChanged
	}
	op := o.LastOperation
	if s.deleted == nil || !op.Is(sm.Delete) || !op.Failed() {
		return true, nil
	}
	if earlier := s.deleted.LastOperation; earlier.Failed() && earlier.ID == op.ID {
		return true, nil
	}
	// The broker's words may quote parameters, which nothing here knows to redact.
	return true, errors.Errorf("the broker failed to delete it; see operation %s in Service Manager", op.ID)
}

func (s *service) delete(ctx context.Context) error {
	op := s.current.LastOperation
	if op.Running() && !op.Is(sm.Delete) {
		return errBusy
	}
	s.deleted = s.current
	if op.Running() || op.CleaningUp() {
		// Service Manager is deleting it already.
		return nil
	}
	return s.collection.Delete(ctx, s.current, false)
}

func (s *service) describe(ctx context.Context, d *draft) error {
	if op := s.listed.LastOperation; op.Is(sm.Delete) && op.Running() {
		return errors.New("it is being deleted")
	}
	if !s.listed.Ready {
		return errors.New("it has never become ready")
	}
	if s.collection == s.client.Bindings {
		return s.describeBinding(ctx, d)
	}
	return s.describeInstance(ctx, d)
}

func (s *service) describeInstance(ctx context.Context, d *draft) error {
	o := s.listed
	mg := &btpv1alpha1.ServiceInstance{}
	switch plan, err := s.client.Plan(ctx, sm.PlanQuery{PlanID: o.PlanID, Optional: true}); {
	case err == nil:
		mg.Spec.ForProvider = catalog.Naming(ctx, s.client, plan, "")
	case fault.Is(err, fault.Invalid) && !fault.IsAboutCredentials(err):
		// The plan has left the catalogue.
		mg.Spec.ForProvider.ServicePlanID = o.PlanID
	default:
		return readError{err}
	}
	mg.Spec.ForProvider.Name = btpv1alpha1.Name(o.Name)
	mg.Spec.ForProvider.Labels = payload.UserLabels(o.Labels)
	d.resource = mg
	if payload.ParametersOf(o.Labels) != "" {
		meta.SetExternalName(mg, o.ID)
		d.observeOnly("It has parameters, which may be secret and are not printed. Without them the provider would send empty ones.")
	}
	return nil
}

func (s *service) describeBinding(ctx context.Context, d *draft) error {
	o := s.listed
	instance, err := d.report.instanceOf(ctx, o.InstanceID)
	if err != nil {
		return err
	}
	mg := &btpv1alpha1.ServiceBinding{}
	mg.Spec.WriteConnectionSecretToReference = &xpv2.LocalSecretReference{Name: d.key.Name}
	mg.Spec.ForProvider.ServiceInstanceRef = &btpv1alpha1.InstanceReference{Name: instance.Name}
	if instance.Namespace != d.key.Namespace {
		mg.Spec.ForProvider.ServiceInstanceRef.Namespace = instance.Namespace
	}
	mg.Spec.ForProvider.Labels = payload.UserLabels(o.Labels)
	d.resource = mg
	d.usesTargetsConfig = true
	d.comment("Check the Secret's name. Add the rotation and the Secret's format that it had, since Service Manager knows neither.")

	name, known := specName(o)
	mg.Spec.ForProvider.Name = btpv1alpha1.Name(name)
	if !known {
		meta.SetExternalName(mg, o.ID)
		d.observeOnly("It has parameters or a name that cannot be read back. Without them the provider would replace the binding.")
	}
	return nil
}

// specName returns the forProvider.name for which a binding was issued. It reports false if no
// spec without parameters leads to the binding's stamp.
func specName(o *sm.Object) (string, bool) {
	stamp := rotation.ParseStamp(cmp.Or(o.Labels[payload.LabelStamp]...))
	// A successor's name has a suffix.
	stem := o.Name[:max(strings.LastIndex(o.Name, "-"), 0)]
	for _, name := range []string{"", o.Name, stem} {
		mg := &btpv1alpha1.ServiceBinding{}
		mg.Spec.ForProvider.Name = btpv1alpha1.Name(name)
		if payload.BindingInputs(o.InstanceID, mg, payload.Parameters{}) == stamp.Inputs {
			return name, true
		}
	}
	return "", false
}

// instanceOf returns the ServiceInstance that has an instance, or that a manifest will make for it.
func (r *Report) instanceOf(ctx context.Context, id string) (live.Key, error) {
	for _, o := range r.Orphans {
		if o.kind == live.ServiceInstance && o.ID == id {
			return r.keyFor(o), nil
		}
	}
	known := r.resources
	if !r.wants(live.ServiceInstance) {
		known = resources{}
		if err := r.readResources(ctx, live.ServiceInstance, known); err != nil {
			return live.Key{}, readError{err}
		}
	}
	var found []live.Key
	for key, mg := range known {
		if instance, ok := mg.(*btpv1alpha1.ServiceInstance); ok && instance.Status.AtProvider.ID == id {
			found = append(found, key)
		}
	}
	if len(found) == 0 {
		return live.Key{}, errors.Errorf("no ServiceInstance was found for its instance %s; import that first", id)
	}
	return slices.MinFunc(found, live.Key.Compare), nil
}
