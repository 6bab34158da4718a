package credentials

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/pkg/errors"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	searchv1alpha1 "github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/cli/inventory"
	"github.com/providerappstack/provider-appstack/internal/cli/live"
)

// sharedCluster has the SearchCluster payments/logs, with a holder there and one in risk. The user
// may read only the namespace readable, or all if that is empty, and may get any object with a name in gettable.
func sharedCluster(t *testing.T, readable string, gettable ...string) *live.Cluster {
	t.Helper()
	logs := &searchv1alpha1.SearchCluster{ObjectMeta: metav1.ObjectMeta{Namespace: "payments", Name: "logs"}}
	consumers := &v1alpha1.Consumers{Count: 2}
	logs.SetConsumers(consumers)
	objects := []client.Object{logs}
	for _, namespace := range []string{"payments", "risk"} {
		a := holding(named)
		a.Namespace = namespace
		a.Spec.ForProvider.TargetRef = &searchv1alpha1.TargetReference{Kind: searchv1alpha1.TargetSearchCluster, Namespace: "payments", Name: "logs"}
		objects = append(objects, a)
		consumers.First = append(consumers.First, v1alpha1.Consumer{Namespace: namespace, Name: a.Name})
	}
	forbidden := kerrors.NewForbidden(schema.GroupResource{}, "", errors.New("no role"))
	rights := interceptor.Funcs{
		Get: func(ctx context.Context, c client.WithWatch, key client.ObjectKey, o client.Object, options ...client.GetOption) error {
			if readable != "" && key.Namespace != readable && !slices.Contains(gettable, key.Name) {
				return forbidden
			}
			return c.Get(ctx, key, o, options...)
		},
		List: func(ctx context.Context, c client.WithWatch, list client.ObjectList, options ...client.ListOption) error {
			if readable != "" && new(client.ListOptions).ApplyOptions(options).Namespace != readable {
				return forbidden
			}
			return c.List(ctx, list, options...)
		},
	}
	clock := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(clock.Close)
	return &live.Cluster{
		Client: fake.NewClientBuilder().WithScheme(live.Scheme).WithObjects(objects...).WithInterceptorFuncs(rights).Build(),
		Config: &rest.Config{Host: clock.URL},
	}
}

func onTarget(target, namespace string) Selection {
	return Selection{Scope: inventory.Scope{Namespace: namespace}, Home: namespace, Target: target}
}

func TestListAndRevokeSelectTheSameHolders(t *testing.T) {
	const short, qualified = "searchcluster/logs", "searchcluster/payments/logs"
	byName := onTarget(qualified, "risk")
	byName.Names = []string{"app"}
	cases := map[string]struct {
		readable  string
		selection Selection
		// listed and covered are the holders' namespaces.
		listed, covered, listNote string
	}{
		"TargetsNamespace": {"", onTarget(short, "payments"), "payments risk", "payments risk", ""},
		"Qualified":        {"", onTarget(qualified, "default"), "payments risk", "payments risk", ""},
		"NarrowedByName":   {"", byName, "risk", "risk", ""},
		"Owner":            {"payments", onTarget(qualified, "default"), "payments", "payments risk", "Association risk/app also holds a credential"},
		"Guest":            {"risk", onTarget(qualified, "risk"), "risk", "risk", "only holders in namespace risk"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			cluster := sharedCluster(t, tc.readable)
			listing, err := List(t.Context(), cluster, tc.selection)
			if err != nil {
				t.Fatal(err)
			}
			request, err := Prepare(t.Context(), cluster, Revoke, tc.selection)
			if err != nil {
				t.Fatal(err)
			}
			var listed, covered []string
			for _, item := range listing.Items {
				listed = append(listed, item.Namespace)
			}
			for _, result := range request.Results() {
				covered = append(covered, result.Namespace)
			}
			if strings.Join(listed, " ") != tc.listed || strings.Join(covered, " ") != tc.covered {
				t.Errorf("list has %v, and revoke %v", listed, covered)
			}
			if !strings.Contains(strings.Join(listing.Notes, "\n"), tc.listNote) {
				t.Errorf("the notes are %q", listing.Notes)
			}
		})
	}
}

func TestAConsumerThatMayGetTheTargetListsItsOwnHolders(t *testing.T) {
	listing, err := List(t.Context(), sharedCluster(t, "risk", "logs"), onTarget("searchcluster/payments/logs", "risk"))
	if err != nil || len(listing.Items) != 1 || listing.Items[0].Namespace != "risk" {
		t.Errorf("want the holder in risk, got %+v, %v", listing, err)
	}
}

func TestAMissingTargetIsNamedWithItsNamespace(t *testing.T) {
	cluster, everywhere := sharedCluster(t, ""), Selection{Home: "default", Target: "searchcluster/logs"}
	_, listErr := List(t.Context(), cluster, everywhere)
	_, revokeErr := Prepare(t.Context(), cluster, Revoke, everywhere)
	for _, err := range []error{listErr, revokeErr} {
		if !strings.Contains(fmt.Sprint(err), "SearchCluster default/logs in any namespace, and that target does not exist") {
			t.Errorf("got %v", err)
		}
	}
}

func TestAConfigSelectsTheHoldersThatHaveLeftIt(t *testing.T) {
	cluster := sharedCluster(t, "")
	moved := holding(named)
	moved.Namespace = "moved"
	moved.CredentialStatus().ProviderConfigs = &[]v1alpha1.UsedConfig{{Name: "leaked"}, {Name: "default"}}
	if err := cluster.Create(t.Context(), moved); err != nil {
		t.Fatal(err)
	}
	listing, err := List(t.Context(), cluster, Selection{Home: "default", Config: "clusterproviderconfig/leaked"})
	if err != nil || len(listing.Items) != 1 || listing.Items[0].Namespace != "moved" {
		t.Errorf("want the holder that has moved, got %+v, %v", listing, err)
	}
}
