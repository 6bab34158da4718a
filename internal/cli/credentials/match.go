package credentials

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pkg/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/cli/inventory"
	"github.com/providerappstack/provider-appstack/internal/cli/live"
)

// A match is what a selection finds. Every subcommand starts from one, so the same flags select the same holders.
type match struct {
	filter filter
	// scope is where the holders were looked for.
	scope inventory.Scope
	// owner is the target or the config, if the selection is everything under it. An annotation there
	// also reaches paused resources, and those that the user cannot read.
	owner client.Object
	// targetMissing says that the target is known not to exist.
	targetMissing bool

	holders []inventory.Holder
	// hidden are the holders that a target's status names, and the user may not read.
	hidden []hiddenHolder
	// unnamed counts the further holders, which a target's status has no room to name.
	unnamed int
	// notes say what the match leaves out.
	notes []string
}

type hiddenHolder struct {
	key live.Key
	err error
}

func (s Selection) match(ctx context.Context, v *inventory.Inventory) (*match, error) {
	f, err := s.filter(ctx, v)
	if err != nil {
		return nil, err
	}
	m := &match{filter: f, scope: s.Scope}
	if err := m.findOwner(ctx, v, s); err != nil {
		return nil, err
	}
	if m.owner != nil {
		err := m.addAllUnderOwner(ctx, v)
		if !live.IsForbidden(err) || !isSet(f.target) {
			return m, err
		}
		// A user who may get the target, but not list its namespace, is one of its consumers.
		m.owner = nil
		m.holders = nil
	}
	if isSet(f.target) && !s.picksHolders() {
		return m, m.addAllOnTarget(ctx, v, s.Home)
	}
	return m, m.addInScope(ctx, v, s)
}

// findOwner leaves the owner nil if it is gone or hidden. Its holders then each take the annotation themselves.
func (m *match) findOwner(ctx context.Context, v *inventory.Inventory, s Selection) error {
	target, config := m.filter.target, m.filter.config
	switch {
	case inventory.IsOurs(target):
		o, err := v.Get(ctx, target)
		if live.IsForbidden(err) {
			return nil
		}
		m.targetMissing = o == nil
		if !s.picksHolders() && !isSet(config) {
			m.owner = o
		}
		return err
	case isSet(config) && !isSet(target) && !s.picksHolders() && s.Contains(config):
		o, err := v.Get(ctx, config)
		if live.IsForbidden(err) {
			return nil
		}
		m.owner = o
		return err
	default:
		return nil
	}
}

func (m *match) addInScope(ctx context.Context, v *inventory.Inventory, s Selection) error {
	if m.filter != (filter{}) && s.Namespace != "" && len(s.Names) == 0 {
		m.notes = append(m.notes, fmt.Sprintf("this covers only namespace %s; -A covers all", s.Namespace))
	}
	holders, err := s.holders(ctx, v, m.filter)
	m.holders = holders
	return err
}

func (m *match) addNamespace(ctx context.Context, v *inventory.Inventory, namespace string) error {
	holders, err := Selection{Scope: inventory.Scope{Namespace: namespace}}.holders(ctx, v, m.filter)
	m.holders = append(m.holders, holders...)
	return err
}

// addAllOnTarget is for a target whose status cannot name its holders. A user who may not list all
// namespaces gets their own and the target's.
func (m *match) addAllOnTarget(ctx context.Context, v *inventory.Inventory, home string) error {
	m.scope = inventory.Scope{}
	forbidden := m.addNamespace(ctx, v, metav1.NamespaceAll)
	if !live.IsForbidden(forbidden) {
		return forbidden
	}
	var listed []string
	for _, namespace := range sets.List(sets.New(home, m.filter.target.Namespace)) {
		switch err := m.addNamespace(ctx, v, namespace); {
		case err == nil:
			listed = append(listed, namespace)
		case !live.IsForbidden(err):
			return err
		}
	}
	if len(listed) == 0 {
		return errors.Wrapf(forbidden, "cannot find the credentials on %s", m.filter.target)
	}
	m.scope.Namespace = strings.Join(listed, " or ")
	m.notes = append(m.notes, fmt.Sprintf("this covers only holders in %s, and %s may have others: %s", m.scope, m.filter.target, forbidden))
	return nil
}

func (m *match) addAllUnderOwner(ctx context.Context, v *inventory.Inventory) error {
	m.scope = inventory.Scope{}
	home := m.owner.GetNamespace()
	err := m.addNamespace(ctx, v, metav1.NamespaceAll)
	if !live.IsForbidden(err) || home == "" {
		return err
	}
	if err := m.addNamespace(ctx, v, home); err != nil {
		return err
	}
	targets, err := m.targetsUnderOwner(ctx, v, inventory.Scope{Namespace: home})
	if err != nil {
		return err
	}
	for _, t := range targets {
		if err := m.addFromStatus(ctx, v, t); err != nil {
			return err
		}
	}
	slices.SortFunc(m.holders, func(a, b inventory.Holder) int { return live.KeyOf(a).Compare(live.KeyOf(b)) })
	return nil
}

func (m *match) isEmpty() bool { return len(m.holders) == 0 && len(m.hidden) == 0 && m.unnamed == 0 }

// explainEmpty names what was looked for, since a target's namespace may not be the one that the user meant.
func (m *match) explainEmpty() string {
	text := "no credential matches"
	if isSet(m.filter.target) {
		text += " on " + m.filter.target.String()
	}
	if isSet(m.filter.config) {
		text += " under " + m.filter.config.String()
	}
	text += " in " + m.scope.String()
	if m.targetMissing {
		text += ", and that target does not exist; give its namespace with -n, or as --target KIND/NAMESPACE/NAME"
	}
	return text
}

// A target is a resource whose status lists its consumers.
type target interface {
	live.Managed

	GetConsumers() *v1alpha1.Consumers
}

func (m *match) targetsUnderOwner(ctx context.Context, v *inventory.Inventory, home inventory.Scope) ([]target, error) {
	if t, isTarget := m.owner.(target); isTarget {
		return []target{t}, nil
	}
	objects, err := v.List(ctx, home, live.ServiceInstance, live.SearchCluster)
	var targets []target
	for _, o := range objects {
		if t, ok := o.(target); ok && live.ConfigKey(t.GetProviderConfigReference(), t.GetNamespace()) == live.KeyOf(m.owner) {
			targets = append(targets, t)
		}
	}
	return targets, err
}

// addFromStatus adds a target's consumers in other namespaces, for a user who may not list those.
func (m *match) addFromStatus(ctx context.Context, v *inventory.Inventory, t target) error {
	kind := live.ServiceBinding
	if live.KeyOf(t).Kind == live.SearchCluster {
		kind = live.Association
	}
	consumers := cmp.Or(t.GetConsumers(), &v1alpha1.Consumers{})
	unnamed := int(consumers.Count) - m.countAt(t)
	for _, consumer := range consumers.First {
		if consumer.Namespace == t.GetNamespace() {
			continue
		}
		unnamed--
		key := live.Key{Kind: kind, Namespace: consumer.Namespace, Name: consumer.Name}
		o, err := v.Get(ctx, key)
		switch holder, exists := o.(inventory.Holder); {
		case live.IsForbidden(err):
			m.hidden = append(m.hidden, hiddenHolder{key: key, err: err})
		case err != nil:
			return err
		case exists:
			m.holders = append(m.holders, holder)
		}
	}
	if unnamed > 0 && int(consumers.Count) > len(consumers.First) {
		right := live.Right{Verb: "list", Resource: kind.Resource()}
		m.unnamed += unnamed
		m.notes = append(m.notes, fmt.Sprintf("%s has %d more in other namespaces, and you may not %s", live.KeyOf(t), unnamed, right))
	}
	return nil
}

// countAt counts the holders that hold a credential on a target, and are in its namespace.
func (m *match) countAt(t target) int {
	count := 0
	for _, holder := range m.holders {
		key, _ := inventory.TargetOf(holder)
		if key == live.KeyOf(t) && holder.GetNamespace() == key.Namespace && holder.CredentialStatus().ID != "" {
			count++
		}
	}
	return count
}
