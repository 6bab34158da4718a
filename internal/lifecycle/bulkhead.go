package lifecycle

import (
	"slices"
	"sync"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/pass"
)

// A bulkhead keeps one endpoint that hangs from holding every worker. A resource
// that it turns away holds none, and is woken when there is room.
type bulkhead struct {
	share int

	mu           sync.Mutex
	compartments map[string]*compartment
}

type compartment struct {
	running int
	waiting []*pass.Subject
}

func newBulkhead(share int) *bulkhead {
	return &bulkhead{share: share, compartments: map[string]*compartment{}}
}

// compartmentOf groups resources by config. All of a tenant's configs count as
// one, since a tenant can make any number of them.
func compartmentOf(mg Managed) string {
	if ref := mg.GetProviderConfigReference(); ref != nil && ref.Kind == v1alpha1.ClusterProviderConfigKind {
		return "config/" + ref.Name
	}
	return "namespace/" + mg.GetNamespace()
}

// enter returns true if s may run now, and must then be followed by leave.
func (b *bulkhead) enter(name string, s *pass.Subject) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	c := b.compartments[name]
	if c == nil {
		c = &compartment{}
		b.compartments[name] = c
	}
	at := slices.Index(c.waiting, s)
	if c.running >= b.share {
		if at < 0 {
			c.waiting = append(c.waiting, s)
		}
		return false
	}
	if at >= 0 {
		c.waiting = slices.Delete(c.waiting, at, at+1)
	}
	c.running++
	return true
}

func (b *bulkhead) leave(name string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	c := b.compartments[name]
	c.running--
	woken := min(len(c.waiting), b.share-c.running)
	for _, s := range c.waiting[:woken] {
		s.Wake()
	}
	c.waiting = c.waiting[woken:]
	if c.running == 0 && len(c.waiting) == 0 {
		delete(b.compartments, name)
	}
}
