package validate

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	eksv1alpha1 "github.com/providerappstack/provider-appstack/apis/eks/v1alpha1"
	meshv1alpha1 "github.com/providerappstack/provider-appstack/apis/mesh/v1alpha1"
	searchv1alpha1 "github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/cli/input"
	"github.com/providerappstack/provider-appstack/internal/cli/live"
	"github.com/providerappstack/provider-appstack/internal/core/policy"
	"github.com/providerappstack/provider-appstack/internal/core/rotation"
	"github.com/providerappstack/provider-appstack/internal/core/secret"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

// A consumer is a resource that holds a credential on a target.
type consumer interface {
	live.Managed
	rotation.Resource

	SecretName() string
}

// A claim is something that only one resource may have within a scope.
type claim struct{ scope, what string }

// An index finds documents in constant time, so that all the comparisons take linear time.
type index struct {
	// byKey has the first document with each key.
	byKey   map[live.Key]*Document
	names   names
	byLabel map[labelKey][]*Document
	// managers has the targets that may change their external object, by externalKey.
	managers map[string]*Document
	secrets  secrets
	// escalateIn has the namespaces in which a role among the files has the verb escalate.
	escalateIn map[string]bool

	claims map[claim]*Document
	// collides has the documents that have been reported for a claim.
	collides map[*Document]bool
}

// A comparison checks one document against the others.
type comparison struct {
	*index
	report
}

// Across checks the documents against each other, and against the Secrets among the Others. It
// needs only each document's Key and Object.
func (f *Files) Across() []Finding { return f.index().compare(f.Documents) }

func (f *Files) index() *index {
	ix := &index{
		byKey: map[live.Key]*Document{}, names: newNames(), byLabel: map[labelKey][]*Document{}, managers: map[string]*Document{},
		secrets: secrets{}, escalateIn: map[string]bool{}, claims: map[claim]*Document{}, collides: map[*Document]bool{},
	}
	for i := range f.Documents {
		d := &f.Documents[i]
		if ix.byKey[d.Key] == nil {
			ix.byKey[d.Key] = d
			ix.addReferent(d)
		}
	}
	for _, other := range f.Others {
		key := f.keyOf(other)
		switch {
		case other.Kind() == "Secret" && other.Group() == "":
			ix.secrets[client.ObjectKey{Namespace: key.Namespace, Name: key.Name}] = other
		case other.Kind() == "Role" && hasEscalate(other):
			ix.escalateIn[key.Namespace] = true
		case other.Kind() == "ClusterRole" && hasEscalate(other):
			ix.escalateIn[metav1.NamespaceAll] = true
		}
	}
	return ix
}

func hasEscalate(role input.Resource) bool {
	return slices.ContainsFunc(tree.Maps(role.Map(), "rules"), func(rule tree.Map) bool {
		verbs, _, _ := unstructured.NestedStringSlice(rule, "verbs")
		return slices.Contains(verbs, "escalate")
	})
}

// object returns nil unless the files have a valid object with the key.
func (ix *index) object(key live.Key) client.Object {
	if d := ix.byKey[key]; d != nil {
		return d.Object
	}
	return nil
}

func (ix *index) compare(documents []Document) []Finding {
	var findings []Finding
	for i := range documents {
		c := &comparison{index: ix, report: report{about: &documents[i]}}
		c.run()
		findings = append(findings, c.findings...)
	}
	return findings
}

func (c *comparison) run() {
	d := c.about
	if first := c.byKey[d.Key]; first != d && d.Key.Name != "" {
		c.errorf(fieldName, "%s is given twice, and the last one would win; remove or rename one", describe(first))
		c.collides[d] = true
		return
	}
	if mg, ok := d.Object.(live.Managed); ok {
		c.claimSecret(mg)
	}
	switch o := d.Object.(type) {
	case *v1alpha1.ClusterProviderConfig, *v1alpha1.ProviderConfig:
		c.checkCredentials(o)
	case *eksv1alpha1.FargateProfile:
		c.compareProfile(o)
	case *btpv1alpha1.ServiceInstance:
		c.compareInstance(o)
	case *btpv1alpha1.ServiceBinding:
		c.compareBinding(o)
	case *searchv1alpha1.SearchCluster:
		c.compareSearchCluster(o)
	case *searchv1alpha1.Association:
		c.compareAssociation(o)
	case *meshv1alpha1.ControlPlane:
		c.compareControlPlane(o)
	}
}

// describe names a document, and its place if it has one.
func describe(d *Document) string {
	if !d.Source.Has("") {
		return d.Key.String()
	}
	return fmt.Sprintf("%s (%s)", d.Key, d.Source.At(""))
}

// claim returns the other document that has made the claim before, or nil.
func (c *comparison) claim(wanted claim) *Document {
	if first := c.claims[wanted]; first != nil && first != c.about {
		return first
	}
	c.claims[wanted] = c.about
	return nil
}

// claimExternal reports an external object that another resource manages too, and returns whether
// there is none. Any number may observe one, and a take-over is meant to collide.
func (c *comparison) claimExternal(mg live.Managed, field, scope, what string) bool {
	if policy.ReadOnly(mg) || mg.GetAnnotations()[v1alpha1.AnnotationTakeOverFrom] != "" {
		return true
	}
	other := c.claim(claim{scope: scope, what: what})
	if other != nil {
		c.errorf(field, "%s also manages %s; change one of them, or let one only observe it", describe(other), what)
		c.collides[c.about] = true
	}
	return other == nil
}

// clusterOf returns a name that is the same for resources that surely act in one Kubernetes cluster.
func (ix *index) clusterOf(mg live.Managed) string {
	key := configKeyOf(mg)
	pc, isGiven := ix.object(key).(*v1alpha1.ClusterProviderConfig)
	if isGiven && pc.Spec.Kubernetes != nil && pc.Spec.Kubernetes.Credentials.Source == v1alpha1.SourceInjectedIdentity {
		return "the provider's own"
	}
	return key.String()
}

func (c *comparison) claimSecret(mg live.Managed) {
	key := client.ObjectKey{Namespace: mg.GetNamespace()}
	holder, hasCredential := mg.(consumer)
	if hasCredential {
		key.Name = holder.SecretName()
	} else if ref := mg.GetWriteConnectionSecretToReference(); ref != nil {
		key.Name = ref.Name
	}
	if key.Name == "" {
		return
	}
	if other := c.claim(claim{scope: "Secrets", what: key.String()}); other != nil {
		c.errorf(fieldSecret, "%s also writes Secret %q; give each a Secret of its own", describe(other), key.Name)
	}
	switch given, isGiven := c.secrets[key]; {
	case !isGiven:
	case hasCredential && !secret.Adopts(mg):
		c.errorf(fieldSecret, "Secret %q is also a manifest (%s), and the provider writes none that it did not make; remove that manifest, or name another Secret", key.Name, given.At(""))
	default:
		c.warnf(fieldSecret, "Secret %q is also a manifest (%s), so applying the files can undo what the provider writes; remove that manifest", key.Name, given.At(""))
	}
}
