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

// follow makes each change of a Secret start another pass.
func (p *pass) follow(name string) *corev1.Secret {
	p.operators.mu.Lock()
	defer p.operators.mu.Unlock()
	p.secrets[name] = true
	return &corev1.Secret{ObjectMeta: p.meta(name)}
}

// secret returns nil if the Secret is missing or empty.
func (p *pass) secret(ctx context.Context, name string) (data, error) {
	secret := p.follow(name)
	err := p.Get(ctx, client.ObjectKeyFromObject(secret), secret)
	return secret.Data, client.IgnoreNotFound(err)
}

func (p *pass) publish(ctx context.Context, name string, content data) error {
	secret := p.follow(name)
	_, err := controllerutil.CreateOrUpdate(ctx, p, secret, func() error {
		secret.OwnerReferences, secret.Data = p.owner(), content
		return nil
	})
	return err
}

// withdraw deletes a Secret that was published.
func (p *pass) withdraw(ctx context.Context, name string) error {
	secret := p.follow(name)
	err := p.Get(ctx, client.ObjectKeyFromObject(secret), secret)
	if err == nil && metav1.IsControlledBy(secret, p.object) {
		err = p.Delete(ctx, secret)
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
func (p *pass) publishLeaves(ctx context.Context, name string, ca *searchsim.Authority, caKey string, leaves ...leaf) (data, error) {
	old, err := p.secret(ctx, name)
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
	return content, p.publish(ctx, name, content)
}

// present makes the server show a user's certificate, or go back to the operator's.
func (p *pass) present(certificate data, foreign bool) {
	if p.server != nil && (foreign || p.foreign) {
		// A placeholder will do for a test that never connects.
		_ = p.server.SetCertificate(string(certificate[certKey]), string(certificate[keyKey]))
	}
	p.foreign = foreign
}
