package locate

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/url"
	"strings"

	"github.com/providerappstack/provider-appstack/internal/core/kube"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/lib/text"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
)

// maxNames bounds the list of a certificate's names in a warning.
const maxNames = 400

// CA returns the CA certificates of a Service. It returns nil if the Service has no TLS,
// or if the system's authorities should be used.
func CA(ctx context.Context, ns kube.Namespace, s operator.Service) ([]byte, error) {
	for _, name := range s.CASecrets {
		secret, err := ns.Secret(ctx, name)
		if err != nil {
			return nil, err
		}
		if secret == nil {
			continue
		}
		ca := operator.Certificates(secret.Data[s.CAKey])
		// A damaged Secret must not pass for that of a public certificate, or applications would lose their CA.
		isPublic := s.MayBePublic && operator.Certificates(secret.Data[s.CertificateKey]) != nil
		if ca == nil && !isPublic {
			return nil, fault.Queuedf("waiting for Secret %s/%s to have the CA in the key %s", ns.Name, name, s.CAKey)
		}
		return ca, nil
	}
	if len(s.CASecrets) == 0 {
		return nil, nil
	}
	return nil, fault.Queuedf("waiting for Secret %s/%s, which holds the CA", ns.Name, s.CASecrets[0])
}

// Certificate returns the certificate that the operator has given a Service, or nil if that is not known.
func Certificate(ctx context.Context, ns kube.Namespace, s operator.Service) (*x509.Certificate, error) {
	if s.CertificateSecret == "" {
		return nil, nil
	}
	secret, err := ns.Secret(ctx, s.CertificateSecret)
	if secret == nil {
		return nil, err
	}
	block, _ := pem.Decode(operator.Certificates(secret.Data[s.CertificateKey]))
	if block == nil {
		return nil, nil
	}
	// A server cannot start with a certificate that does not parse, and its operator reports that.
	certificate, _ := x509.ParseCertificate(block.Bytes)
	return certificate, nil
}

// CertificateWarning returns a warning if the host of a published URL is not in the Service's certificate, and otherwise "".
func CertificateWarning(ctx context.Context, ns kube.Namespace, s operator.Service, published string) (string, error) {
	certificate, err := Certificate(ctx, ns, s)
	if certificate == nil {
		return "", err
	}
	host, mismatched := hostOutside(certificate, published)
	if !mismatched {
		return "", nil
	}
	consequence := "clients that check it refuse the published url"
	if !strings.HasSuffix(host, ".svc") {
		consequence += ", unless a proxy with another certificate is in between"
	}
	return fmt.Sprintf("the server's certificate has the names [%s] and not %s, so %s; "+
		"add that name (subjectAltNames under ECK, customFQDN under the OpenSearch operator), or publish one that it has (a SearchCluster's url, or targetRef.serviceName)",
		text.Shorten(strings.Join(certificate.DNSNames, ", "), maxNames), host, consequence), nil
}

// hostOutside returns the host of an https URL, and whether the certificate lacks it.
func hostOutside(certificate *x509.Certificate, address string) (string, bool) {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "https" {
		return "", false
	}
	return u.Hostname(), certificate.VerifyHostname(u.Hostname()) != nil
}
