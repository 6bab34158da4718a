package orphans

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/google/go-cmp/cmp"
	"github.com/pkg/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/cli/live"
	"github.com/providerappstack/provider-appstack/internal/core/config"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/mesh/install"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
	"github.com/providerappstack/provider-appstack/internal/search/security"
)

func instance(name string, annotations map[string]string) *btpv1alpha1.ServiceInstance {
	return &btpv1alpha1.ServiceInstance{ObjectMeta: metav1.ObjectMeta{Namespace: "a", Name: name, Annotations: annotations}}
}

func newReport(objects ...client.Object) *Report {
	cluster := &live.Cluster{Client: fake.NewClientBuilder().WithScheme(live.Scheme).WithObjects(objects...).Build()}
	cfg := &config.Config{Name: "default", Settings: v1alpha1.Settings{OwnerID: "prod"}}
	return &Report{options: Options{Cluster: cluster, Config: cfg}, resources: resources{}}
}

func TestWhatIsAnOrphan(t *testing.T) {
	type annotations = map[string]string
	const from, done, recorded = v1alpha1.AnnotationTakeOverFrom, v1alpha1.AnnotationTakenOver, v1alpha1.AnnotationOwnerID
	long := strings.Repeat("x", 253)
	db := []owner.Mark{"prod/a/db"}
	cases := map[string]struct {
		resource client.Object
		marks    []owner.Mark
		orphan   bool
	}{
		"NoResource":          {instance("other", nil), db, true},
		"Owned":               {instance("db", nil), db, false},
		"OtherKind":           {&btpv1alpha1.ServiceBinding{ObjectMeta: metav1.ObjectMeta{Namespace: "a", Name: "db"}}, db, true},
		"Unmarked":            {instance("other", nil), nil, false},
		"OtherOwnerID":        {instance("other", nil), []owner.Mark{"prod2/a/db"}, false},
		"ShortenedAndOwned":   {instance(long, nil), []owner.Mark{owner.NewMark("prod", "a", long)}, false},
		"ShortenedAlike":      {instance(long[1:]+"y", nil), []owner.Mark{owner.NewMark("prod", "a", long)}, true},
		"TakeOverPending":     {instance("new", annotations{from: "prod/a/db"}), db, false},
		"TakeOverComplete":    {instance("new", annotations{from: "prod/a/db", done: "prod/a/db"}), db, true},
		"TwoMarks":            {instance("new", nil), []owner.Mark{"prod/a/db", "prod/a/new"}, false},
		"TakenByOtherOwnerID": {instance("other", nil), []owner.Mark{"prod/a/db", "test/a/db"}, false},
		"NameUnderOtherID":    {instance("db", annotations{recorded: "test"}), db, true},
		"MovingToThisID":      {instance("db", annotations{recorded: "test", from: "test/a/db"}), db, false},
		"Observed":            {instance("view", annotations{meta.AnnotationKeyExternalName: "id"}), db, false},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			r := newReport(tc.resource)
			err := r.search(t.Context(), []live.Kind{live.ServiceInstance, live.ServiceBinding}, func(context.Context) ([]*Orphan, error) {
				return []*Orphan{newOrphan(live.ServiceInstance, "id", "name", "here", nil, tc.marks...)}, nil
			})
			if got := len(r.Orphans) == 1; err != nil || got != tc.orphan {
				t.Errorf("orphan: got %t and %v", got, err)
			}
		})
	}
}

func TestAResourceThatComesOrGoesDuringTheSearchCounts(t *testing.T) {
	going := instance("going", nil)
	r := newReport(going)
	err := r.search(t.Context(), []live.Kind{live.ServiceInstance}, func(ctx context.Context) ([]*Orphan, error) {
		if err := r.options.Cluster.Delete(ctx, going); err != nil {
			return nil, err
		}
		return []*Orphan{
			newOrphan(live.ServiceInstance, "1", "going", "here", nil, "prod/a/going"),
			newOrphan(live.ServiceInstance, "2", "coming", "here", nil, "prod/a/coming"),
		}, r.options.Cluster.Create(ctx, instance("coming", nil))
	})
	if err != nil || len(r.Orphans) > 0 {
		t.Errorf("got %v and %v", r.Orphans, err)
	}
}

// A stub is an external object that is busy for some tries.
type stub struct {
	external

	busy, deletes int
	readErr       error
}

func (s *stub) exists(context.Context) (bool, error) { return s.deletes == 0, s.readErr }

func (s *stub) delete(context.Context) error {
	if s.busy > 0 {
		s.busy--
		return errBusy
	}
	s.deletes++
	return nil
}

func TestDelete(t *testing.T) {
	cases := map[string]struct {
		resource string
		object   stub
		deletes  int
		err      error
	}{
		"Deleted":          {"other", stub{}, 1, nil},
		"Busy":             {"other", stub{busy: 1}, 1, nil},
		"ResourceAppeared": {"db", stub{}, 0, errClaimed},
		"TakenOver":        {"other", stub{readErr: errChanged}, 0, errChanged},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			o := newOrphan(live.ServiceInstance, "id", "db", "here", &tc.object, "prod/a/db")
			err := newReport(instance(tc.resource, nil)).Delete(t.Context(), o, time.Hour)
			if !errors.Is(err, tc.err) || tc.object.deletes != tc.deletes {
				t.Errorf("got %d deletes and %v", tc.object.deletes, err)
			}
		})
	}
}

func TestATenantsConfigNeverGetsTheUsersIdentity(t *testing.T) {
	file := &v1alpha1.WebIdentity{TokenConfig: &v1alpha1.TokenConfig{Fs: &v1alpha1.File{Path: "token"}}}
	for _, credentials := range []v1alpha1.AWSCredentials{{Source: v1alpha1.SourceInjectedIdentity}, {Source: v1alpha1.SourceWebIdentity, WebIdentity: file}} {
		r := newReport()
		r.options.OwnAWSIdentity = true
		r.options.Config.Namespace = "a"
		r.options.Config.AWS = &v1alpha1.AWS{Credentials: credentials}
		if _, err := r.awsAccess(t.Context()); err == nil || !strings.Contains(err.Error(), "cannot use the provider's own") {
			t.Errorf("%s: got %v", credentials.Source, err)
		}
	}
}

func TestOwnerOfACredential(t *testing.T) {
	const mark owner.Mark = "prod/a/shop.logs"
	cases := map[string]struct {
		name   string
		stored owner.Mark
		want   owner.Mark
	}{
		"ByMetadata":   {operator.BaseName(mark), mark, mark},
		"ByNameAlone":  {operator.BaseName(mark), "", mark},
		"Copy":         {"copy", mark, ""},
		"OtherOwnerID": {operator.BaseName("test/a/shop.logs"), "", ""},
		"BuiltIn":      {"superuser", "", ""},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			s := &searchServer{report: newReport()}
			if diff := cmp.Diff(tc.want, s.ownerOf(tc.name, security.Marks{Owner: security.Text(tc.stored)})); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestAMeshGetsAManifestAndIsNotDeleted(t *testing.T) {
	inventory := install.Inventory{Holder: install.Holder{Mark: "prod/a/mesh", Name: "istio-system/stable"}, Completed: "1.30.3"}
	r := newReport()
	r.Orphans = []*Orphan{newOrphan(live.ControlPlane, inventory.Holder.Name, "inventory", "here", mesh{inventory}, inventory.Holder.Mark)}
	var out strings.Builder
	omitted, err := r.WriteManifests(t.Context(), &out)
	for _, part := range []string{"name: mesh\n", "revision: stable", "version: 1.30.3", "- Observe"} {
		if !strings.Contains(out.String(), part) {
			t.Errorf("want %q, got %s, %v and %v", part, out.String(), omitted, err)
		}
	}
	if err := r.Delete(t.Context(), r.Orphans[0], time.Hour); !errors.Is(err, errMesh) {
		t.Errorf("got %v", err)
	}
}
