package kube

import (
	"context"
	"encoding/json"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/pkg/errors"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
)

// A Mapping says where a cluster serves a kind.
type Mapping struct {
	Resource   Resource
	Namespaced bool
}

// mappings holds the kinds that were found. A missing one is asked for again each time,
// which costs one small call where client-go's mappers read every group, with no context.
type mappings struct {
	mu    sync.Mutex
	known map[schema.GroupVersionKind]Mapping
}

func (m *mappings) get(kind schema.GroupVersionKind) (Mapping, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	mapping, ok := m.known[kind]
	return mapping, ok
}

func (m *mappings) add(gv schema.GroupVersion, served []metav1.APIResource) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.known == nil {
		m.known = map[schema.GroupVersionKind]Mapping{}
	}
	for _, r := range served {
		if !strings.Contains(r.Name, "/") {
			m.known[gv.WithKind(r.Kind)] = Mapping{Resource: gv.WithResource(r.Name), Namespaced: r.Namespaced}
		}
	}
}

// Map returns ErrUnserved if the cluster lacks the kind.
func (n Namespace) Map(ctx context.Context, kind schema.GroupVersionKind) (Mapping, error) {
	if mapping, ok := n.mappings.get(kind); ok {
		return mapping, nil
	}
	served, err := n.served(ctx, kind.GroupVersion())
	if err != nil {
		return Mapping{}, err
	}
	n.mappings.add(kind.GroupVersion(), served)
	if mapping, ok := n.mappings.get(kind); ok {
		return mapping, nil
	}
	return Mapping{}, ErrUnserved
}

// Serves reports whether the cluster has a resource or a subresource.
func (n Namespace) Serves(ctx context.Context, r Resource) (bool, error) {
	served, err := n.served(ctx, r.GroupVersion())
	return slices.ContainsFunc(served, func(s metav1.APIResource) bool { return s.Name == r.Resource }), err
}

func (n Namespace) served(ctx context.Context, gv schema.GroupVersion) ([]metav1.APIResource, error) {
	root := "/apis"
	if gv.Group == "" {
		root = "/api"
	}
	var list metav1.APIResourceList
	err := n.discovery.RESTClient().Get().AbsPath(path.Join(root, gv.Group, gv.Version)).Do(ctx).Into(&list)
	if kerrors.IsNotFound(err) && gv.Group != "" {
		// Only an API server's "not found" proves anything.
		_, err := n.served(ctx, schema.GroupVersion{Version: "v1"})
		return nil, err
	}
	return list.APIResources, n.explain(err, "read", Resource{Resource: "the API's kinds"})
}

// Version returns the API server's gitVersion.
func (n Namespace) Version(ctx context.Context) (string, error) {
	body, err := n.discovery.RESTClient().Get().AbsPath("/version").Do(ctx).Raw()
	if err != nil {
		return "", n.explain(err, "read", Resource{Resource: "the API's version"})
	}
	var info version.Info
	if json.Unmarshal(body, &info) != nil {
		return "", errors.Errorf("the cluster %s does not answer as a Kubernetes API server; check the kubeconfig's server", n.Account)
	}
	return info.GitVersion, nil
}
