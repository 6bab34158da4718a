package integration

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	searchv1alpha1 "github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/test/harness"
)

func TestTenantSearchClusterStaysInItsNamespace(t *testing.T) {
	e := searchWithOperators(allNamespaces(t))
	e.Edit(e.config, func() { e.config.Spec.TrustedNamespaces = nil })
	other := e.Namespace + "-other"
	e.AddNamespace(other)
	e.start()
	tenant := e.tenantOf(e.Namespace)
	overriding := func(document string) func(*searchCluster) {
		return func(c *searchCluster) { c.Spec.ForProvider.Overrides = raw(string(toJSON(e.Env, document))) }
	}
	for name, d := range operatorCases {
		name = strings.ToLower(name)
		e.Await(tenant.cluster(name+"-named", d.spec, withAnnotation[*searchCluster](meta.AnnotationKeyExternalName, other+"/logs")), harness.Not(synced, ""))
		// Overrides go into the object's spec, where this is no field.
		e.Await(tenant.cluster(name+"-moved", d.spec, overriding("{metadata: {namespace: $NS-other}}")), harness.Invalid("spec.metadata"))
		objects := &unstructured.UnstructuredList{}
		objects.SetAPIVersion(d.apiVersion)
		objects.SetKind(d.kind + "List")
		e.Must(e.Client.List(t.Context(), objects, client.InNamespace(other)))
		e.Check(harness.Diff("objects in the other namespace", nil, objects.Items))
	}
	for name, document := range map[string]string{
		"monitored": "{monitoring: {metrics: {elasticsearchRefs: [{namespace: $NS-other, name: logs}]}}}",
		"joined":    "{remoteClusters: [{name: far, elasticsearchRef: {namespace: $NS-other, name: logs}}]}",
	} {
		e.Await(tenant.cluster(name, eck.spec, overriding(document)), harness.Invalid("points into namespace", "trustedNamespaces"))
		e.Check(harness.Diff("the object of "+name, "", e.object(eck, name).GetUID()))
	}
}

func TestTenantServiceNameGetsNoAdminCredentials(t *testing.T) {
	e := newSearch(t)
	e.start()
	server := e.elasticsearch(e.Namespace, "logs")
	tenant := e.tenantOf(e.Namespace)
	a := tenant.associate("app", "targetRef: {kind: Elasticsearch, name: logs, serviceName: front}, credential: {"+ownIndices+"}")
	e.Await(a, pending("Service "+e.Namespace+"/front"))
	tenant.Create(&corev1.Service{ObjectMeta: e.Meta("front"), Spec: corev1.ServiceSpec{ClusterIP: "None", Ports: []corev1.ServicePort{{Name: "metrics", Port: 1}, {Name: "https", Port: 443}}}})
	// Nothing answers at that address, so the user was made at the cluster's own.
	e.awaitKey(a, "url", "https://front."+e.Namespace+".svc:443")
	e.awaitRead(e.login(a).at(server), "$NS.x", 200)
}

func TestTenantCannotForgeAMark(t *testing.T) {
	t.Parallel()
	t.Run("TagsAndLabels", func(t *testing.T) {
		e := newTenancy(t)
		e.checkAdmission(t, profileYAML, map[string]admission{
			"Tag":           {forProvider("tags: {appstack.crossplane.io/owner: x}"), "reserved for the provider"},
			"TagInCapitals": {forProvider("tags: {AppStack.Crossplane.io/owner: x}"), "reserved for the provider"},
		})
		e.checkAdmission(t, tenantYAML, map[string]admission{
			"DefaultTag": {"spec: {aws: {credentials: {" + ownSecret + "}, defaultTags: {appstack.crossplane.io/owner: x}}}", "reserved for the provider"},
		})
		for _, key := range []string{"instance", "binding"} {
			e.checkAdmission(t, samples[key].manifest("app", v1alpha1.ProviderConfigKind, "own"), map[string]admission{
				"Label of the " + key: {forProvider("labels: {AppStack_owner: [x]}"), "set by the provider"},
			})
		}
	})
	t.Run("OperatorsObject", func(t *testing.T) {
		e := newSearch(t)
		e.start()
		tenant, mark := e.tenantOf(e.Namespace), map[string]string{ownerTag: "x"}
		for name, metadata := range map[string]*searchv1alpha1.ObjectMetadata{"label": {Labels: mark}, "annotation": {Annotations: mark}} {
			e.Await(tenant.cluster(name, eck.spec, func(c *searchCluster) { c.Spec.ForProvider.ObjectMetadata = metadata }), harness.Invalid("reserved for the provider"))
			e.Check(harness.Diff("the object of "+name, "", e.object(eck, name).GetUID()))
		}
	})
	t.Run("Secret", func(t *testing.T) {
		checkTemplateRefused(newBTP(t), "{metadata: {annotations: {appstack.crossplane.io/owner: x}}, stringData: {a: b}}", "reserved for the provider")
	})
}

func checkTemplateRefused(e *btp, template, says string) {
	e.Helper()
	e.Start()
	tenant := e.tenantOf(e.Namespace)
	e.AwaitSettled(tenant.instance("db"))
	b := tenant.binding("app", templated(template))
	e.Await(b, harness.Invalid(says))
	e.Check(harness.Diff("the Secret", "", e.secretOf(b).UID))
}

func TestTenantTemplateMakesNoServiceAccountToken(t *testing.T) {
	t.Parallel()
	const token, rest = string(corev1.SecretTypeServiceAccountToken), "\nmetadata: {annotations: {kubernetes.io/service-account.name: default}}\nstringData: {a: b}"
	for name, secretType := range map[string]string{
		"Plainly": token,
		// The trial with made-up credentials sees another type.
		"OnlyWithRealCredentials": `{{ if gt (len .credentials.clientid) 4 }}` + token + `{{ else }}Opaque{{ end }}`,
	} {
		t.Run(name, func(t *testing.T) {
			checkTemplateRefused(newBTP(t), "type: "+secretType+rest, "may not have the type "+token)
		})
	}
}

func TestTenantTextStaysText(t *testing.T) {
	t.Parallel()
	const text = `x' or name ne 'y", ü: {a} #&b=c/../%41`
	t.Run("ServiceManager", func(t *testing.T) {
		e := newBTP(t)
		e.Start()
		tenant := e.tenantOf(e.Namespace)
		i := tenant.instance("db", func(i *instance) {
			i.Spec.ForProvider.Name, i.Spec.ForProvider.Labels = text, btpv1alpha1.Labels{"note": {text}}
		})
		b := tenant.binding("app", templated("stringData: {name: {{ .instance.instance_name | quote }} }"), func(b *binding) { b.Spec.ForProvider.Name = text })
		e.AwaitSettled(i, b)
		made := e.external(i.Status.AtProvider.ID)
		e.Check(harness.Diff("the instance's name and label", []string{text, text}, append([]string{made.Name}, made.Labels["note"]...)))
		e.Check(lacks("the binding's name", e.external(b.Status.AtProvider.ID).Name, text))
		e.AwaitSecret("app", map[string]string{"name": text})

		// A name goes into a query once it is found to be taken, to tell by whom.
		e.Await(tenant.instance("twin", func(i *instance) { i.Spec.ForProvider.Name = text }), harness.Invalid("belongs to "+ownerID+"/"+e.Namespace+"/db"))
	})
	t.Run("EKS", func(t *testing.T) {
		e := newEKS(t)
		e.Start()
		tenant := e.tenant()
		// A key goes into a query when it is removed. AWS allows no other signs in one.
		const key = "a+b =/../@ü:c"
		p := tenant.settled("apps", tagged(v1alpha1.AWSTags{key: key, "a": "kept"}))
		e.Check(harness.Diff("tags", map[string]string{ownerTag: e.mark("apps"), key: key, "a": "kept"}, e.tags("apps")))
		tenant.Edit(p, func() { delete(p.Spec.ForProvider.Tags, key) })
		e.AwaitSettled(p)
		e.Check(harness.Diff("tags", map[string]string{ownerTag: e.mark("apps"), "a": "kept"}, e.tags("apps")))
	})
	t.Run("Search", func(t *testing.T) {
		e := newSearch(t)
		e.start()
		tenant := e.tenantOf(e.Namespace)
		tenant.logs(eck, func(c *searchCluster) {
			c.Spec.ForProvider.ObjectMetadata = &searchv1alpha1.ObjectMetadata{Annotations: map[string]string{"note": text + "\nspec: {}"}}
		})
		e.awaitFields(eck, map[string]string{"metadata.annotations.note": text + "\nspec: {}"})
		a := tenant.established("app", `credential: {indices: [{patterns: ['$NS.a', '$NS.b","*'], privileges: [read]}]}`)
		e.awaitRead(e.login(a), "$NS.a", http.StatusOK)
		for _, index := range []string{"$NS.b", "others"} {
			e.Check(harness.Diff(fmt.Sprint("status of a search in ", index), http.StatusForbidden, e.try(e.login(a), http.MethodGet, "/"+index+"/_search")))
		}
	})
}
