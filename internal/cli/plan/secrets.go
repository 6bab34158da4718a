package plan

import (
	"bytes"
	"cmp"
	"context"
	"maps"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/btp/payload"
	"github.com/providerappstack/provider-appstack/internal/cli/live"
	"github.com/providerappstack/provider-appstack/internal/core/secret"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// secretsInFiles returns the manifests of Secrets. It leaves out those that SOPS has encrypted.
func (p *planner) secretsInFiles() map[client.ObjectKey]*unstructured.Unstructured {
	if p.secretManifests != nil {
		return p.secretManifests
	}
	p.secretManifests = map[client.ObjectKey]*unstructured.Unstructured{}
	for _, r := range p.files.Others {
		if r.Kind() == "Secret" && r.Group() == "" && r.Get("sops").IsNull() {
			manifest := &unstructured.Unstructured{Object: r.Map()}
			manifest.SetNamespace(cmp.Or(manifest.GetNamespace(), p.Namespace))
			p.secretManifests[client.ObjectKeyFromObject(manifest)] = manifest
		}
	}
	return p.secretManifests
}

// secretAfter is secret, once the files are applied.
func (p *planner) secretAfter(ctx context.Context, key client.ObjectKey) (*corev1.Secret, error) {
	manifest := p.secretsInFiles()[key]
	before, err := p.secret(ctx, key)
	switch {
	case manifest == nil:
		return before, err
	case kerrors.IsNotFound(err):
		return newSecret(manifest)
	case err != nil:
		return nil, err
	}
	return p.appliedSecrets.get(key, func() (*corev1.Secret, error) {
		applied, err := p.dryRunOver(ctx, before, manifest, &corev1.Secret{})
		if kerrors.IsForbidden(err) {
			return nil, &live.ForbiddenError{Right: live.Right{Verb: "patch", Resource: corev1.Resource("secrets"), Namespace: key.Namespace}}
		}
		after, _ := applied.(*corev1.Secret)
		return after, hideSecretError(key, err)
	})
}

func newSecret(manifest *unstructured.Unstructured) (*corev1.Secret, error) {
	s := &corev1.Secret{}
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(manifest.Object, s)
	data := map[string][]byte{}
	maps.Copy(data, s.Data)
	for key, value := range s.StringData {
		data[key] = []byte(value)
	}
	s.Data = data
	return s, hideSecretError(client.ObjectKeyFromObject(manifest), err)
}

// hideSecretError replaces an error about a Secret's manifest, which may quote a value.
func hideSecretError(key client.ObjectKey, err error) error {
	if err == nil {
		return nil
	}
	return fault.Invalidf("the manifest of Secret %s cannot be applied; see why with kubectl apply --dry-run=server", key)
}

// changesSecret reports whether the files give a Secret other data. It is true if that cannot be told.
func (p *planner) changesSecret(ctx context.Context, key client.ObjectKey) bool {
	if p.secretsInFiles()[key] == nil {
		return false
	}
	before, beforeErr := p.secret(ctx, key)
	after, afterErr := p.secretAfter(ctx, key)
	return beforeErr != nil || afterErr != nil || !maps.EqualFunc(before.Data, after.Data, bytes.Equal)
}

// changesParameterSecret reports whether the files change a Secret of parametersFrom.
func (p *planner) changesParameterSecret(ctx context.Context, o client.Object) bool {
	for _, from := range brokerInput(o).ParametersFrom {
		if p.changesSecret(ctx, client.ObjectKey{Namespace: o.GetNamespace(), Name: from.SecretKeyRef.Name}) {
			return true
		}
	}
	return false
}

// brokerInput is empty for a kind that has no parameters.
func brokerInput(o client.Object) btpv1alpha1.BrokerInput {
	switch mg := o.(type) {
	case *btpv1alpha1.ServiceInstance:
		return mg.Spec.ForProvider.BrokerInput
	case *btpv1alpha1.ServiceBinding:
		return mg.Spec.ForProvider.BrokerInput
	default:
		return btpv1alpha1.BrokerInput{}
	}
}

// parameters are those of an instance or a binding.
type parameters struct {
	before, after payload.Parameters
	// err is what is wrong with the new ones.
	err error
	// partial says that both lack those from Secrets, which the user may not read.
	partial bool
}

func (p *planner) parameters(ctx context.Context, e *edit) parameters {
	type getter func(context.Context, client.ObjectKey) (*corev1.Secret, error)
	read := func(in btpv1alpha1.BrokerInput, get getter) (payload.Parameters, error) {
		return payload.ReadParameters(in, func(name string) (*corev1.Secret, error) {
			return get(ctx, client.ObjectKey{Namespace: e.Namespace, Name: name})
		})
	}
	before, after := brokerInput(e.before), brokerInput(e.after)
	var all parameters
	var beforeErr error
	all.before, beforeErr = read(before, p.secret)
	all.after, all.err = read(after, p.secretAfter)

	var forbidden *live.ForbiddenError
	if !errors.As(all.err, &forbidden) && !errors.As(beforeErr, &forbidden) {
		return all
	}
	if e.before == nil || e.changes("parametersFrom") || p.changesParameterSecret(ctx, e.after) {
		e.unknownf("You may not %s, so the parameters from Secrets were not compared.", forbidden.Right)
	}
	all.partial = true
	all.before, _ = read(btpv1alpha1.BrokerInput{Parameters: before.Parameters}, p.secret)
	all.after, all.err = read(btpv1alpha1.BrokerInput{Parameters: after.Parameters}, p.secret)
	return all
}

// secretName returns "" for a resource that publishes nothing.
func secretName(o client.Object) string {
	switch mg := o.(type) {
	case credentialResource:
		return mg.SecretName()
	case live.Managed:
		if ref := mg.GetWriteConnectionSecretToReference(); ref != nil {
			return ref.Name
		}
	}
	return ""
}

// checkSecretName refuses a new name for the connection Secret, if another's Secret has that.
func (p *planner) checkSecretName(ctx context.Context, e *edit, mg live.Managed) error {
	key := client.ObjectKey{Namespace: e.Namespace, Name: secretName(mg)}
	isWritten := key.Name == secretName(e.before) && carriedOut(e.before)
	if key.Name == "" || isWritten || cannotFillSecret(mg) {
		return nil
	}
	_, hasCredential := mg.(credentialResource)
	exists, err := p.secretMeta(ctx, key)
	if exists == nil && !hasCredential && isTrue(e.before, xpv2.TypeReady) {
		e.do(Update)
		e.effectf("Secret %s is written.", key.Name)
	}
	if live.IsForbidden(err) {
		e.unknownf("Secret %s may exist already: %s.", key.Name, err)
		return nil
	}
	if exists == nil {
		return err
	}
	stored, err := p.secret(ctx, key)
	switch {
	case kerrors.IsNotFound(err):
		return nil
	case err != nil:
		return err
	case hasCredential && e.config.OwnerID == "" && stored.Labels[v1alpha1.LabelPublishedBy] != "":
		e.unknownf("Secret %s exists. The provider takes it only if it has this resource's owner mark.", key.Name)
	case hasCredential:
		e.stopsAt(secret.CheckWritable(stored, mg, e.config.Claim(mg)))
	case resource.ConnectionSecretMustBeControllableBy(mg.GetUID())(ctx, stored, nil) != nil:
		e.refuse("Secret " + key.Name + " exists and was not made by this resource; name another in writeConnectionSecretToRef")
	default:
		e.stopsAt(secret.CheckNotKept(stored, mg))
	}
	return nil
}
