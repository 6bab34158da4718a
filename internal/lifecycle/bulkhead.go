package lifecycle

import (
	"slices"
	"sync"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/pass"
)

// A bulkhead keeps endpoints that hang from holding every worker: a compartment
// may run only as many passes as it leaves workers free. A resource that is
// turned away holds none, and is woken when there is room.
type bulkhead struct {
	mu           sync.Mutex
	free         int
	compartments map[string]*compartment
}

type compartment struct {
	running int
	waiting []*pass.Subject
}

func newBulkhead(workers int) *bulkhead {
	return &bulkhead{free: workers, compartments: map[string]*compartment{}}
}

// compartmentOf groups resources by config. All of a tenant's configs count as
// one, since a tenant can make any number of them.
func compartmentOf(mg resource.ModernManaged) string {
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
	if b.room(c) == 0 {
		if at < 0 {
			c.waiting = append(c.waiting, s)
		}
		return false
	}
	if at >= 0 {
		c.waiting = slices.Delete(c.waiting, at, at+1)
	}
	c.running++
	b.free--
	return true
}

func (b *bulkhead) room(c *compartment) int { return max(0, (b.free-c.running+1)/2) }

func (b *bulkhead) leave(name string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.compartments[name].running--
	b.free++
	for name, c := range b.compartments {
		woken := min(len(c.waiting), b.room(c))
		for _, s := range c.waiting[:woken] {
			s.Wake()
		}
		if c.waiting = c.waiting[woken:]; c.running == 0 && len(c.waiting) == 0 {
			delete(b.compartments, name)
		}
	}
}
