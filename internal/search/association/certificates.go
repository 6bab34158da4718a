package association

import (
	"cmp"
	"context"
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
	"github.com/providerappstack/provider-appstack/internal/lib/expiry"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
	"github.com/providerappstack/provider-appstack/internal/search/target"
)

// Annotations on the operator's object, each followed by the name of a certificate's Secret.
const (
	// annotationRequest asks the operator for a certificate with a common name.
	annotationRequest = "logging.openshift.io/elasticsearch-cert."
	// annotationStamp is a stored format. It is removed last, so that list finds every Secret.
	annotationStamp = v1alpha1.Group + "/"
)

const (
	// revokedAt joins a stamp and the time at which its request was removed. It is a stored format.
	revokedAt = " withdrawn "
	// operatorLag is how long the operator may still act on a request that was removed.
	operatorLag = 3 * time.Second
)

// certificates are the client certificates that OpenShift's operator issues to an owner. They
// stay valid until they expire: revoking one only deletes its Secret and stops its renewal.
type certificates struct {
	clock      clock.PassiveClock
	cluster    *target.Cluster
	mark       owner.Mark
	commonName string
	// recorded are the names in the Secret's record.
	recorded []string
}

func (c *certificates) prefix() string { return "as-" + c.mark.Digest() + "-" }

// names returns the certificates that the cluster's object or the record names. The record finds
// the Secret of one whose annotations were removed.
func (c *certificates) names() []string {
	names := slices.Clone(c.recorded[:min(len(c.recorded), operator.MaxCredentials)])
	for key := range c.cluster.Object.GetAnnotations() {
		names = append(names, strings.TrimPrefix(strings.TrimPrefix(key, annotationStamp), annotationRequest))
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, c.prefix()) || c.serialOf(name) < 1 })
	slices.Sort(names)
	return slices.Compact(names)
}

func (c *certificates) serialOf(name string) int {
	serial, _ := strconv.Atoi(strings.TrimPrefix(name, c.prefix()))
	return serial
}

func (c *certificates) list(ctx context.Context) ([]entry, error) {
	var entries []entry
	annotations := c.cluster.Object.GetAnnotations()
	for _, name := range c.names() {
		annotation, stamped := annotations[annotationStamp+name]
		stamp, since, revoked := strings.Cut(annotation, revokedAt)
		e := lostEntry(name, stamp)
		e.Stamp.Serial = c.serialOf(name)
		requested := annotations[annotationRequest+name] != ""
		secret, err := c.cluster.Secret(ctx, e.ID)
		if err != nil {
			return nil, err
		}
		switch at, _ := time.Parse(time.RFC3339, since); {
		case !stamped && !requested && secret == nil:
			continue
		case c.clock.Since(at).Abs() < operatorLag:
			e.State = rotation.Revoking
			scope.From(ctx).RequeueAt(at.Add(operatorLag))
		case revoked:
			e.markUnused()
		case secret != nil && len(secret.Data[operator.KeyCertificate]) > 0 && len(secret.Data[operator.KeyPrivateKey]) > 0:
			e.State = rotation.Ready
			e.CreatedAt = secret.CreationTimestamp.Time
			e.Validity = rotation.ValidityOf(expiry.Leaf(secret.Data[operator.KeyCertificate]))
			if !requested {
				// The operator no longer renews it, so it is replaced.
				e.Stamp.Inputs = outdated
			}
			e.value = value{operator.KeyCertificate: secret.Data[operator.KeyCertificate], operator.KeyPrivateKey: secret.Data[operator.KeyPrivateKey]}
		case requested:
			e.State = rotation.Pending
		default:
			e.markUnused()
		}
		entries = append(entries, e)
	}
	return entries, nil
}

// checkCertManagement returns an error if the operator would ignore a request for a certificate.
func checkCertManagement(cluster *target.Cluster) error {
	if on, _ := strconv.ParseBool(cluster.Object.GetAnnotations()[operator.CertManagement]); !on {
		return fault.Invalidf("the operator issues no certificates for %s; ask for the annotation %s to be true on its object", cluster.Title, operator.CertManagement)
	}
	return nil
}

// annotate edits the latest version of the object, which others edit too.
func (c *certificates) annotate(ctx context.Context, edit func(metav1.Object)) error {
	isConflict := func(err error) bool { return fault.Is(err, fault.Waiting) }
	return retry.OnError(retry.DefaultRetry, isConflict, func() error {
		latest, err := c.cluster.Get(ctx, c.cluster.Resource, c.cluster.Object.GetName())
		if latest == nil || latest.GetUID() != c.cluster.Object.GetUID() {
			return cmp.Or(err, fault.Waitingf("waiting for %s, which has just been deleted", c.cluster.Title))
		}
		edit(latest)
		if err = c.cluster.Update(ctx, c.cluster.Resource, latest); err == nil {
			c.cluster.Object = latest
		}
		return err
	})
}

func (c *certificates) issue(ctx context.Context, stamp rotation.Stamp) (string, value, error) {
	name := c.prefix() + strconv.Itoa(stamp.Serial)
	return name, nil, c.annotate(ctx, func(o metav1.Object) {
		meta.AddAnnotations(o, map[string]string{annotationRequest + name: cmp.Or(c.commonName, "user.jaeger"), annotationStamp + name: stamp.String()})
	})
}

// revoke is called twice: first to remove the request, and after operatorLag to remove the stamp.
func (c *certificates) revoke(ctx context.Context, name string) error {
	stamp := c.cluster.Object.GetAnnotations()[annotationStamp+name]
	secondCall := strings.Contains(stamp, revokedAt)
	if !secondCall {
		err := c.annotate(ctx, func(o metav1.Object) {
			meta.RemoveAnnotations(o, annotationRequest+name)
			meta.AddAnnotations(o, map[string]string{annotationStamp + name: stamp + revokedAt + c.clock.Now().UTC().Format(time.RFC3339)})
		})
		if err != nil {
			return err
		}
	}
	secret, err := c.cluster.Secret(ctx, name)
	if secret != nil {
		err = c.cluster.Delete(ctx, corev1.SchemeGroupVersion.WithResource("secrets"), secret)
	}
	if err != nil || !secondCall {
		return err
	}
	return c.annotate(ctx, func(o metav1.Object) { meta.RemoveAnnotations(o, annotationStamp+name) })
}
