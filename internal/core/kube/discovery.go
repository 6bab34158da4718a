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
		return nil, n.confirmNotServed(ctx, gv)
	}
	if err == nil && list.GroupVersion != gv.String() {
		return nil, n.foreignReply()
	}
	return list.APIResources, n.explain(err, "read", Resource{Resource: "the API's kinds"})
}

// confirmNotServed reads the list of groups, because the API server's 404 for a group looks like a gateway's.
func (n Namespace) confirmNotServed(ctx context.Context, gv schema.GroupVersion) error {
	var list metav1.APIGroupList
	if err := n.discovery.RESTClient().Get().AbsPath("/apis").Do(ctx).Into(&list); err != nil {
		return n.explain(err, "read", Resource{Resource: "the API's groups"})
	}
	if len(list.Groups) == 0 {
		return n.foreignReply()
	}
	if slices.Contains(metav1.ExtractGroupVersions(&list), gv.String()) {
		return errors.Errorf("the cluster %s has the API group %s, but answers HTTP 404 for its kinds", n.Account, gv)
	}
	return nil
}

// Version returns the API server's gitVersion.
func (n Namespace) Version(ctx context.Context) (string, error) {
	body, err := n.discovery.RESTClient().Get().AbsPath("/version").Do(ctx).Raw()
	if err != nil {
		return "", n.explain(err, "read", Resource{Resource: "the API's version"})
	}
	var info version.Info
	if json.Unmarshal(body, &info) != nil {
		return "", n.foreignReply()
	}
	return info.GitVersion, nil
}
