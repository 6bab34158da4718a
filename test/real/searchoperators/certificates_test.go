//go:build real

package searchoperators_test

import (
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/test/harness"
)

const day = 24 * time.Hour

func TestOpenSearchRenewsCertificates(t *testing.T) {
	f := newFixture(t, openSearch)
	f.runCluster(f.newCluster("3.1.0"))
	secret := f.awaitEstablished(f.associate("reader", reader))
	keys := map[string]string{"logs-http-cert": corev1.TLSCertKey, "logs-transport-cert": f.nodeName(0) + ".crt"}
	daysLeft := func(want int) string {
		for name, key := range keys {
			left := time.Until(f.parse(f.secret(name)[key]).NotAfter).Round(day)
			if failure := harness.Diff("the days left in "+name, want, int(left/day)); failure != "" {
				return failure
			}
		}
		return ""
	}

	// With the CRD's default, which an earlier release left in place, the operator renews nothing.
	f.provider.Stop()
	const defaults = `{"spec": {"security": {"tls": {"http": {"rotateDaysBeforeExpiry": -1}, "transport": {"rotateDaysBeforeExpiry": -1}}}}}`
	f.Must(f.Client.Patch(f.Context(), f.object(), client.RawPatch(types.MergePatchType, []byte(defaults))))
	f.awaitQuiet()
	for name, key := range keys {
		f.expireIn(10*day, name, key)
	}
	f.awaitQuiet()
	f.Check(daysLeft(10))

	pods := f.server().members(f.Context())
	f.provider = f.Start()
	f.Eventually(func() string { return daysLeft(365) })
	f.awaitQuiet()
	for _, pod := range pods {
		before := pod.UID
		f.Must(f.Reload(&pod))
		f.Check(harness.Diff("the UID of "+pod.Name, before, pod.UID))
	}
	f.checkReadsOnlyItsIndices(secret)

	// As no node restarts, they must load the certificates as they run.
	config := &corev1.ConfigMap{ObjectMeta: f.Meta("logs-config")}
	f.Must(f.Reload(config))
	if settings := config.Data["opensearch.yml"]; !strings.Contains(settings, "certificates_hot_reload.enabled: true") {
		t.Errorf("the nodes would not load the new certificates:\n%s", settings)
	}
}

func TestCertificateLacksTheServiceName(t *testing.T) {
	f := newFixture(t, openSearch)
	f.add(`
apiVersion: opensearch.org/v1
kind: OpenSearchCluster
metadata: {name: logs}
spec:
  general: {serviceName: search-api, version: 2.19.0, httpPort: 9200}
  security: {tls: {http: {generate: true}, transport: {generate: true}}}
  nodePools: [{component: all, replicas: 3, roles: [cluster_manager, data]}]`)
	c := f.newCluster("2.19.0")
	c.Spec.ForProvider.NodePools[0].Roles = []string{"cluster_manager", "data"}
	meta.SetExternalName(c, clusterName)
	f.runCluster(c)
	host := "search-api." + f.Namespace + ".svc"
	if f.parse(f.secret("logs-http-cert")[corev1.TLSCertKey]).VerifyHostname(host) == nil {
		t.Fatalf("the operator's certificate has the name %s, so this tests nothing", host)
	}

	a := f.associate("reader", reader)
	secret := f.awaitEstablished(a)
	f.Check(harness.Diff("the URL", "https://"+host+":9200", secret["url"]))
	f.Check(harness.Diff("the server's users", []string{secret["username"]}, f.server().Users()))
	f.Eventually(func() string {
		f.Must(f.Reload(a))
		if !slices.ContainsFunc(a.Warnings(), func(warning string) bool { return strings.Contains(warning, host) }) {
			return fmt.Sprintf("no warning names %s: %q", host, a.Warnings())
		}
		return ""
	})
	f.Log(a.Warnings())
}

func (f *fixture) parse(certificate string) *x509.Certificate {
	f.Helper()
	chain, err := cert.ParseCertsPEM([]byte(certificate))
	f.Must(err)
	return chain[0]
}

// expireIn replaces a certificate in one of the operator's Secrets with a copy that ends sooner.
func (f *fixture) expireIn(left time.Duration, name, key string) {
	f.Helper()
	ca := f.secret("logs-ca")
	signer, err := tls.X509KeyPair([]byte(ca["ca.crt"]), []byte(ca["ca.key"]))
	f.Must(err)
	template := f.parse(f.secret(name)[key])
	template.NotAfter = time.Now().Add(left)
	signed, err := x509.CreateCertificate(rand.Reader, template, signer.Leaf, template.PublicKey, signer.PrivateKey)
	f.Must(err)
	encoded, err := cert.EncodeCertificates(&x509.Certificate{Raw: signed})
	f.Must(err)
	secret := &corev1.Secret{ObjectMeta: f.Meta(name)}
	f.Edit(secret, func() { secret.Data[key] = encoded })
}
