package rotation

import (
	"cmp"
	"crypto/x509"
	"time"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
)

// A Validity is the life of a credential that ends by itself. The zero value is for one that does not.
type Validity struct{ From, Until time.Time }

// ValidityOf returns a certificate's, which may be nil.
func ValidityOf(c *x509.Certificate) Validity {
	if c == nil {
		return Validity{}
	}
	return Validity{From: c.NotBefore, Until: c.NotAfter}
}

// An Expiry is the end of the published credential. The zero value is for one that has none.
type Expiry struct {
	At time.Time
	// RenewAt is when it is to be replaced, or without a rotation, to be warned of.
	RenewAt time.Time
	// Futile says that the last rotation did not put off the end.
	Futile bool
}

// Renews reports whether a credential that expires is replaced in time. A config's maxAge shows only as a schedule in the status.
func Renews(spec *v1alpha1.Rotation, status *v1alpha1.RotationStatus) bool {
	return spec != nil || status.Next != nil
}

func (p *planner) expiry(c Credential, r Record) Expiry {
	end := c.Validity.Until
	if end.IsZero() {
		return Expiry{}
	}
	e := Expiry{At: end, RenewAt: end.Add(-cmp.Or(p.want.RenewBefore, end.Sub(c.Validity.From)/3))}
	if e.RenewAt.After(r.SwitchedAt.Add(max(end.Sub(r.SwitchedAt)/10, 0))) {
		return e
	}
	// It was due when it came, or nearly.
	cameExpired := !end.After(r.SwitchedAt)
	e.Futile = !r.FormerExpiry.IsZero() && (end.Equal(r.FormerExpiry) || cameExpired)
	if p.want.Renews && !e.Futile {
		// Its successors may be too, and must not follow each other at once.
		e.RenewAt = r.SwitchedAt.Add(max(end.Sub(r.SwitchedAt)/2, minEvery))
	}
	return e
}

// failExpiredSuccessors keeps a credential that has expired from replacing one that works.
func (p *planner) failExpiredSuccessors() {
	published := p.published()
	if published == nil || published.State != Ready || p.reached(published.Validity.Until) {
		return
	}
	for i, c := range p.all {
		if c.State == Ready && c.Stamp.Serial > published.Stamp.Serial && p.reached(c.Validity.Until) {
			p.all[i].State = Failed
			p.all[i].Problem = "the service gave a new credential that expired at " + c.Validity.Until.UTC().Format(time.RFC3339) + "; have it renew its certificate"
		}
	}
}

// nextRenewal returns when the expiry calls for a new credential, or the zero time if it never does.
func (p *planner) nextRenewal(e Expiry, r Record) time.Time {
	switch {
	case !p.want.Renews:
		return time.Time{}
	case !e.Futile:
		return e.RenewAt
	case e.At.After(r.SwitchedAt):
		// A service may make another only when this one has ended, so there is one more try.
		return e.At
	default:
		return time.Time{}
	}
}
