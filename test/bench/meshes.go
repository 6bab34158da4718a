package main

import (
	"archive/tar"
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"sync/atomic"

	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/protobuf/proto"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	meshv1alpha1 "github.com/providerappstack/provider-appstack/apis/mesh/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/cluster"
	"github.com/providerappstack/provider-appstack/internal/sandbox"
	"github.com/providerappstack/provider-appstack/internal/sandbox/meshsim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
)

const (
	meshCount = 20
	// revisionSpec is the default profile, with a revision and a gateway of its own.
	revisionSpec = `{"revision": %[1]q, "components": {"ingressGateways": [{"name": "istio-ingressgateway", "enabled": false}, {"name": %[1]q, "enabled": true}]}}`
)

// meshes are ControlPlanes on the real charts, each a revision in the stage's own cluster.
type meshes struct {
	// workload is nil. It stands for creates, which no scenario calls for meshes.
	workload

	release string
	// unused stays empty, since the API server counts a mesh's calls.
	unused sim.Wire
}

func (*meshes) String() string    { return "meshes" }
func (m *meshes) wire() *sim.Wire { return &m.unused }
func (*meshes) path() string      { return "/apis/" + meshv1alpha1.GroupVersion.String() + "/controlplanes" }

func (m *meshes) open(ctx context.Context, s *stage) error {
	rbac, err := sandbox.Load(cluster.RBAC)
	if err != nil {
		return err
	}
	for _, u := range rbac {
		if err := sandbox.Apply(ctx, s.Client, u); err != nil {
			return err
		}
	}
	pods, err := meshsim.Start(s.Admin, operationTime) //nolint:contextcheck // It runs until it is stopped.
	if err != nil {
		return err
	}
	s.atClose(pods.Stop)
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		archive := tar.NewWriter(w)
		// An error cuts the archive short, which the provider reports.
		_ = archive.AddFS(os.DirFS(m.release))
		_ = archive.Close()
	}))
	s.atClose(mirror.Close)

	config := &v1alpha1.ClusterProviderConfig{ObjectMeta: metav1.ObjectMeta{Name: "default"}}
	config.Spec.OwnerID = "bench"
	config.Spec.TrustedNamespaces = append(config.Spec.TrustedNamespaces, namespace)
	config.Spec.Kubernetes = &v1alpha1.Kubernetes{Credentials: v1alpha1.KubernetesCredentials{Source: v1alpha1.SourceInjectedIdentity}}
	config.Spec.Istio = &v1alpha1.Istio{ReleaseURL: mirror.URL + "/istio.tar"}
	return s.Client.Create(ctx, config)
}

func (*meshes) resource(i int) client.Object {
	mesh := &meshv1alpha1.ControlPlane{ObjectMeta: metaOf(i)}
	mesh.Spec.ForProvider.Version = istioVersion
	mesh.Spec.ForProvider.IstioOperator = &meshv1alpha1.IstioOperator{}
	mesh.Spec.ForProvider.IstioOperator.Raw = fmt.Appendf(nil, revisionSpec, mesh.Name)
	return mesh
}

// meshesAtRest brings the meshes to Ready, fewer if the size is small, and watches them through a poll.
func (b *bench) meshesAtRest(ctx context.Context) error {
	release := istioRelease()
	if release == "" {
		log.Printf("Skipping meshes: set TEST_DATA to a folder with the release of Istio %s", istioVersion)
		return nil
	}
	return b.withStage(ctx, &meshes{release: release}, func(s *stage) error {
		renders := s.countSpans("Render")
		p, err := s.start(ctx, ours)
		if err != nil {
			return err
		}
		// One at a time, because all write their mark on the same CRDs.
		n := min(meshCount, b.Size/10)
		for i := range n {
			if err := s.create(ctx, i, i+1, s.workload.resource); err != nil {
				return err
			}
			if err := s.awaitReady(ctx, i+1); err != nil {
				return err
			}
			peak, err := p.peak()
			if err != nil {
				return err
			}
			log.Printf("meshes: %d Ready, with a peak of %.0f MiB", i+1, peak)
		}
		return s.watchMeshesRest(ctx, p, n, renders)
	})
}

func (s *stage) watchMeshesRest(ctx context.Context, p *program, n int, renders *atomic.Int64) error {
	b := s.bench
	before, err := s.readAfter(ctx, settle)
	if err != nil {
		return err
	}
	rendered := renders.Load()
	after, err := s.readAfter(ctx, b.Rest)
	if err != nil {
		return err
	}
	peak, err := p.peak()
	if err != nil {
		return err
	}
	b.atMost(fmt.Sprintf("meshes: peak memory of %d", n), peak, 256, "MiB")
	b.atLeast("meshes: renders until Ready", float64(rendered), float64(n), "")
	b.atMost("meshes: renders at rest", float64(renders.Load()-rendered), 0, "")
	b.atMost("meshes: API writes at rest", sum(after.minus(before).writes), 0, "")
	return b.saveProfile(ctx, http.DefaultClient, "http://"+p.pprof+"/debug/pprof/heap?gc=1", "meshes heap")
}

// countSpans has the stage's programs send their traces here, and counts the spans with a name.
func (s *stage) countSpans(name string) *atomic.Int64 {
	var count atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var traces collector.ExportTraceServiceRequest
		body, err := io.ReadAll(r.Body)
		if err != nil || proto.Unmarshal(body, &traces) != nil {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		for _, resource := range traces.GetResourceSpans() {
			for _, scope := range resource.GetScopeSpans() {
				for _, span := range scope.GetSpans() {
					if span.GetName() == name {
						count.Add(1)
					}
				}
			}
		}
	}))
	s.atClose(server.Close)
	s.env = append(s.env, "OTEL_EXPORTER_OTLP_ENDPOINT="+server.URL, "OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf", "OTEL_BSP_SCHEDULE_DELAY=500")
	return &count
}
