package integration

import (
	"strings"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/sandbox/smsim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

func TestTemplateFollowsItsDialect(t *testing.T) {
	e := newBTP(t)
	e.Start()
	_, b := e.bound(templated(`stringData: {url: {{.credentials | get "url"}}, path: {{dig "credentials.url" "none" .}}, pin: 0123}`))
	e.AwaitSecret("app", map[string]string{"url": "https://auth.example.test", "path": "none", "pin": "0123"})

	e.Edit(b, func() { b.Spec.ForProvider.SecretTemplateDialect = btpv1alpha1.TemplateDialectSAPOperator })
	e.AwaitSecret("app", map[string]string{"url": "https://auth.example.test", "path": "https://auth.example.test", "pin": "83"})
	e.checkCalls(1, createBinding)
}

func TestAdoptedSecretKeepsTheOrderOfItsMetadata(t *testing.T) {
	e := newBTP(t)
	theirs := e.account.Seed(smsim.Instances, smsim.Object{Name: "db", PlanID: "postgres-small"})
	old := e.account.Seed(smsim.Bindings, smsim.Object{Name: "app", InstanceID: theirs.ID, Credentials: []byte(`{"clientid":"old","port":5432}`)})
	const clientID, port = `{"name":"clientid","format":"text"}`, `{"name":"port","format":"json"}`
	want := operatorsSecret(theirs.ID)
	sorted := want[".metadata"]
	want[".metadata"] = strings.Replace(sorted, clientID+","+port, port+","+clientID, 1)
	want["tags"] = `["sql"]`
	if want[".metadata"] == sorted {
		t.Fatalf("the order was not changed in %s", sorted)
	}
	e.Secret("app", want)

	e.Start()
	e.instance("db", withAnnotation[*instance](meta.AnnotationKeyExternalName, theirs.ID))
	b := e.binding("app", withAnnotation[*binding](meta.AnnotationKeyExternalName, old.ID), withAnnotation[*binding](v1alpha1.AnnotationAdoptSecret, "true"))
	e.AwaitSettled(b)
	e.Check(harness.Diff("the Secret", want, harness.Strings(e.secretOf(b))))
}
