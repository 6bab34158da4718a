package kube

import (
	"context"
	"encoding/json"
	"path"
	"slices"
	"strings"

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

// Map returns where the cluster serves a kind, or ErrNotServed. A missing kind is looked up
// again each time, in one small call. client-go's mappers read every group, with no context.
func (n Namespace) Map(ctx context.Context, kind schema.GroupVersionKind) (Mapping, error) {
	if _, known := n.mappings.Load(kind); !known {
		gv := kind.GroupVersion()
		served, err := n.served(ctx, gv)
		if err != nil {
			return Mapping{}, err
		}
		for _, r := range served {
			if subresource := strings.Contains(r.Name, "/"); !subresource {
				n.mappings.Store(gv.WithKind(r.Kind), Mapping{Resource: gv.WithResource(r.Name), Namespaced: r.Namespaced})
			}
		}
	}
	cached, _ := n.mappings.Load(kind)
	if mapping, ok := cached.(Mapping); ok {
		return mapping, nil
	}
	return Mapping{}, ErrNotServed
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
		// The core group is read too, because a 404 proves nothing unless this is an API server.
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
