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

// Within returns a schedule under which no credential outlives maxAge, its overlap included.
// Applications depend on the overlap, so that is cut last, and to no less than half of maxAge.
func (p Policy) Within(maxAge time.Duration) Policy {
	fits := p.Every > 0 && p.Every <= maxAge-p.Overlap
	if maxAge == 0 || fits {
		return p
	}
	every := maxAge - min(p.Overlap, maxAge/2)
	if p.Every > 0 {
		every = min(every, p.Every)
	}
	return Policy{Every: every, Overlap: min(p.Overlap, maxAge-every)}
}
