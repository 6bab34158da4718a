package operatorsim

import (
	"context"
	"crypto/tls"
	"crypto/x509"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/providerappstack/provider-appstack/internal/sandbox/searchsim"
)

const (
	caKey   = "ca.crt"
	certKey = corev1.TLSCertKey
	keyKey  = corev1.TLSPrivateKeyKey
)

type data = map[string][]byte

// follow returns an empty Secret of that name, and makes each change of it start another reconcile.
func (rec *reconciliation) follow(name string) *corev1.Secret {
	rec.operators.mu.Lock()
	defer rec.operators.mu.Unlock()
	rec.secrets[name] = true
	return &corev1.Secret{ObjectMeta: rec.meta(name)}
}

// secret returns nil if the Secret is missing or empty.
func (rec *reconciliation) secret(ctx context.Context, name string) (data, error) {
	secret := rec.follow(name)
	err := rec.Get(ctx, client.ObjectKeyFromObject(secret), secret)
	return secret.Data, client.IgnoreNotFound(err)
}

func (rec *reconciliation) publish(ctx context.Context, name string, content data) error {
	secret := rec.follow(name)
	_, err := controllerutil.CreateOrUpdate(ctx, rec, secret, func() error {
		secret.OwnerReferences, secret.Data = rec.owner(), content
		return nil
	})
	return err
}

// unpublish deletes a Secret that was published.
func (rec *reconciliation) unpublish(ctx context.Context, name string) error {
	secret := rec.follow(name)
	err := rec.Get(ctx, client.ObjectKeyFromObject(secret), secret)
	if err == nil && metav1.IsControlledBy(secret, rec.object) {
		err = rec.Delete(ctx, secret)
	}
	return client.IgnoreNotFound(err)
}

// A leaf is a certificate and its key, and where a Secret holds them.
type leaf struct {
	certKey, keyKey string
	cn              string
	names           []string
}

// publishLeaves writes a Secret of certificates with their CA under caKey, and keeps
// those in it that are still good.
func (rec *reconciliation) publishLeaves(ctx context.Context, name string, ca *searchsim.Authority, caKey string, leaves ...leaf) (data, error) {
	old, err := rec.secret(ctx, name)
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(ca.CertPEM))
	content := data{caKey: []byte(ca.CertPEM)}
	for _, l := range leaves {
		content[l.certKey], content[l.keyKey] = old[l.certKey], old[l.keyKey]
		pair, err := tls.X509KeyPair(old[l.certKey], old[l.keyKey])
		if err == nil {
			_, err = pair.Leaf.Verify(x509.VerifyOptions{Roots: roots})
		}
		if err != nil || pair.Leaf.Subject.CommonName != l.cn {
			certificate, key := ca.Issue(l.cn, l.names...)
			content[l.certKey], content[l.keyKey] = []byte(certificate), []byte(key)
		}
	}
	return content, rec.publish(ctx, name, content)
}

// present makes the server use a user's certificate, or go back to the operator's.
func (rec *reconciliation) present(certificate data, userCertificate bool) {
	if rec.server != nil && (userCertificate || rec.userCertificate) {
		// The error is ignored, so that a test that never connects can give a placeholder.
		_ = rec.server.SetCertificate(string(certificate[certKey]), string(certificate[keyKey]))
	}
	rec.userCertificate = userCertificate
}
