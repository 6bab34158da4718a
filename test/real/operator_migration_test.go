//go:build real

package real_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/test/harness"
	"github.com/providerappstack/provider-appstack/test/real/broker"
)

// TestMigrationFromSAPsOperator has the real operator make bindings of every shape, and then
// follows the steps that appstack import prints. Each Secret must stay as it is, or be warned of.
func TestMigrationFromSAPsOperator(t *testing.T) {
	m := &migration{operator: startOperator(t)}
	m.account.Broker.Set(migrationBroker)
	m.Plant(broker.SecretPrefix)
	m.populate()
	before, calls := m.secrets(), m.brokerCalls()
	m.Start()

	dryRun := m.runImport()
	m.apply(dryRun)
	m.awaitCompared()
	m.Check(harness.Diff("the Secrets after the dry run", before, m.secrets()))
	m.follow(dryRun, dryRun.steps[:m.find(dryRun, saveAgainStep)])

	saved := m.runImport("--manage")
	m.correct(saved)
	m.follow(saved, saved.steps[m.find(saved, saveAgainStep):])
	for _, b := range m.bindings {
		m.checkTakenOver(b)
	}

	m.compare(before, m.secrets(), dryRun.warned())
	m.Check(harness.Diff("the calls at the broker", calls, m.brokerCalls()))
}

// A migration is the operator with its bindings.
type migration struct {
	*operator

	bindings []migrated
}

// A migrated is a binding of the operator's, which has a Secret of its own name.
type migrated struct {
	types.NamespacedName

	spec operatorSpec
	// warned says that the import must warn of it, and of no other.
	warned bool
	// correction replaces a template that the provider refuses.
	correction string
}

// populate has the operator make the instances and the bindings.
func (m *migration) populate() {
	m.Helper()
	instances := m.createInstances()
	m.awaitSucceeded(slices.Collect(maps.Values(instances))...)

	m.planBindings(slices.Sorted(maps.Keys(instances)))
	var objects []*unstructured.Unstructured
	for _, b := range m.bindings {
		objects = append(objects, m.create("ServiceBinding", metav1.ObjectMeta{Namespace: b.Namespace, Name: b.Name}, b.spec))
	}
	m.awaitSucceeded(objects...)

	edited := instances[editedInstance]
	m.Edit(edited, func() { m.Must(unstructured.SetNestedField(edited.Object, "large", "spec", "servicePlanName")) })
	m.awaitSucceeded(edited)
}

// editedInstance changes its plan after it is bound, which the operator does not carry into a Secret.
const editedInstance = "edited"

func (m *migration) createInstances() map[string]*unstructured.Unstructured {
	m.Helper()
	m.Secret("parameters", map[string]string{"json": `{"size":5}`})
	fromSecret := make([]btpv1alpha1.ParametersSource, 1)
	fromSecret[0].SecretKeyRef.Name, fromSecret[0].SecretKeyRef.Key = "parameters", "json"

	instances := map[string]*unstructured.Unstructured{}
	for name, i := range map[string]struct {
		spec            operatorSpec
		useMetadataName string
	}{
		"db":           {spec: operatorSpec{Offering: "postgres", Plan: "small", ExternalName: "orders-db", Tags: []string{"prod", "sql", "<&>"}}},
		"untagged":     {spec: operatorSpec{Offering: "xsuaa", Plan: "broker", Parameters: map[string]string{"xsappname": "shop"}}},
		"shared":       {spec: operatorSpec{Offering: "xsuaa", Plan: "application", Shared: true}},
		"watching":     {spec: operatorSpec{Offering: "destination", Plan: "lite", ParametersFrom: fromSecret, WatchParameters: true}},
		"own-name":     {spec: operatorSpec{Offering: "postgres", Plan: "large", ExternalName: "external-1"}, useMetadataName: "true"},
		"capital-true": {spec: operatorSpec{Offering: "postgres", Plan: "large", ExternalName: "external-2"}, useMetadataName: "True"},
		editedInstance: {spec: operatorSpec{Offering: "postgres", Plan: "small"}},
	} {
		metadata := metav1.ObjectMeta{Namespace: m.Namespace, Name: name}
		if i.useMetadataName != "" {
			metadata.Annotations = map[string]string{"services.cloud.sap.com/useInstanceMetadataName": i.useMetadataName}
		}
		instances[name] = m.create("ServiceInstance", metadata, i.spec)
	}
	return instances
}

func (m *migration) planBindings(instances []string) {
	m.Helper()
	add := func(name, instance, credentials string, spec operatorSpec) *migrated {
		spec.Instance, spec.Parameters = instance, map[string]string{"credentials": credentials}
		m.bindings = append(m.bindings, migrated{NamespacedName: types.NamespacedName{Namespace: m.Namespace, Name: name}, spec: spec})
		return &m.bindings[len(m.bindings)-1]
	}
	for shape, spec := range migrationShapes {
		for credentials := range migrationCredentials {
			add(shape+"-"+credentials, "db", credentials, spec)
		}
	}
	for _, instance := range instances {
		add("flat-of-"+instance, instance, "usual", operatorSpec{}).warned = instance == editedInstance
		add("template-of-"+instance, instance, "usual", operatorSpec{Template: oneKey(".instance")}).warned = instance == editedInstance
	}
	for i, expression := range migrationExpressions {
		add(fmt.Sprint("expression-", i), "db", "usual", operatorSpec{Template: oneKey(expression)})
	}
	for i, template := range migrationTemplates {
		add(fmt.Sprint("template-", i), "db", "usual", operatorSpec{Template: template})
	}
	for i, w := range migrationWarned {
		b := add(fmt.Sprint("warned-", i), "db", "usual", operatorSpec{Template: w.template})
		b.warned, b.correction = true, w.correction
	}
	add("rotating", "db", "usual", operatorSpec{Rotation: &operatorRotation{Enabled: true, Frequency: "720h", TTL: "48h"}})
	m.AddNamespace("consumer")
	add("across", "db", "usual", operatorSpec{InstanceNamespace: m.Namespace}).Namespace = "consumer"
}

// A migrationSecret is all of a Secret that an application can rely on.
type migrationSecret struct {
	UID                       types.UID
	Type                      corev1.SecretType
	Immutable                 *bool
	Data, Labels, Annotations map[string]string
}

func (m *migration) secretOf(b migrated) *corev1.Secret {
	m.Helper()
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: b.Namespace, Name: b.Name}}
	m.Must(m.Reload(secret))
	return secret
}

// secrets returns the bindings' Secrets, without the annotations in which the provider keeps its record.
func (m *migration) secrets() map[types.NamespacedName]migrationSecret {
	m.Helper()
	all := map[types.NamespacedName]migrationSecret{}
	for _, b := range m.bindings {
		s := m.secretOf(b)
		maps.DeleteFunc(s.Annotations, func(key, _ string) bool { return strings.HasPrefix(key, v1alpha1.Group+"/") })
		all[b.NamespacedName] = migrationSecret{s.UID, s.Type, s.Immutable, harness.Strings(s), s.Labels, s.Annotations}
	}
	return all
}

func (m *migration) brokerCalls() map[broker.Operation]int {
	calls := map[broker.Operation]int{}
	for _, op := range []broker.Operation{broker.Provision, broker.Update, broker.Deprovision, broker.Bind, broker.Unbind} {
		calls[op] = m.account.Broker.Calls(op)
	}
	return calls
}

// awaitCompared waits until the dry run has compared each binding, and found its Secret still the operator's.
func (m *migration) awaitCompared() {
	m.Helper()
	for _, b := range m.bindings {
		ours := &binding{ObjectMeta: metav1.ObjectMeta{Namespace: b.Namespace, Name: b.Name}}
		m.Await(ours, harness.Not(xpv2.TypeUpToDate, "", "Secret: "))
	}
}

// checkTakenOver checks that the provider controls the Secret. Otherwise the Secret could be
// unchanged only because the provider never wrote it.
func (m *migration) checkTakenOver(b migrated) {
	m.Helper()
	ours := &binding{ObjectMeta: metav1.ObjectMeta{Namespace: b.Namespace, Name: b.Name}}
	m.AwaitSettled(ours)
	if !metav1.IsControlledBy(m.secretOf(b), ours) {
		m.Errorf("the Secret %s is not controlled by its ServiceBinding", b.NamespacedName)
	}
}

// compare logs the counts, and fails for a change with no warning, or a warning that is not expected.
func (m *migration) compare(before, after map[types.NamespacedName]migrationSecret, warned map[string]bool) {
	m.Helper()
	type outcome struct{ changed, warned bool }
	counts := map[outcome]int{}
	for _, b := range m.bindings {
		title := fmt.Sprintf("the Secret %s, with the template %q", b.NamespacedName, b.spec.Template)
		difference := harness.Diff(title, before[b.NamespacedName], after[b.NamespacedName])
		o := outcome{changed: difference != "", warned: warned[b.String()]}
		counts[o]++
		if !o.warned {
			m.Check(difference)
		}
		m.Check(harness.Diff("whether the import warns of "+title, b.warned, o.warned))
	}
	m.Logf("%d Secrets: %d same, %d changed and warned, %d warned but same, %d changed unwarned (webhooks: %t)", len(m.bindings),
		counts[outcome{}], counts[outcome{changed: true, warned: true}], counts[outcome{warned: true}], counts[outcome{changed: true}], m.webhooks)
}
