package provider

import (
	"context"
	"slices"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/gate"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/customresourcesgate"
	"github.com/go-logr/logr"
	"github.com/pkg/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	ctrlconfig "sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	searchv1alpha1 "github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
	"github.com/providerappstack/provider-appstack/internal/core/providerconfig"
	"github.com/providerappstack/provider-appstack/internal/search/target"
)

// setupGated starts each controller once its CRDs are established, so that kinds
// which Crossplane has left inactive keep no other from working.
func setupGated(ctx context.Context, mgr manager.Manager, env *lifecycle.Env, managed []lifecycle.Registration, health providerconfig.Health, fail func(error)) error {
	g := new(gate.Gate[schema.GroupVersionKind])
	register := func(setup func() error, kinds ...schema.GroupVersionKind) {
		needed := slices.Concat(kinds, providerconfig.Kinds())
		g.Register(func() {
			if !awaitDiscovery(ctx, mgr.GetRESTMapper(), mgr.GetLogger(), needed) {
				return
			}
			// A setup that is still waiting when the provider stops has not failed.
			if err := setup(); err != nil && ctx.Err() == nil {
				fail(err)
			}
		}, needed...)
	}

	options := env.Runtime
	options.Gate, options.Groups = g, []string{v1alpha1.Group}
	associations := providerconfig.DirectUsers{Kind: searchv1alpha1.AssociationKind, Find: target.UsersOfSecret}
	register(func() error { return providerconfig.Setup(ctx, mgr, env.Runtime.Logger, env.Clock, associations) })
	kinds := providerconfig.Kinds()
	register(func() error { return providerconfig.SetupHealth(mgr, env, health) })
	for _, kind := range managed {
		gvk, err := kind.Install(mgr.GetScheme())
		if err != nil {
			return err
		}
		kinds = append(kinds, gvk)
		options.Groups = append(options.Groups, gvk.Group)
		register(func() error {
			return errors.Wrapf(kind.Setup(ctx, mgr, env), "cannot start the %s controller", gvk.Kind)
		}, gvk)
	}
	for _, relation := range relations() {
		kinds, err := relation.Kinds(mgr.GetScheme())
		if err != nil {
			return err
		}
		register(func() error {
			return errors.Wrapf(relation.Setup(ctx, mgr, env.Selector), "cannot start the controller that lists %s", relation.Field)
		}, kinds...)
	}
	if err := env.Uninstaller.Setup(mgr, kinds); err != nil {
		return errors.Wrap(err, "cannot start the uninstall controller")
	}
	return errors.Wrap(customresourcesgate.Setup(unelected{mgr}, options), "cannot start the CRD gate")
}

// awaitDiscovery waits until the API server's discovery lists the kinds, which can be some time after
// their CRDs are established. It returns false if ctx ends first.
func awaitDiscovery(ctx context.Context, mapper apimeta.RESTMapper, log logr.Logger, kinds []schema.GroupVersionKind) bool {
	err := wait.PollUntilContextCancel(ctx, time.Second, true, func(context.Context) (bool, error) {
		for _, kind := range kinds {
			if _, err := mapper.RESTMapping(kind.GroupKind(), kind.Version); err != nil {
				log.Info("Waiting for the API server to serve a kind", "kind", kind.Kind, "cause", err.Error())
				return false, nil
			}
		}
		return true, nil
	})
	return err == nil
}

// unelected is a manager whose controllers run on a standby too.
type unelected struct{ manager.Manager }

func (m unelected) GetControllerOptions() ctrlconfig.Controller {
	options := m.Manager.GetControllerOptions()
	options.NeedLeaderElection = new(false)
	return options
}
