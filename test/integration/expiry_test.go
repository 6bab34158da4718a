package integration

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"net/http"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/smsim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

const (
	expiring = v1alpha1.TypeExpiring
	day      = 24 * time.Hour
)

// x509Credentials are a binding's, with a certificate that lasts for six days.
func x509Credentials(from time.Time) string {
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{NotBefore: from, NotAfter: from.Add(6 * day)}
	der, _ := x509.CreateCertificate(rand.Reader, template, template, public, private)
	credentials, _ := json.Marshal(map[string]string{ //nolint:errchkjson // Strings always encode.
		"credential-type": "x509", "certificate": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})),
	})
	return string(credentials)
}

// certifying makes the broker give each binding a new certificate.
func (e *btp) certifying(c *smsim.Conditions) {
	c.Credentials = func(smsim.Object) string { return x509Credentials(e.Now()) }
}

func TestCertificateIsRenewedBeforeItExpires(t *testing.T) {
	withBothBrokers(t, func(e *btp) {
		e.account.Set(e.certifying)
		e.Start()
		_, b := e.bound(rotating("30d", ""))
		first := b.Status.AtProvider
		e.Check(harness.Diff("from renewal to expiry", 2*day, first.Rotation.Expires.Sub(first.Rotation.RenewAt.Time)))

		e.Step(4*day+time.Minute, b)
		awaitSuccessor(e.Env, b, first.ID)
		e.AwaitSettled(b)
		e.Check(harness.Diff("it now ends later", true, b.Status.AtProvider.Rotation.Expires.After(first.Rotation.Expires.Add(4*day))))
		e.Check(harness.Diff("Expiring", "", b.GetCondition(expiring).Reason))
		e.checkCalls(2, createBinding)
	})
}

func TestExpiredCredentialIsNeverReady(t *testing.T) {
	t.Parallel()
	for name, hinder := range map[string]func(*btp, *binding){
		"NoRotation": func(*btp, *binding) {},
		"Paused":     func(e *btp, b *binding) { e.Annotate(b, meta.AnnotationKeyReconciliationPaused, "true") },
		"Outage": func(e *btp, _ *binding) {
			e.inject(sim.Fault{Reply: smsim.Error(http.StatusServiceUnavailable, "Unavailable", "Down.")})
		},
	} {
		t.Run(name, func(t *testing.T) {
			e := newBTP(t)
			e.account.Set(e.certifying)
			running := e.Start(harness.Poll(fastPoll))
			_, b := e.bound()
			hinder(e, b)
			e.Step(5*day, b)
			e.Await(b, harness.Is(expiring, "NoRotation", "expires at", "set spec.forProvider.rotation"), harness.Ready())
			e.Step(day+time.Minute, b)
			e.Await(b, harness.Not(ready, "", "expired at"))

			// The next reconcile must keep that message.
			reconciles := running.Reconciles("app")
			e.Step(time.Minute, b)
			e.Eventually(func() string {
				return harness.Diff("it is reconciled again", true, running.Reconciles("app") > reconciles)
			})
			e.Await(b, harness.Not(ready, "", "expired at"))
		})
	}
}

func TestSameCertificateIsReportedAndCausesNoLoop(t *testing.T) {
	e := newBTP(t)
	same := x509Credentials(e.Now())
	e.account.Set(func(c *smsim.Conditions) { c.Credentials = func(smsim.Object) string { return same } })
	running := e.Start(harness.Poll(fastPoll))
	_, b := e.bound(rotating("30d", "0"))
	for _, step := range []struct {
		by      time.Duration
		creates int
		want    harness.Want
	}{
		{5 * day, 2, harness.Ready()},
		{2 * day, 3, harness.Invalid("expired at", "have the service renew its certificate")},
		{2 * day, 3, harness.Not(ready, "", "expired at")},
	} {
		e.Step(step.by, b)
		e.awaitCalls(step.creates, createBinding)
		e.Await(b, harness.Not(v1alpha1.TypeRotated, v1alpha1.ReasonSameExpiry), harness.Is(expiring, v1alpha1.ReasonSameExpiry), step.want)
		running.AwaitReconciles(3, "app")
		e.checkCalls(step.creates, createBinding)
	}

	e.account.Set(e.certifying)
	rotate(e.Env, b)
	e.Await(b, harness.Ready(), harness.Is(v1alpha1.TypeRotated, "NewSecret"))
}

func TestExpiredSuccessorIsNotPublished(t *testing.T) {
	withBothBrokers(t, func(e *btp) {
		e.account.Set(e.certifying)
		running := e.Start(harness.Poll(fastPoll))
		_, b := e.bound(rotating("30d", ""))
		first := b.Status.AtProvider.ID
		expired := x509Credentials(e.Now().Add(-7 * day))
		e.account.Set(func(c *smsim.Conditions) { c.Credentials = func(smsim.Object) string { return expired } })
		began := time.Now()
		e.Step(5*day, b)
		e.Await(b, harness.Not(synced, "", "the service gave a new credential that expired"), harness.Ready())
		running.AwaitReconciles(3, "app")
		e.Must(e.Reload(b))
		e.Check(harness.Diff("the credential", first, b.Status.AtProvider.ID))
		if most := 3 + int(time.Since(began)/(5*time.Second)); e.sm.Count(createBinding) > most {
			e.Errorf("%d creates, want at most %d", e.sm.Count(createBinding), most)
		}
	})
}
