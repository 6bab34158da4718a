package credentials

import (
	"encoding/csv"
	"strings"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	searchv1alpha1 "github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
)

type association = searchv1alpha1.Association

var now = time.Date(2026, 1, 31, 9, 0, 0, 0, time.UTC)

func at(offset time.Duration) *metav1.Time { return new(metav1.NewTime(now.Add(offset))) }

// holding returns an Association whose credential is an hour old.
func holding(edits ...func(*association)) *association {
	a := &association{}
	a.Spec.ManagementPolicies = xpv2.ManagementPolicies{xpv2.ManagementActionAll}
	a.Spec.ForProvider.Credential.Type = searchv1alpha1.CredentialUser
	a.Status.ObservedGeneration = 1
	a.Status.AtProvider.Rotation = &v1alpha1.RotationStatus{Issued: at(-time.Hour)}
	for _, edit := range edits {
		edit(a)
	}
	return a
}

func ofType(t searchv1alpha1.CredentialType) func(*association) {
	return func(a *association) { a.Spec.ForProvider.Credential.Type = t }
}

func withStatus(status *v1alpha1.RotationStatus) func(*association) {
	return func(a *association) { a.Status.AtProvider.Rotation = status }
}

func withCondition(t xpv2.ConditionType, status corev1.ConditionStatus, reason xpv2.ConditionReason) func(*association) {
	return func(a *association) { a.SetConditions(xpv2.Condition{Type: t, Status: status, Reason: reason}) }
}

func pause(a *association) {
	meta.AddAnnotations(a, map[string]string{meta.AnnotationKeyReconciliationPaused: "true"})
}

func observe(a *association) {
	a.Spec.ManagementPolicies = xpv2.ManagementPolicies{xpv2.ManagementActionObserve}
}

func TestPredict(t *testing.T) {
	cases := map[string]struct {
		action  Action
		holder  *association
		byOwner bool
		want    outlook
	}{
		"Plain":                 {Rotate, holding(), false, outlook{state: Planned, replaces: true}},
		"Paused":                {Revoke, holding(pause), false, outlook{state: Failed}},
		"PausedRevokedByOwner":  {Revoke, holding(pause), true, outlook{state: Planned}},
		"PausedRotatedByOwner":  {Rotate, holding(pause), true, outlook{state: Failed}},
		"Observing":             {Rotate, holding(observe), false, outlook{state: Failed}},
		"None":                  {Revoke, holding(ofType(searchv1alpha1.CredentialNone)), false, outlook{state: Skipped}},
		"PassThrough":           {Revoke, holding(ofType(searchv1alpha1.CredentialPassThrough)), true, outlook{state: Failed}},
		"RestoredWithoutStatus": {Revoke, holding(withStatus(nil)), false, outlook{state: Planned}},
		"NoneAfterAUser": {
			Revoke, holding(ofType(searchv1alpha1.CredentialNone), withStatus(&v1alpha1.RotationStatus{Retired: []v1alpha1.RetiredCredential{{}}})),
			false, outlook{state: Planned},
		},
	}
	for name, tc := range cases {
		got := tc.action.predict(tc.holder, tc.byOwner)
		if diff := cmp.Diff(tc.want, got, cmp.AllowUnexported(outlook{}), cmpopts.IgnoreFields(outlook{}, "text")); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestCutoffCoversWhatWasJustIssued(t *testing.T) {
	cases := map[string]struct {
		issued, cutoff time.Duration
		want           State
	}{
		"Old":                  {-time.Hour, time.Second, Requested},
		"SameSecond":           {0, time.Second, Requested},
		"ProviderALittleAhead": {5 * time.Second, 6 * time.Second, Requested},
		"ProviderFarAhead":     {time.Hour, time.Second, Failed},
	}
	for name, tc := range cases {
		e := &entry{holder: holding(withStatus(&v1alpha1.RotationStatus{Issued: at(tc.issued)}))}
		e.markSent(sent{cutoff: cutoffFor(now, e)})
		if got := e.sent.cutoff.Sub(now); got != tc.cutoff || e.state != tc.want {
			t.Errorf("%s: the cutoff is %s from now, and the state %s", name, got, e.state)
		}
	}
}

func TestMark(t *testing.T) {
	const before, once, reason = v1alpha1.AnnotationRevokeBefore, v1alpha1.AnnotationRevoke, v1alpha1.AnnotationRevokeReason
	const value, later, applied = "2026-01-31T09:00:00Z", "2027-01-01", corev1.LastAppliedConfigAnnotation
	type annotations = map[string]string
	cases := map[string]struct {
		object client.Object
		have   annotations
		reason string
		// want is nil for a refusal.
		want annotations
	}{
		"First":              {holding(), nil, "leak", annotations{before: value, reason: value + " leak"}},
		"DropsAnOldReason":   {holding(), annotations{before: "2020-01-01", reason: "2020-01-01 old"}, "", annotations{before: value}},
		"ReplacesNonsense":   {holding(), annotations{before: "soon"}, "", annotations{before: value}},
		"KeepsADeadline":     {holding(), annotations{before: later}, "", annotations{before: later, once: value}},
		"DeadlineOnAConfig":  {&v1alpha1.ProviderConfig{}, annotations{before: later}, "", nil},
		"GitWouldRepeatThat": {holding(), annotations{before: later, applied: `{"` + once + `":"1"}`}, "", nil},
	}
	for name, tc := range cases {
		tc.object.SetAnnotations(tc.have)
		var got annotations
		if _, err := Revoke.mark(tc.object, now, tc.reason); err == nil {
			got = tc.object.GetAnnotations()
		}
		if diff := cmp.Diff(tc.want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestJudge(t *testing.T) {
	type status = v1alpha1.RotationStatus
	replaced, inOverlap := withStatus(&status{Issued: at(0)}), withStatus(&status{Issued: at(0), Retired: []v1alpha1.RetiredCredential{{}}})
	onlyRevoked := withStatus(&status{HandledRevokeBefore: at(0)})
	sameSecret := withCondition(v1alpha1.TypeRotated, corev1.ConditionFalse, v1alpha1.ReasonSameSecret)
	pending := withCondition(v1alpha1.TypeRevocationPending, corev1.ConditionTrue, "Outage")
	cases := map[string]struct {
		action     Action
		annotation string
		holder     *association
		replaces   bool
		want       State
	}{
		"NotRotatedYet":         {Rotate, Rotate.before, holding(), true, Requested},
		"Rotated":               {Rotate, Rotate.before, holding(inOverlap), true, Confirmed},
		"RotatedOnce":           {Rotate, Rotate.once, holding(withStatus(&status{HandledRotate: "2026-01-31T09:00:00Z"})), true, Confirmed},
		"OldOneStillValid":      {Revoke, Revoke.before, holding(inOverlap), true, Requested},
		"Revoked":               {Revoke, Revoke.before, holding(replaced), true, Confirmed},
		"ProviderStillDoubts":   {Revoke, Revoke.before, holding(replaced, pending), true, Requested},
		"NoSuccessorYet":        {Revoke, Revoke.before, holding(onlyRevoked), true, Requested},
		"NoSuccessorExpected":   {Revoke, Revoke.before, holding(onlyRevoked), false, Confirmed},
		"EarlierRevocationOnly": {Revoke, Revoke.before, holding(withStatus(&status{HandledRevokeBefore: at(-time.Second)})), false, Requested},
		"RevokeOnceNotHandled":  {Revoke, Revoke.once, holding(replaced), true, Requested},
		"LeakGoesOn":            {Revoke, Revoke.before, holding(replaced, sameSecret), true, Failed},
		"StatusLost":            {Revoke, Revoke.before, holding(withStatus(nil)), true, Requested},
		"NeverHadOne":           {Revoke, Revoke.before, holding(withStatus(nil)), false, Skipped},
	}
	for name, tc := range cases {
		if got, text := tc.action.judge(tc.holder, sent{annotation: tc.annotation, cutoff: now}, tc.replaces); got != tc.want {
			t.Errorf("%s: got %s: %s", name, got, text)
		}
	}
}

func TestCSVKeepsTextAsText(t *testing.T) {
	cases := map[string]string{
		`=HYPERLINK("x")`: `'=HYPERLINK("x")`,
		"\t+1":            "'+1",
		"-2+3":            "'-2+3",
		"@SUM(A1)":        "'@SUM(A1)",
		"＝1":              "'＝1",
		"a;=1":            "a;'=1",
		"007":             "'007",
		"1e5":             "'1e5",
		"a, \"b\"\n=c":    `a, "b" =c`,
		"\x1b[31mred":     " [31mred",
		"team-1":          "team-1",
	}
	for text, want := range cases {
		var out strings.Builder
		if err := (&Listing{Items: []Item{{Reason: text}}}).WriteCSV(&out); err != nil {
			t.Fatal(err)
		}
		rows, err := csv.NewReader(strings.NewReader(out.String())).ReadAll()
		if err != nil || len(rows) != 2 || rows[1][len(rows[1])-1] != want {
			t.Errorf("%q gave %q, %v", text, rows, err)
		}
	}
}

func TestNextIsTheRenewalIfThatComesFirst(t *testing.T) {
	expiring := withStatus(&v1alpha1.RotationStatus{RenewAt: at(time.Hour)})
	if next := nextRotation(holding(expiring)); next != nil {
		t.Errorf("nothing renews it, and next is %s", next)
	}
	renewing := holding(expiring, func(a *association) { a.Spec.ForProvider.Rotation = &v1alpha1.Rotation{} })
	if next := nextRotation(renewing); !next.Equal(at(time.Hour)) {
		t.Errorf("next is %s", next)
	}
}

func TestParseTarget(t *testing.T) {
	cases := map[string]string{
		"serviceinstance/db":           "ServiceInstance home/db",
		"searchclusters/platform/logs": "SearchCluster platform/logs",
		"kibana/ui":                    "Kibana home/ui",
		"db":                           "",
		"serviceinstance//db":          "",
		"servicebinding/app":           "",
	}
	for word, want := range cases {
		key, err := parseTarget(word, "home")
		if (err != nil) != (want == "") || (err == nil && key.String() != want) {
			t.Errorf("%q gave %s, %v", word, key, err)
		}
	}
}

func TestOnlyAnAppliedAnnotationIsInTheManifest(t *testing.T) {
	fields := metav1.NewFieldsV1(`{"f:metadata":{"f:annotations":{"f:` + Revoke.before + `":{}}}}`)
	for operation, want := range map[metav1.ManagedFieldsOperationType]bool{metav1.ManagedFieldsOperationApply: true, metav1.ManagedFieldsOperationUpdate: false} {
		a := holding()
		a.ManagedFields = []metav1.ManagedFieldsEntry{{Operation: operation, FieldsV1: fields}}
		if isInManifest(a, Revoke.before) != want || isInManifest(a, Revoke.once) {
			t.Errorf("wrong for an %s", operation)
		}
	}
}
