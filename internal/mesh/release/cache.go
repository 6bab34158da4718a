package release

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/pkg/errors"

	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/lib/memo"
)

const (
	// DefaultURL is where Istio publishes its releases.
	DefaultURL = "https://github.com/istio/istio/releases/download/{version}/istio-{version}-linux-amd64.tar.gz"
	// Placeholder stands for the version in a URL.
	Placeholder = "{version}"

	maxReleases = 32
	minBackoff  = 5 * time.Second
	maxBackoff  = 10 * time.Minute
)

// A Cache downloads each archive once, in the background. The zero Cache is ready to
// use. It dials any address, so its URLs must not come from a tenant.
type Cache struct {
	// Transport defaults to Go's.
	Transport http.RoundTripper
	// Folder, if set, keeps archives for later processes.
	Folder string
	// Now defaults to the real clock.
	Now func() time.Time

	mu      sync.Mutex
	entries *memo.Cache[string, *entry]
}

// An entry is the state of one URL. The cache's lock guards it.
type entry struct {
	release *Release
	err     error
	// fetching is closed when the download ends, and nil if none is under way.
	fetching chan struct{}
	delay    time.Duration
	retryAt  time.Time
}

// Get returns the pinned release from urlPattern, or from DefaultURL if that is empty. It never
// blocks: until the first download ends, the error is a Waiting fault. After a failure it returns
// the same error until a retry succeeds. Calls to Get start the retries, with backoff.
func (c *Cache) Get(ctx context.Context, urlPattern string, pin Pin) (*Release, error) {
	r, _, err := c.lookUp(ctx, urlPattern, pin)
	return r, err
}

// Wait is Get, but waits for a download that is under way.
func (c *Cache) Wait(ctx context.Context, urlPattern string, pin Pin) (*Release, error) {
	r, fetching, err := c.lookUp(ctx, urlPattern, pin)
	if fetching == nil {
		return r, err
	}
	select {
	case <-fetching:
		return c.Get(ctx, urlPattern, pin)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (c *Cache) lookUp(ctx context.Context, urlPattern string, pin Pin) (*Release, <-chan struct{}, error) {
	address, err := resolve(cmp.Or(urlPattern, DefaultURL), pin)
	if err != nil {
		return nil, nil, err
	}
	// Credentials and signatures stay out of messages.
	redacted := &url.URL{Scheme: address.Scheme, Host: address.Host, Path: address.Path}

	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries == nil {
		c.entries = memo.New[string, *entry](maxReleases)
	}
	e := c.entries.Get(address.String(), func() *entry { return &entry{} })
	err = e.err
	if e.release != nil {
		// A release that fails its pin is downloaded again, because the mirror may have been fixed.
		var r *Release
		r, err = e.release.Satisfy(pin)
		if err == nil {
			return r, nil, nil
		}
	}
	if e.fetching == nil && !c.now().Before(e.retryAt) {
		e.fetching = make(chan struct{})
		go c.fill(context.WithoutCancel(ctx), e, address, pin)
	}
	if err == nil {
		return nil, e.fetching, fault.Waitingf("waiting for the download of %s", redacted)
	}
	return nil, e.fetching, errors.Wrapf(err, "cannot use %s", redacted)
}

func resolve(urlPattern string, pin Pin) (*url.URL, error) {
	if err := pin.Validate(); err != nil {
		return nil, err
	}
	if pin.Version == "" && strings.Contains(urlPattern, Placeholder) {
		return nil, fault.Invalidf("the release URL has %s, but no version is given", Placeholder)
	}
	address, err := url.Parse(strings.ReplaceAll(urlPattern, Placeholder, pin.Version))
	if err != nil || address.Host == "" || (address.Scheme != "http" && address.Scheme != "https") {
		return nil, fault.Invalidf("the release URL is not an http or https URL; correct it")
	}
	return address, nil
}

func (c *Cache) fill(ctx context.Context, e *entry, address *url.URL, pin Pin) {
	r, err := c.fetch(ctx, address, pin)

	c.mu.Lock()
	defer c.mu.Unlock()
	e.release = cmp.Or(r, e.release)
	e.err = err
	e.delay = min(max(2*e.delay, minBackoff), maxBackoff)
	e.retryAt = c.now().Add(e.delay)
	close(e.fetching)
	e.fetching = nil
}

func (c *Cache) now() time.Time {
	if c.Now == nil {
		return time.Now()
	}
	return c.Now()
}
