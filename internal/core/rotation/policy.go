package rotation

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/xhit/go-str2duration/v2"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

const (
	minEvery        = 10 * time.Second
	defaultOverlap  = time.Hour
	defaultMaxWait  = 24 * time.Hour
	manyCredentials = 20
)

// A Policy is a schedule. With a zero Every, there is none.
type Policy struct {
	Every   time.Duration
	Overlap time.Duration
	// MaxWait is how long past the overlap a pod may keep a credential valid. It is zero without consumers.
	MaxWait time.Duration
	// Renews says that a credential that expires is replaced RenewBefore its end. With zero, that is a third of its life.
	Renews      bool
	RenewBefore time.Duration
}

// ParseLastRotation reads the annotation of that name, which may be empty.
func ParseLastRotation(annotation string) (time.Time, error) {
	last, err := time.Parse(time.RFC3339, strings.TrimSpace(annotation))
	if err != nil && annotation != "" {
		return time.Time{}, fault.Invalidf("the annotation %s is no time; write it as in 2026-03-01T08:00:00Z, or remove it", v1alpha1.AnnotationLastRotation)
	}
	return last, nil
}

// ParsePolicy reads a spec's rotation and consumers, which may be nil. With an error it returns
// a policy that is safe to go on with.
func ParsePolicy(spec *v1alpha1.Rotation, consumers *v1alpha1.ConsumerSettings) (Policy, error) {
	p, scheduleErr := parseSchedule(spec)
	var maxWaitErr error
	p.MaxWait, maxWaitErr = parseMaxWait(consumers)
	return p, cmp.Or(scheduleErr, maxWaitErr)
}

func parseMaxWait(consumers *v1alpha1.ConsumerSettings) (time.Duration, error) {
	if consumers == nil {
		return 0, nil
	}
	if consumers.MaxWait == "" {
		return defaultMaxWait, nil
	}
	maxWait, err := str2duration.ParseDuration(string(consumers.MaxWait))
	if err != nil || maxWait < 0 {
		return defaultMaxWait, fault.Invalidf("consumers.maxWait is %q; set it to a duration such as 2h or 7d", consumers.MaxWait)
	}
	return maxWait, nil
}

func parseSchedule(spec *v1alpha1.Rotation) (Policy, error) {
	p := Policy{Overlap: defaultOverlap}
	if spec == nil {
		return p, nil
	}
	p.Renews = true
	if spec.Overlap != "" {
		overlap, err := str2duration.ParseDuration(string(spec.Overlap))
		if err != nil || overlap < 0 {
			// Whatever was meant, revoking sooner would be the greater harm.
			return Policy{Overlap: 365 * 24 * time.Hour}, fault.Invalidf("rotation.overlap is %q; set it to a duration such as 90m, 48h or 2d", spec.Overlap)
		}
		p.Overlap = overlap
	}
	if spec.Every != "" {
		every, err := str2duration.ParseDuration(string(spec.Every))
		if err != nil || every < minEvery {
			return p, fault.Invalidf("rotation.every is %q; set it to a duration of at least %s, such as 72h or 30d", spec.Every, minEvery)
		}
		p.Every = every
	}
	if spec.RenewBefore != "" {
		renewBefore, err := str2duration.ParseDuration(string(spec.RenewBefore))
		if err != nil || renewBefore < 0 {
			return p, fault.Invalidf("rotation.renewBefore is %q; set it to a duration such as 12h or 2d, or leave it out", spec.RenewBefore)
		}
		p.RenewBefore = renewBefore
	}
	return p, nil
}

// Warnings says if the schedule keeps so many credentials alive that it is likely a mistake.
func (p Policy) Warnings() []string {
	if p.Every == 0 || p.Overlap/p.Every < manyCredentials {
		return nil
	}
	return []string{fmt.Sprintf("rotation keeps about %d credentials valid at once; make overlap shorter, or every longer", p.Overlap/p.Every+1)}
}
