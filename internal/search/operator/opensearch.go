package operator

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

const (
	openSearchGroup       = "opensearch.org"
	openSearchDefaultSize = "30Gi"
	// A longer name of a StatefulSet leaves no room for the revision in its pods' labels.
	openSearchMaxSet = 52
)

type openSearch struct{}

type openSearchObject struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec struct {
		General struct {
			ServiceName string            `json:"serviceName"`
			Version     string            `json:"version"`
			HTTPPort    int32             `json:"httpPort"`
			Config      map[string]string `json:"additionalConfig"`
		} `json:"general"`
		NodePools []openSearchPool `json:"nodePools"`
		Security  struct {
			TLS struct {
				HTTP      *openSearchTLS `json:"http"`
				Transport *openSearchTLS `json:"transport"`
			} `json:"tls"`
		} `json:"security"`
	} `json:"spec"`
	Status openSearchStatus `json:"status"`
}

type openSearchTLS struct {
	Enabled     *bool  `json:"enabled"`
	Generate    bool   `json:"generate"`
	Secret      named  `json:"secret"`
	CASecret    named  `json:"caSecret"`
	Duration    string `json:"duration"`
	RenewalDays int64  `json:"rotateDaysBeforeExpiry"`
	HotReload   bool   `json:"enableHotReload"`
}

type named struct {
	Name string `json:"name"`
}

type openSearchPool struct {
	Component   string              `json:"component"`
	Replicas    int32               `json:"replicas"`
	Roles       []string            `json:"roles"`
	DiskSize    v1alpha1.Quantity   `json:"diskSize,omitempty"`
	Resources   *v1alpha1.Resources `json:"resources,omitempty"`
	Config      map[string]string   `json:"additionalConfig,omitempty"`
	Persistence struct {
		PVC struct {
			StorageClass string   `json:"storageClass"`
			AccessModes  []string `json:"accessModes"`
		} `json:"pvc"`
		EmptyDir *struct{} `json:"emptyDir,omitempty"`
		HostPath *struct{} `json:"hostPath,omitempty"`
	} `json:"persistence,omitzero"`
}

func (openSearch) Traits() Traits {
	return Traits{
		Title: "the OpenSearch operator", Engine: OpenSearch, Kind: "OpenSearchCluster",
		// Version 3 installs both groups, and refuses new objects in the older.
		Resources: []schema.GroupVersionResource{
			{Group: openSearchGroup, Version: "v1", Resource: "opensearchclusters"},
			{Group: "opensearch.opster.io", Version: "v1", Resource: "opensearchclusters"},
		},
		VolumeLabels: []string{"opensearch.org/opensearch-cluster", "opster.io/opensearch-cluster"},
		roles:        []string{roleMaster, roleManager, roleData, "data_content", "data_hot", "data_warm", "data_cold", "data_frozen", "ingest", "ml", "remote_cluster_client", "transform", "search", "warm"},
		maxName:      63 - len("-securityconfig-update"),
	}
}

func (openSearch) render(name string, spec v1alpha1.SearchClusterParameters, _ *unstructured.Unstructured) (draft, error) {
	pools, err := renderPools(spec.NodePools, func(pool v1alpha1.NodePool, config tree) (openSearchPool, error) {
		p := openSearchPool{Component: pool.Name, Replicas: pool.Count, Roles: pool.Roles, Resources: pool.Resources, Config: map[string]string{}}
		if p.Roles == nil {
			p.Roles = []string{roleManager, roleData, "ingest"}
		}
		for key, value := range flatten(config) {
			if value != nil {
				p.Config[key] = asText(value)
			}
		}
		if s := pool.Storage; s != nil {
			p.DiskSize = s.Size
			if s.ClassName != "" {
				p.Persistence.PVC.StorageClass = s.ClassName
				p.Persistence.PVC.AccessModes = []string{"ReadWriteOnce"}
			}
		}
		return p, nil
	})
	return draft{
		object: tree{"spec": tree{"general": tree{"version": spec.Version}, "nodePools": pools}},
		defaults: tree{"spec": tree{
			// The generated certificate covers the Service only if it has the cluster's name.
			"general": tree{"serviceName": name},
			// Without this, nodes are removed before their shards have moved.
			"confMgmt": tree{"smartScaler": true},
			"security": tree{"tls": tree{"transport": tree{"generate": true, "perNode": true}, "http": tree{"generate": true}}},
		}},
	}, err
}

func (openSearch) Read(u *unstructured.Unstructured) (*View, error) {
	o, err := decode[openSearchObject](u)
	general := o.Spec.General
	v := &View{
		Name: o.Name, Version: general.Version, Warnings: o.renewalWarnings(),
		Service: Service{Name: general.ServiceName, Namespace: o.Namespace, Scheme: "http", Port: cmp.Or(general.HTTPPort, 9200)},
		Admin:   Admin{Secret: o.Name + "-admin-password", PasswordKey: KeyPassword},
	}
	if tls := o.Spec.Security.TLS.HTTP; tls.enabled() {
		secrets := []string{cmp.Or(tls.CASecret.Name, tls.Secret.Name)}
		v.Service.CertificateSecret = tls.Secret.Name
		if tls.Generate {
			secrets = []string{o.Name + "-http-cert", cmp.Or(tls.CASecret.Name, o.Name+"-ca")}
			v.Service.CertificateSecret = secrets[0]
			v.Service.OwnCA = tls.CASecret.Name == ""
		}
		v.Service.MayBePublic = !tls.Generate && tls.CASecret.Name == ""
		v.Service.Scheme = "https"
		v.Service.CAKey = KeyCA
		v.Service.CertificateKey = KeyCertificate
		v.Service.CASecrets = slices.DeleteFunc(secrets, func(s string) bool { return s == "" })
	}
	for _, p := range o.Spec.NodePools {
		size := string(p.DiskSize)
		if size == "" || size == "0" {
			size = openSearchDefaultSize
		}
		class := p.Persistence.PVC.StorageClass
		if p.Persistence.EmptyDir != nil {
			class = "an emptyDir"
		} else if p.Persistence.HostPath != nil {
			class = "a hostPath"
		}
		v.Pools = append(v.Pools, Pool{Name: p.Component, Count: p.Replicas, Roles: append([]string{}, p.Roles...), Size: size, Class: class})
	}
	v.Warnings = append(v.Warnings, openSearchRoleFaults(v)...)
	o.Status.describe(v)
	return v, err
}

// openSearchRoleFaults describes the roles that the operator accepts, and that give no working cluster.
func openSearchRoleFaults(v *View) []string {
	var faults []string
	for _, p := range v.Pools {
		if slices.ContainsFunc(p.Roles, isDataTier) && !p.has(roleData) {
			faults = append(faults, fmt.Sprintf("pool %q holds no data, since OpenSearch ignores Elastic's roles such as data_hot; give it the role data, and name the tier in config, as in node.attr.temp: hot", p.Name))
		}
	}
	if v.count(roleData) == 0 {
		faults = append(faults, noDataNode)
	}
	if v.count(roleMaster) == 1 {
		faults = append(faults, "a cluster with one manager loses its quorum when the OpenSearch operator removes the node that it starts clusters with; give the role cluster_manager to three nodes")
	}
	return faults
}

func (openSearch) check(want, have *View) error {
	var known []string
	if have != nil {
		known = openSearchRoleFaults(have)
	}
	for _, problem := range openSearchRoleFaults(want) {
		// A fault that the cluster has already must not block other edits.
		if !slices.Contains(known, problem) {
			return fault.Invalidf("%s", problem)
		}
	}
	for _, p := range want.Pools {
		if room := openSearchMaxSet - len(want.Name+"-"); len(p.Name) > room {
			return fault.Invalidf("the name of pool %q is too long: the OpenSearch operator has room for %d characters in this cluster; shorten it", p.Name, room)
		}
	}
	return nil
}
