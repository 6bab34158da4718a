package validate

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	searchv1alpha1 "github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/cli/live"
	"github.com/providerappstack/provider-appstack/internal/core/policy"
	"github.com/providerappstack/provider-appstack/internal/lib/near"
)

// A labelKey is a label of the resources of one kind in one namespace. With no key, it stands for all of them.
type labelKey struct {
	kind                  live.Kind
	namespace, key, value string
}

// names finds the documents whose names are near one that is missing.
type names struct {
	// byVariant has each name under its variants. Two names that are one edit apart share one.
	byVariant map[live.Key][]*referent
	// namespaces has the namespaces of each kind and name.
	namespaces map[live.Key][]string
}

// A referent is a name that others can refer to.
type referent struct{ name, series string }

func newNames() names {
	return names{byVariant: map[live.Key][]*referent{}, namespaces: map[live.Key][]string{}}
}

// variants returns key with its name in small letters, whole and without each of them in turn.
func variants(key live.Key) []live.Key {
	if len(key.Name) > validation.DNS1123SubdomainMaxLength {
		return nil
	}
	name := strings.ToLower(key.Name)
	key.Name = name
	all := []live.Key{key}
	for i := range len(name) {
		key.Name = name[:i] + name[i+1:]
		all = append(all, key)
	}
	return all
}

// addReferent indexes a document of a kind that others refer to.
func (ix *index) addReferent(d *Document) {
	key := d.Key
	if !slices.Contains([]live.Kind{live.ClusterProviderConfig, live.ProviderConfig, live.ServiceInstance, live.SearchCluster}, key.Kind) {
		return
	}
	named := &referent{name: key.Name, series: seriesOf(key.Name)}
	for _, variant := range variants(key) {
		ix.names.byVariant[variant] = append(ix.names.byVariant[variant], named)
	}
	anywhere := live.Key{Kind: key.Kind, Name: key.Name}
	ix.names.namespaces[anywhere] = append(ix.names.namespaces[anywhere], key.Namespace)
	if d.Object == nil {
		return
	}
	if mg, ok := d.Object.(live.Managed); ok && !policy.ReadOnly(mg) {
		ix.managers[externalKey(mg)] = d
	}
	all := labelKey{kind: key.Kind, namespace: key.Namespace}
	ix.byLabel[all] = append(ix.byLabel[all], d)
	for name, value := range d.Object.GetLabels() {
		label := labelKey{kind: key.Kind, namespace: key.Namespace, key: name, value: value}
		ix.byLabel[label] = append(ix.byLabel[label], d)
	}
}

// externalKey is the same for two targets that stand for one external object.
func externalKey(target live.Managed) string {
	if cluster, ok := target.(*searchv1alpha1.SearchCluster); ok {
		return fmt.Sprint(configKeyOf(cluster), "/", cluster.Spec.ForProvider.Operator, "/", cluster.Namespace, "/", objectName(cluster))
	}
	return cmp.Or(meta.GetExternalName(target), live.KeyOf(target).String())
}

// checkTargetManages warns of a target that only observes what another resource manages.
func (c *comparison) checkTargetManages(field string, target live.Managed) {
	if manager := c.managers[externalKey(target)]; manager != nil && policy.ReadOnly(target) {
		c.warnf(field, "%s only observes what %s manages, and so gives no credentials; point to that resource instead", live.KeyOf(target), describe(manager))
	}
}

// near returns the name that a missing one was likely meant to be, or "".
func (n names) near(missing live.Key) string {
	series := seriesOf(missing.Name)
	var candidates []string
	for _, variant := range variants(missing) {
		for _, other := range n.byVariant[variant] {
			if other.series != series {
				candidates = append(candidates, other.name)
			}
		}
	}
	return near.Name(missing.Name, candidates)
}

// seriesMark matches what tells db-1 from db-2, and logs-a from logs-b. Such names differ on purpose.
var seriesMark = regexp.MustCompile(`\d+|\b[a-z]\b`)

func seriesOf(name string) string { return seriesMark.ReplaceAllString(name, "") }

// suggestName warns if the files lack an object, and have one with a near name. That they lack it
// is no fault in itself, since it may be in the cluster.
func (c *comparison) suggestName(field string, missing live.Key) bool {
	if c.byKey[missing] != nil {
		return false
	}
	meant := c.names.near(missing)
	if meant != "" {
		c.warnf(field, "%s is not among the files; did you mean %s?", missing, meant)
	}
	return meant != ""
}

// suggestTarget is suggestName for a reference that can name a namespace.
func (c *comparison) suggestTarget(field string, target live.Key) {
	if c.byKey[target] != nil || c.suggestName(field+".name", target) {
		return
	}
	if namespaces := c.names.namespaces[live.Key{Kind: target.Kind, Name: target.Name}]; len(namespaces) == 1 {
		c.warnf(field+".namespace", "%s is not among the files, but namespace %s has one of that name; if that is meant, set namespace to %s", target, namespaces[0], namespaces[0])
	}
}

// selectOne returns the one document of a kind that a selector matches, or else the zero Key.
func (c *comparison) selectOne(field string, kind live.Kind, selector *xpv2.Selector) live.Key {
	// Files do not say which composite controls a resource.
	if selector == nil || (selector.MatchControllerRef != nil && *selector.MatchControllerRef) {
		return live.Key{}
	}
	namespace := c.about.Key.Namespace
	candidates := c.byLabel[labelKey{kind: kind, namespace: namespace}]
	for key, value := range selector.MatchLabels {
		if labelled := c.byLabel[labelKey{kind: kind, namespace: namespace, key: key, value: value}]; len(labelled) < len(candidates) {
			candidates = labelled
		}
	}
	wanted := labels.SelectorFromValidatedSet(selector.MatchLabels)
	var match live.Key
	for _, d := range candidates {
		if !wanted.Matches(labels.Set(d.Object.GetLabels())) {
			continue
		}
		if match.Name != "" {
			c.warnf(field, "matches both %s and %s, and a new resource needs exactly one match; change the selector or their labels", match, d.Key)
			return live.Key{}
		}
		match = d.Key
	}
	return match
}
