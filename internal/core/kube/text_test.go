package kube

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"k8s.io/client-go/rest"
)

func TestTextIsNeverAPathOrASelector(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("asked for %s", r.URL) }))
	defer server.Close()
	cluster, err := (&Clusters{done: t.Context().Done()}).connect(&rest.Config{Host: server.URL}, server.Client(), server.Client())
	if err != nil {
		t.Fatal(err)
	}
	ns := Namespace{Cluster: cluster, Name: "a"}
	claims := Resource{Version: "v1", Resource: "persistentvolumeclaims"}
	for _, name := range []string{"a/b", "..", "a%2Fb"} {
		if got, err := ns.Get(t.Context(), claims, name); got != nil || err != nil {
			t.Errorf("the name %q finds %v, %v", name, got, err)
		}
	}
	for _, value := range []string{"=a", "a,b", `"a"`, "a\nb", "größe"} {
		if got, err := ns.List(t.Context(), claims, "cluster="+value); got != nil || err != nil {
			t.Errorf("the label %q finds %v, %v", value, got, err)
		}
	}
}
