package rotation

import (
	"time"

	"github.com/xhit/go-str2duration/v2"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
)

// leastMaxAge repeats the CRD's rule, so that it holds whatever CRD is installed.
const leastMaxAge = time.Minute

// MaxAge reads a config's limit, which may be nil. Zero stands for none.
func MaxAge(limits *v1alpha1.RotationLimits) time.Duration {
	if limits == nil || limits.MaxAge == "" {
		return 0
	}
	maxAge, err := str2duration.ParseDuration(string(limits.MaxAge))
	if err != nil {
		// Of what the CRD accepts, only a limit of centuries does not parse.
		return 0
	}
	return max(maxAge, leastMaxAge)
}

// Within returns a schedule under which no credential outlives maxAge, its overlap and maxWait included.
// Applications depend on those two, so they are cut last, and together to no less than half of maxAge.
func (p Policy) Within(maxAge time.Duration) Policy {
	// Each part is bounded first, so that the sum cannot overflow.
	afterSwitch := min(p.Overlap, maxAge) + min(p.MaxWait, maxAge-min(p.Overlap, maxAge))
	fits := p.Every > 0 && p.Every <= maxAge-afterSwitch
	if maxAge == 0 || fits {
		return p
	}
	every := maxAge - min(afterSwitch, maxAge/2)
	if p.Every > 0 {
		every = min(every, p.Every)
	}
	p.Every = every
	p.Overlap = min(p.Overlap, maxAge-every)
	p.MaxWait = min(p.MaxWait, maxAge-every-p.Overlap)
	p.Renews = true
	return p
}

// Latest returns how long after a switch the next must come, whatever windows and pods say. The
// policy must be Within maxAge. Zero stands for no limit.
func (p Policy) Latest(maxAge time.Duration) time.Duration {
	if maxAge == 0 {
		return 0
	}
	return maxAge - p.Overlap - p.MaxWait
}
