package validate

import (
	"cmp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	searchv1alpha1 "github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/cli/live"
	"github.com/providerappstack/provider-appstack/internal/core/config"
	"github.com/providerappstack/provider-appstack/internal/core/rotation"
	"github.com/providerappstack/provider-appstack/internal/core/secrettemplate"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
	"github.com/providerappstack/provider-appstack/internal/search/grant"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
)

const (
	fieldCredential = forProvider + ".credential"
	fieldTarget     = forProvider + ".targetRef"
)

func targetKindOf(mg *searchv1alpha1.Association) searchv1alpha1.TargetKind {
	if ref := mg.Spec.ForProvider.TargetRef; ref != nil {
		return ref.Kind
	}
	return searchv1alpha1.TargetSearchCluster
}

// checkOffers rejects a credential that no target of its kind could give.
func checkOffers(mg *searchv1alpha1.Association) error {
	var first error
	for _, offer := range operator.PossibleOffers(targetKindOf(mg)) {
		err := offer.Check(mg.Spec.ForProvider.Credential)
		if err == nil {
			return nil
		}
		first = cmp.Or(first, err)
	}
	return first
}

// tryTemplate renders the template with placeholders for the usual keys, and for the shared ones.
func tryTemplate(mg *searchv1alpha1.Association, shared []searchv1alpha1.SharedSecret) error {
	p := mg.Spec.ForProvider
	template, err := secrettemplate.Parse(p.SecretTemplate)
	if template == nil {
		return err
	}
	connection := map[string][]byte{
		operator.KeyURL:     []byte("https://search.example:9200"),
		operator.KeyVersion: []byte("9.0.0"),
		operator.KeyCA:      []byte("-----BEGIN CERTIFICATE-----\neHh4\n-----END CERTIFICATE-----\n"),
	}
	for _, s := range shared {
		for _, key := range s.Keys {
			connection[key] = []byte("eHh4")
		}
	}
	return operator.CheckTemplate(template, p.Credential.Type, connection)
}

func (r *report) checkAssociation(mg *searchv1alpha1.Association) {
	r.checkNamed("metadata.annotations", operator.CheckAnnotations(mg, trustedClaim(mg), mg.Spec.ForProvider.Credential.Type))
	r.checkReferences(grant.References(mg))
	r.check(fieldCredential, checkOffers(mg))
	// checkRotation reports a schedule that does not parse.
	if schedule, _ := rotation.ParsePolicy(mg.RotationPolicy(), nil); schedule.Every > 0 && schedule.Overlap/schedule.Every >= operator.MaxCredentials {
		r.check(forProvider+".rotation.overlap", operator.ErrTooManyCredentials)
	}
	// A key that seems to be missing may be one that the target shares.
	if err := tryTemplate(mg, nil); !secrettemplate.DependsOnCredentials(err) {
		r.check(fieldTemplate, err)
	}
}

func (c *comparison) compareAssociation(mg *searchv1alpha1.Association) {
	p := mg.Spec.ForProvider
	if p.TargetRef == nil {
		c.compareWithCluster(mg, c.selectOne(forProvider+".targetSelector", live.SearchCluster, p.TargetSelector))
		return
	}
	namespace := cmp.Or(p.TargetRef.Namespace, mg.Namespace)
	if p.TargetRef.Kind == searchv1alpha1.TargetSearchCluster {
		target := live.Key{Kind: live.SearchCluster, Namespace: namespace, Name: p.TargetRef.Name}
		c.suggestTarget(fieldTarget, target)
		c.compareWithCluster(mg, target)
		return
	}

	if p.TargetRef.Kind != searchv1alpha1.TargetSecret {
		c.compareWithECK(mg)
		c.checkOwnPatterns(mg, namespace)
		return
	}

	if cfg := c.ownConfig(mg, ""); cfg != nil {
		c.warnAll(forProvider+".rotation", cfg.CredentialWarnings(mg))
	}
	if found, _ := c.getSecret(p.TargetRef.Name); found != nil {
		if _, err := operator.ParseDescribed(found.Data); err != nil {
			c.errorf(fieldTarget, "cannot use Secret %s/%s: %v", namespace, p.TargetRef.Name, err)
		}
	}
}

// compareWithECK checks the config of an Association that points to one of ECK's own objects.
func (c *comparison) compareWithECK(mg *searchv1alpha1.Association) {
	cfg := c.ownConfig(mg, config.Kubernetes)
	if cfg == nil {
		return
	}
	local := cfg.Kubernetes.Credentials.Source == v1alpha1.SourceInjectedIdentity
	c.check(fieldTarget, operator.CheckECKAccess(local, cfg.Trusted, cfg.String()))
	c.warnAll(forProvider+".rotation", cfg.CredentialWarnings(mg))
}

func (c *comparison) compareWithCluster(mg *searchv1alpha1.Association, key live.Key) {
	cluster, isGiven := c.object(key).(*searchv1alpha1.SearchCluster)
	if !isGiven {
		c.checkOwnPatterns(mg, cmp.Or(key.Namespace, mg.Namespace))
		return
	}
	c.checkTargetsConfig(mg, cluster)
	c.checkTargetManages(fieldTarget, cluster)
	p, target := mg.Spec.ForProvider, cluster.Spec.ForProvider
	if checkOffers(mg) == nil {
		c.check(fieldCredential, operator.Offer{Engine: operator.For(target.Operator).Traits().Engine}.Check(p.Credential))
	}
	bothHaveVersions := p.MinVersion != "" && target.Version != ""
	if bothHaveVersions && !operator.Reached(target.Version, p.MinVersion) {
		c.warnf(forProvider+".minVersion", "%s has version %s, so this gets no credential until that is upgraded; lower minVersion, or raise the version", key, target.Version)
	}

	// Spec reports the template's other errors.
	if err := tryTemplate(mg, target.SharedSecrets); secrettemplate.DependsOnCredentials(err) {
		c.warnf(fieldTemplate, "fails with placeholders for the keys that %s gives: %v", key, err)
	}

	excess := operator.AllowanceOf(mg.Namespace, target.Grants).Excess(p.Credential)
	if excess != "" && c.mayLackEscalate(mg, key.Namespace) {
		c.warnf(fieldCredential, "%s does not lend %s to namespace %q, so this needs the verb escalate on it; ask for less, or for an entry in its grants", key, excess, mg.Namespace)
	}
}

// checkOwnPatterns warns of a pattern such as team-a-*, which looks like the namespace's own and is
// not. It is for a target whose grants are not known.
func (c *comparison) checkOwnPatterns(mg *searchv1alpha1.Association, targetNamespace string) {
	if !c.mayLackEscalate(mg, targetNamespace) {
		return
	}
	for i, rights := range mg.Spec.ForProvider.Credential.Indices {
		for j, pattern := range rights.Patterns {
			alone := searchv1alpha1.Credential{
				Type:    searchv1alpha1.CredentialUser,
				Indices: []searchv1alpha1.IndexRights{{Patterns: []string{pattern}, Privileges: rights.Privileges}},
			}
			if strings.HasPrefix(pattern, mg.Namespace) && operator.Privileged(alone, mg.Namespace) {
				field := tree.Item(tree.Item(fieldCredential+".indices", i)+".patterns", j)
				c.warnf(field, "%q is not among this namespace's own indices, so it needs a grant or the verb escalate on the target; begin it with %q or %q",
					pattern, mg.Namespace+".", mg.Namespace+"_")
			}
		}
	}
}

// mayLackEscalate is false within one namespace, and if a role among the files could give that verb.
func (c *comparison) mayLackEscalate(mg *searchv1alpha1.Association, targetNamespace string) bool {
	return targetNamespace != mg.Namespace && !c.escalateIn[targetNamespace] && !c.escalateIn[metav1.NamespaceAll]
}
