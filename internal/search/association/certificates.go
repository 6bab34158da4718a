package association

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/clock"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/core/rotation"
	"github.com/providerappstack/provider-appstack/internal/core/scope"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
)

// Annotations on the operator's object, each followed by the name of a certificate's Secret.
const (
	// annotationOrder asks the operator for a certificate with a common name.
	annotationOrder = "logging.openshift.io/elasticsearch-cert."
	// annotationStamp is a stored format. It goes last, so no Secret is left unlisted.
	annotationStamp = v1alpha1.Group + "/"
)

const (
	// withdrawnAt joins a stamp and the time at which its order was taken back.
	withdrawnAt = " withdrawn "
	// reissuedWithin is how long the operator may still act on an order that is gone.
	reissuedWithin = 3 * time.Second
)

// certificates are the client certificates that OpenShift's operator issues to an owner.
// They cannot be revoked, only withdrawn and no longer renewed.
type certificates struct {
	clock      clock.PassiveClock
	cluster    *cluster
	mark       owner.Mark
	commonName string
}

func (c *certificates) prefix() string { return "as-" + c.mark.Digest() + "-" }

func (c *certificates) list(ctx context.Context) ([]entry, error) {
	var entries []entry
	annotations := c.cluster.Object.GetAnnotations()
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		if !strings.HasPrefix(key, annotationStamp+c.prefix()) {
			continue
		}
		stamp, since, withdrawn := strings.Cut(annotations[key], withdrawnAt)
		e := lost(strings.TrimPrefix(key, annotationStamp), stamp)
		at, _ := time.Parse(time.RFC3339, since)
		switch secret, err := c.cluster.Secret(ctx, e.ID); {
		case err != nil:
			return nil, err
		case c.clock.Since(at).Abs() < reissuedWithin:
			e.State = rotation.Revoking
			scope.From(ctx).RequeueAt(at.Add(reissuedWithin))
		case withdrawn:
			e.State, e.Stamp.Inputs = rotation.Failed, outdated
		case secret != nil && len(secret.Data[operator.KeyCertificate]) > 0 && len(secret.Data[operator.KeyPrivateKey]) > 0:
			e.State, e.value = rotation.Ready, value{operator.KeyCertificate: secret.Data[operator.KeyCertificate], operator.KeyPrivateKey: secret.Data[operator.KeyPrivateKey]}
		case annotations[annotationOrder+e.ID] != "":
			e.State = rotation.Pending
		default:
			e.State, e.Stamp.Inputs = rotation.Failed, outdated
		}
		entries = append(entries, e)
	}
	return entries, nil
}

func (c *certificates) admit() error {
	if on, _ := strconv.ParseBool(c.cluster.Object.GetAnnotations()[operator.CertManagement]); !on {
		return fault.Invalidf("the operator issues no certificates for %s; ask for the annotation %s to be true on its object", c.cluster.what, operator.CertManagement)
	}
	return nil
}

// annotate edits the latest version of the object, which others edit too.
func (c *certificates) annotate(ctx context.Context, edit func(metav1.Object)) error {
	raced := func(err error) bool { return fault.Is(err, fault.Waiting) }
	return retry.OnError(retry.DefaultRetry, raced, func() error {
		latest, err := c.cluster.Get(ctx, c.cluster.Resource, c.cluster.Object.GetName())
		if latest == nil || latest.GetUID() != c.cluster.Object.GetUID() {
			return cmp.Or(err, fault.Waitingf("waiting for %s, which has just been deleted", c.cluster.what))
		}
		edit(latest)
		if err = c.cluster.Update(ctx, c.cluster.Resource, latest); err == nil {
			c.cluster.Object = latest
		}
		return err
	})
}

func (c *certificates) mint(ctx context.Context, stamp rotation.Stamp) (string, value, error) {
	name := c.prefix() + strconv.Itoa(stamp.Serial)
	return name, nil, c.annotate(ctx, func(o metav1.Object) {
		meta.AddAnnotations(o, map[string]string{annotationOrder + name: cmp.Or(c.commonName, "user.jaeger"), annotationStamp + name: stamp.String()})
	})
}

// revoke is called twice: to take the order back, and later to drop the stamp.
func (c *certificates) revoke(ctx context.Context, name string) error {
	stamp := c.cluster.Object.GetAnnotations()[annotationStamp+name]
	again := strings.Contains(stamp, withdrawnAt)
	if !again {
		err := c.annotate(ctx, func(o metav1.Object) {
			meta.RemoveAnnotations(o, annotationOrder+name)
			meta.AddAnnotations(o, map[string]string{annotationStamp + name: stamp + withdrawnAt + c.clock.Now().UTC().Format(time.RFC3339)})
		})
		if err != nil {
			return err
		}
	}
	secret, err := c.cluster.Secret(ctx, name)
	if secret != nil {
		err = c.cluster.Delete(ctx, corev1.SchemeGroupVersion.WithResource("secrets"), secret)
	}
	if err != nil || !again {
		return err
	}
	return c.annotate(ctx, func(o metav1.Object) { meta.RemoveAnnotations(o, annotationStamp+name) })
}
