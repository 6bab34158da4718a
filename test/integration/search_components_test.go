package integration

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/internal/sandbox/searchsim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// A componentCase is one of ECK's kinds that has only an address. The test plays ECK's part.
type componentCase struct {
	operatorCase

	plural, spec, service, port string
}

var componentCases = map[string]componentCase{
	"ApmServer":         {operatorCase{"", "apm.k8s.elastic.co/v1", "ApmServer"}, "apmservers", "", "x-apm-http", "8200"},
	"Agent":             {operatorCase{"", "agent.k8s.elastic.co/v1alpha1", "Agent"}, "agents", "mode: fleet, fleetServerEnabled: true", "x-agent-http", "8220"},
	"EnterpriseSearch":  {operatorCase{"", "enterprisesearch.k8s.elastic.co/v1", "EnterpriseSearch"}, "enterprisesearches", "", "x-ent-http", "3002"},
	"ElasticMapsServer": {operatorCase{"", "maps.k8s.elastic.co/v1alpha1", "ElasticMapsServer"}, "elasticmapsservers", "", "x-ems-http", "8080"},
	"PackageRegistry":   {operatorCase{"", "packageregistry.k8s.elastic.co/v1alpha1", "PackageRegistry"}, "packageregistries", "", "x-epr-http", "8080"},
}

// standInCRD accepts any object of the kind.
func (c componentCase) standInCRD() *apiextensionsv1.CustomResourceDefinition {
	group, version, _ := strings.Cut(c.apiVersion, "/")
	return &apiextensionsv1.CustomResourceDefinition{
		TypeMeta:   metav1.TypeMeta{APIVersion: apiextensionsv1.SchemeGroupVersion.String(), Kind: "CustomResourceDefinition"},
		ObjectMeta: metav1.ObjectMeta{Name: c.plural + "." + group},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: group,
			Scope: apiextensionsv1.NamespaceScoped,
			Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: c.kind, Plural: c.plural},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name: version, Served: true, Storage: true,
				Subresources: &apiextensionsv1.CustomResourceSubresources{Status: &apiextensionsv1.CustomResourceSubresourceStatus{}},
				Schema:       &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}},
			}},
		},
	}
}

// component applies the object x, with more fields in its spec.
func (e *search) component(c componentCase, more string) {
	e.Helper()
	fields := strings.Trim("version: 9.1.0, "+more, ", ")
	e.Must(e.Apply("{apiVersion: " + c.apiVersion + ", kind: " + c.kind + ", metadata: {namespace: $NS, name: x}, spec: {" + fields + "}}"))
}

func (e *search) reportVersion(c componentCase, version string) {
	e.Helper()
	e.Must(e.Client.Status().Patch(e.Context(), e.object(c.operatorCase, "x"), client.RawPatch(types.MergePatchType, []byte(`{"status": {"version": "`+version+`"}}`))))
}

func TestComponentTargets(t *testing.T) {
	e := searchIn(allNamespaces(t))
	// With the default poll, every change of a target must come by a watch.
	e.start()
	tenant, consumer := e.consumerTenant()
	ca := searchsim.NewAuthority().CertPEM
	for kind, c := range componentCases {
		name := strings.ToLower(kind)
		ref := "targetRef: {kind: " + kind + ", name: x}, "
		e.Await(tenant.associate(name, ref+"credential: {type: None}", consumer), denied("may not use "+c.plural))

		a := e.associate(name, ref+`minVersion: "9.1", credential: {type: None}`)
		e.Await(a, pending(kind+" "+e.Namespace+"/x to exist"))
		e.component(c, c.spec)
		e.Await(a, pending("to run"))
		e.reportVersion(c, "9.0.0")
		e.Await(a, pending(c.service+"-certs-public"))
		e.Secret(c.service+"-certs-public", map[string]string{"ca.crt": ca})
		e.Await(a, pending("to reach version 9.1"))
		e.reportVersion(c, "9.1.0")
		host := c.service + "." + e.Namespace + ".svc"
		e.AwaitSecret(name, map[string]string{"url": "https://" + host + ":" + c.port, "ca.crt": ca, "version": "9.1.0"})
		e.Await(e.associate(name+"-user", ref), failed(kind+" has no User"))

		e.component(c, "http: {tls: {selfSignedCertificate: {disabled: true}}, service: {spec: {ports: [{name: http, port: 80}]}}}, "+c.spec)
		e.AwaitSecret(name, map[string]string{"url": "http://" + host + ":80", "version": "9.1.0"})
		e.Delete(a)
		e.AwaitGone(a)
	}
}

func TestAPMServersTokenNeedsEscalate(t *testing.T) {
	e := searchIn(allNamespaces(t))
	e.start(harness.Poll(fastPoll), revokingAfter(time.Second))
	apm := componentCases["ApmServer"]
	e.component(apm, "http: {tls: {selfSignedCertificate: {disabled: true}}}")
	e.reportVersion(apm, "9.1.0")
	token := e.Secret("x-apm-token", map[string]string{"secret-token": searchsim.SecretPrefix + "one"})
	e.grant(e.Namespace, "use", apm.plural)
	tenant, consumer := e.consumerTenant()
	none := tenant.established("none", "targetRef: {kind: ApmServer, name: x}, credential: {type: None}", consumer)
	e.Check(harness.Diff("keys", []string{"url", "version"}, e.login(none).keys()))

	a := tenant.associate("app", "targetRef: {kind: ApmServer, name: x}, credential: {type: PassThrough}", consumer)
	e.Await(a, denied("may not escalate", "the type PassThrough"))
	escalate := e.grant(e.Namespace, "escalate", apm.plural)
	e.awaitKey(a, "token", searchsim.SecretPrefix+"one")
	e.Edit(token, func() { token.Data["secret-token"] = []byte(searchsim.SecretPrefix + "two") })
	e.awaitKey(a, "token", searchsim.SecretPrefix+"two")
	secret := e.secretOf(a)
	e.Delete(escalate)
	e.AwaitGone(secret)
}

func TestSecretThatLosesItsCAIsNotTakenForAPublicCertificate(t *testing.T) {
	apm, authority := componentCases["ApmServer"], searchsim.NewAuthority().CertPEM
	const supplied = "http: {tls: {certificate: {secretName: own}}}"
	certificateOnly := map[string][]byte{"tls.crt": []byte(authority)}
	for name, tc := range map[string]struct {
		spec   string
		data   map[string][]byte
		public bool
	}{
		"GeneratedAndEmpty":     {},
		"GeneratedWithoutTheCA": {data: certificateOnly},
		"SuppliedAndEmpty":      {spec: supplied},
		"SuppliedAndBlank":      {spec: supplied, data: map[string][]byte{"tls.crt": {}, "ca.crt": {}}},
		"SuppliedWithoutTheCA":  {spec: supplied, data: certificateOnly, public: true},
	} {
		t.Run(name, func(t *testing.T) {
			e := searchIn(oneNamespace(t))
			e.start()
			e.component(apm, tc.spec)
			e.reportVersion(apm, "9.1.0")
			source := e.Secret(apm.service+"-certs-public", map[string]string{"ca.crt": authority})
			a := e.established("app", "targetRef: {kind: ApmServer, name: x}, credential: {type: None}")

			e.Edit(source, func() { source.Data = tc.data })
			if tc.public {
				e.Eventually(func() string { return harness.Diff("keys", []string{"url", "version"}, e.login(a).keys()) })
				return
			}
			e.Await(a, harness.Waiting("to have the CA in the key ca.crt"))
			e.Check(harness.Diff("the published CA", authority, e.login(a)["ca.crt"]))
		})
	}
}

func TestOpenShiftSecretThatLosesItsCA(t *testing.T) {
	e := newSearch(t)
	e.start()
	e.logs(openShift)
	a := e.established("app", "credential: {type: None}")
	authority := e.login(a)["ca.crt"]

	// The operator would put the key back.
	e.operators.Stop()
	source := &corev1.Secret{ObjectMeta: e.Meta("logs")}
	e.Edit(source, func() { delete(source.Data, "admin-ca") })
	e.Await(a, harness.Waiting("to have the CA in the key admin-ca"))
	e.Check(harness.Diff("the published CA", authority, e.login(a)["ca.crt"]))
}

func TestAgentThatIsNoFleetServer(t *testing.T) {
	e := searchIn(oneNamespace(t))
	e.start()
	e.component(componentCases["Agent"], "")
	e.Await(e.associate("app", "targetRef: {kind: Agent, name: x}, credential: {type: None}"), failed("no Fleet Server", "fleetServerEnabled"))
}
