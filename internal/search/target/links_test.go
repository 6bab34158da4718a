package target

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	appstack "github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/access"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/search/grant"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
)

func describe(links []access.Link) []string {
	var all []string
	for _, link := range links {
		s := fmt.Sprint(link.Verb, " ", link.Resource.Resource, " ", link.Key)
		if link.ForOldCredential {
			s += " (old)"
		}
		if link.ForEdit {
			s += " (edit)"
		}
		all = append(all, s)
	}
	return all
}

// association returns one in namespace app, whose target is shared/logs.
func association(kind v1alpha1.TargetKind, privileged bool) *v1alpha1.Association {
	a := &v1alpha1.Association{ObjectMeta: metav1.ObjectMeta{Namespace: "app"}}
	a.Spec.ForProvider.TargetRef = &v1alpha1.TargetReference{Kind: kind, Namespace: "shared", Name: "logs"}
	a.Spec.ForProvider.ServiceAccountName = "shop"
	a.Spec.ForProvider.Credential.Type = v1alpha1.CredentialUser
	if privileged {
		a.Spec.ForProvider.Credential.Roles = []string{"superuser"}
	}
	return a
}

func TestLinks(t *testing.T) {
	type status = v1alpha1.AssociationObservation
	const useKibana = "use kibanas shared/logs"
	for name, tc := range map[string]struct {
		kind       v1alpha1.TargetKind
		privileged bool
		status     status
		annotation string
		want       []string
	}{
		"SearchCluster":   {kind: "SearchCluster", want: []string{"use searchclusters shared/logs"}},
		"StillPrivileged": {kind: "Elasticsearch", status: status{Privileged: true}, want: []string{"use elasticsearches shared/logs", "escalate elasticsearches shared/logs (old)"}},
		"ApmServer":       {kind: "ApmServer", privileged: true, want: []string{"use apmservers shared/logs", "escalate apmservers shared/logs"}},
		"Elasticsearch":   {kind: "Elasticsearch", privileged: true, want: []string{"use elasticsearches shared/logs", "escalate elasticsearches shared/logs"}},
		"Secret":          {kind: "Secret", privileged: true},
		"NewKibana":       {kind: "Kibana", privileged: true, want: []string{useKibana}},
		"KibanaWithStatus": {
			kind: "Kibana", privileged: true, status: status{Elasticsearch: "data/es"}, annotation: "app/forged",
			want: []string{useKibana, "use elasticsearches data/es (old)", "escalate elasticsearches data/es (old)"},
		},
		"KibanaWithOnlyTheAnnotation": {kind: "Kibana", annotation: "data/es", want: []string{useKibana, "use elasticsearches data/es"}},
	} {
		t.Run(name, func(t *testing.T) {
			a := association(tc.kind, tc.privileged)
			a.Status.AtProvider = tc.status
			a.Annotations = map[string]string{v1alpha1.AnnotationElasticsearch: tc.annotation}
			if _, err := For(a); err != nil {
				t.Fatal(err)
			}
			got := Links(nil, a)
			if diff := cmp.Diff(tc.want, describe(got.Links)); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
			usesTargetsConfig := got.Object != nil
			hasMoreLinks := got.MoreLinks != nil
			if got.ServiceAccount != "shop" || !got.HoldsCredentials || usesTargetsConfig != (tc.kind == "SearchCluster") || hasMoreLinks != (usesTargetsConfig || tc.kind == "Kibana") {
				t.Errorf("got %+v", got)
			}
		})
	}
}

func TestLinksWithGrants(t *testing.T) {
	read := func(pattern string) []v1alpha1.IndexRights {
		return []v1alpha1.IndexRights{{Patterns: []string{pattern}, Privileges: []v1alpha1.IndexPrivilege{v1alpha1.PrivilegeRead}}}
	}
	grants := []v1alpha1.Grant{{
		Namespaces: []appstack.NamespacePattern{"app"},
		Indices:    []v1alpha1.GrantedIndices{{Patterns: []string{"lent*"}, Privileges: []v1alpha1.IndexPrivilege{v1alpha1.PrivilegeRead}}},
	}}
	const escalate = "escalate searchclusters shared/logs"
	for name, tc := range map[string]struct {
		// Each of these is a pattern to read: the spec's, the status's, and the annotation's.
		spec, held, permitted string
		want                  []string
	}{
		"Own":                     {spec: "app.*"},
		"Lent":                    {spec: "lent-1", held: "lent*"},
		"NotLent":                 {spec: "other", want: []string{escalate}},
		"EditFromLent":            {spec: "other", held: "lent*", permitted: "lent*", want: []string{escalate + " (edit)"}},
		"NoLongerLent":            {spec: "other", held: "other", permitted: "other", want: []string{escalate}},
		"ForgedAnnotation":        {spec: "other", held: "other", permitted: "app.*", want: []string{escalate}},
		"OldCredentialNotCovered": {spec: "lent*", held: "other", want: []string{escalate + " (old)"}},
	} {
		a := association(v1alpha1.TargetSearchCluster, false)
		a.Spec.ForProvider.Credential.Indices = read(tc.spec)
		if tc.held != "" {
			a.Status.AtProvider = v1alpha1.AssociationObservation{Privileged: true, PrivilegedRights: &v1alpha1.Rights{Indices: read(tc.held)}}
		}
		if tc.permitted != "" {
			a.Annotations = map[string]string{v1alpha1.AnnotationPermitted: `{"type":"User","indices":[{"patterns":["` + tc.permitted + `"],"privileges":["read"]}]}`}
		}
		got := grant.Links(a, schema.GroupResource{Resource: "searchclusters"}, Key(a), grants)
		if diff := cmp.Diff(append([]string{"use searchclusters shared/logs"}, tc.want...), describe(got)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestKibanaLinks(t *testing.T) {
	for name, tc := range map[string]struct {
		kibana operator.Kibana
		want   []string
	}{
		"ElasticsearchRef": {operator.Kibana{Elasticsearch: client.ObjectKey{Namespace: "data", Name: "es"}}, []string{"use elasticsearches data/es", "escalate elasticsearches data/es"}},
		"SecretName":       {operator.Kibana{Secret: "cloud"}, []string{"use kibanas shared/logs", "escalate kibanas shared/logs"}},
	} {
		got := kibanaLinks(association(v1alpha1.TargetKibana, true), &tc.kibana)
		if diff := cmp.Diff(tc.want, describe(got)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestUnknownKindIsInvalid(t *testing.T) {
	if _, err := For(association("Beat", false)); !fault.Is(err, fault.Invalid) {
		t.Errorf("want an Invalid fault, got %v", err)
	}
}
