package secret

import (
	"strings"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache/informertest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/kube"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/core/watch"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

const (
	ourMark   = "prod/shop/app"
	ourRecord = `{"v":1}`
)

// A fixture is a binding, and its Secret app on a fake API server.
type fixture struct {
	*testing.T

	client client.Client
	writer *Writer
	mg     *btpv1alpha1.ServiceBinding
	claim  owner.Claim
	state  State
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	scheme := runtime.NewScheme()
	f := &fixture{T: t, claim: owner.Claim{Mark: ourMark}}
	f.must(corev1.AddToScheme(scheme))
	f.must(metav1.AddMetaToScheme(scheme))
	f.client = fake.NewClientBuilder().WithScheme(scheme).Build()
	f.writer = NewWriter(f.client, kube.NewSecrets(f.client, f.client, watch.NewHub(&informertest.FakeInformers{Scheme: scheme}, scheme)))
	f.mg = &btpv1alpha1.ServiceBinding{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "app", UID: "binding"}}
	f.mg.SetGroupVersionKind(btpv1alpha1.GroupVersion.WithKind("ServiceBinding"))
	return f
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) open() *Handle {
	f.Helper()
	h, err := f.writer.Open(f.Context(), f.mg, f.claim, "app", &f.state)
	f.must(err)
	return h
}

// create stores a Secret that the provider has not written.
func (f *fixture) create(secret corev1.Secret) {
	f.Helper()
	secret.Namespace, secret.Name, secret.UID = "shop", "app", "secret"
	secret.Data = password("theirs").Data
	f.must(f.client.Create(f.Context(), &secret))
}

// stored returns an empty Secret if there is none.
func (f *fixture) stored() *corev1.Secret {
	f.Helper()
	secret := &corev1.Secret{}
	f.must(client.IgnoreNotFound(f.client.Get(f.Context(), client.ObjectKey{Namespace: "shop", Name: "app"}, secret)))
	return secret
}

func (f *fixture) edit(edit func(*corev1.Secret)) {
	f.Helper()
	secret := f.stored()
	edit(secret)
	f.must(f.client.Update(f.Context(), secret))
}

func (f *fixture) checkPassword(want string) {
	f.Helper()
	if got := string(f.stored().Data["password"]); got != want {
		f.Errorf("the Secret has the password %q, want %q", got, want)
	}
}

func password(value string) Content {
	return Content{Data: map[string][]byte{"password": []byte(value)}}
}

func marked(mark, kind string) corev1.Secret {
	return corev1.Secret{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{annotationOwner: mark, annotationKind: kind}}}
}

func TestWriteReplacesOnlyOurOwnSecret(t *testing.T) {
	cases := map[string]struct {
		existing        corev1.Secret
		adopt, readOnly bool
		// refusal is part of the error, or empty if the Secret is written.
		refusal string
	}{
		"RestoredWithOurMark":  {existing: marked(ourMark, "ServiceBinding")},
		"AnotherKindOfOurName": {existing: marked(ourMark, "Association"), refusal: "belongs to Association"},
		"AnotherResource":      {existing: marked("prod/shop/other", "ServiceBinding"), adopt: true, refusal: "belongs to ServiceBinding prod/shop/other"},
		"Unmarked":             {refusal: "was not made by this resource"},
		"Adopted":              {adopt: true},
		"AdoptedByAnObserver":  {adopt: true, readOnly: true, refusal: "only observes"},
		"ServiceAccountToken":  {existing: corev1.Secret{Type: corev1.SecretTypeServiceAccountToken}, adopt: true, refusal: "ServiceAccount's token"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.create(tc.existing)
			f.claim.ReadOnly = tc.readOnly
			if tc.adopt {
				meta.AddAnnotations(f.mg, map[string]string{v1alpha1.AnnotationAdoptSecret: " True\n"})
			}

			err := f.open().Write(t.Context(), password("ours"), ourRecord)
			if tc.refusal == "" {
				f.must(err)
				f.checkPassword("ours")
				if !metav1.IsControlledBy(f.stored(), f.mg) {
					t.Error("the resource does not control its Secret")
				}
				return
			}
			if !fault.Is(err, fault.Invalid) || !strings.Contains(err.Error(), tc.refusal) {
				t.Errorf("Write returned %v, want an Invalid fault with %q", err, tc.refusal)
			}
			f.must(f.open().Remove(t.Context()))
			f.checkPassword("theirs")
		})
	}
}

func TestRepair(t *testing.T) {
	tamper := func(s *corev1.Secret) { s.Data = password("edited").Data }
	cases := map[string]struct {
		change func(*fixture)
		want   string
	}{
		"Edited":  {func(f *fixture) { f.edit(tamper) }, "ours"},
		"Deleted": {func(f *fixture) { f.must(f.client.Delete(f.Context(), f.stored())) }, "ours"},
		"StrippedOfMetadata": {func(f *fixture) {
			f.edit(tamper)
			f.edit(func(s *corev1.Secret) { s.Annotations, s.OwnerReferences = nil, nil })
		}, "ours"},
		"RestoredWithAnotherRecord": {func(f *fixture) {
			f.edit(tamper)
			f.edit(func(s *corev1.Secret) { s.Annotations[annotationRecord] = `{"v":1,"serial":7}` })
		}, "edited"},
		"ReplacedBySomeoneElses": {func(f *fixture) {
			f.must(f.client.Delete(f.Context(), f.stored()))
			f.create(corev1.Secret{})
		}, "theirs"},
		"RemovedByUs": {func(f *fixture) { f.must(f.open().Remove(f.Context())) }, ""},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.must(f.open().Write(t.Context(), password("ours"), ourRecord))
			tc.change(f)
			f.must(f.open().Repair(t.Context()))
			f.checkPassword(tc.want)
		})
	}
}

func TestWriteRemovesOnlyTheLabelsThatItSet(t *testing.T) {
	f := newFixture(t)
	f.must(f.open().Write(t.Context(), Content{Labels: map[string]string{"dropped": "1", "kept": "1"}}, ourRecord))
	f.edit(func(s *corev1.Secret) { s.Labels["theirs"] = "1" })
	f.must(f.open().Write(t.Context(), Content{Labels: map[string]string{"kept": "2"}}, ourRecord))
	if diff := cmp.Diff(map[string]string{"kept": "2", "theirs": "1", "appstack.crossplane.io/published-by": "ServiceBinding"}, f.stored().Labels); diff != "" {
		t.Errorf("labels (-want +got):\n%s", diff)
	}
}

func TestWriteSkipsWhatIsStored(t *testing.T) {
	f := newFixture(t)
	f.must(f.open().Write(t.Context(), password("ours"), ourRecord))
	version := f.stored().ResourceVersion
	f.must(f.open().Write(t.Context(), password("ours"), ourRecord))
	if f.stored().ResourceVersion != version {
		t.Error("an unchanged Secret was written again")
	}
}

func TestWriteWaitsIfTheSecretHasChanged(t *testing.T) {
	f := newFixture(t)
	f.must(f.open().Write(t.Context(), password("first"), ourRecord))
	stale := f.open()
	f.must(f.open().Write(t.Context(), password("second"), ourRecord))
	if err := stale.Write(t.Context(), password("stale"), ourRecord); !fault.Is(err, fault.Waiting) {
		t.Errorf("Write returned %v, want a wait", err)
	}
	f.checkPassword("second")
}

func TestContentThatMustNotBeWritten(t *testing.T) {
	for want, content := range map[string]Content{
		"a key of the Secret":   {Data: map[string][]byte{"s3cr3t key": nil}},
		"larger than":           {Data: map[string][]byte{"a": make([]byte, corev1.MaxSecretSize), "b": {0}}},
		"may not have the type": {Type: corev1.SecretTypeBootstrapToken},
		"reserved":              {Annotations: map[string]string{strings.ToUpper(annotationOwner): "s3cr3t"}},
		"a label":               {Labels: map[string]string{"a": "s3cr3t value"}},
		"an annotation":         {Annotations: map[string]string{"s3cr3t key": ""}},
	} {
		err := content.Check()
		if !fault.Is(err, fault.Invalid) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cr3t") {
			t.Errorf("Check returned %v, want an Invalid fault with %q that quotes nothing", err, want)
		}
	}
}
