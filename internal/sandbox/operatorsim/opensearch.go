package operatorsim

import (
	"cmp"
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/providerappstack/provider-appstack/internal/sandbox/searchsim"
)

// oldOpenSearchGroup is played as operator 2.8, and the other group as 3.x.
const oldOpenSearchGroup = "opensearch.opster.io"

type named struct{ Name string }

type openSearchSpec struct {
	General struct {
		ServiceName, Version string
		HTTPPort             int
	}
	Security struct {
		Config struct{ AdminCredentialsSecret named }
		TLS    struct {
			HTTP *struct {
				Enabled  *bool
				Generate bool
				Secret   named
			}
		}
	}
	NodePools []struct {
		Component   string
		Replicas    int64
		DiskSize    resource.Quantity
		Persistence struct {
			EmptyDir, HostPath *struct{}
			PVC                struct{ StorageClass *string }
		}
	}
}

func (s openSearchSpec) secured() bool {
	http := s.Security.TLS.HTTP
	return http != nil && (http.Enabled == nil || *http.Enabled)
}

type openSearchStatus struct {
	Phase          string     `json:"phase"`
	Initialized    bool       `json:"initialized,omitempty"`
	Health         string     `json:"health"`
	AvailableNodes int64      `json:"availableNodes,omitempty"`
	Version        string     `json:"version,omitempty"`
	Components     []struct{} `json:"componentsStatus"`
}

func reconcileOpenSearch(ctx context.Context, p *pass) error {
	err := p.writeBack(ctx, nil, func(spec tree) { rewriteOpenSearch(spec, p.kind.group == oldOpenSearchGroup) })
	spec, specErr := read[openSearchSpec](p, "spec")
	old, statusErr := read[openSearchStatus](p, "status")
	if err := errors.Join(err, specErr, statusErr); err != nil {
		return err
	}

	// The certificate has the Service's name only bare, unless that is the cluster's too.
	names := append(serviceNames(p.Name, p.Namespace), p.Name+"."+p.Namespace+".svc.cluster.local", spec.General.ServiceName)
	options := searchsim.Options{Flavor: searchsim.OpenSearch, Version: spec.General.Version, Names: names}
	if !spec.secured() {
		options.Flavor, options.PlainHTTP = searchsim.Unsecured, true
	}
	p.serve(spec.General.ServiceName, cmp.Or(spec.General.HTTPPort, httpPort), options)
	certified, certificateErr := p.openSearchCertificates(ctx, spec, names)
	administered, adminErr := p.openSearchAdmin(ctx, spec.Security.Config.AdminCredentialsSecret.Name)
	if err := errors.Join(certificateErr, adminErr, p.openSearchClaims(ctx, spec)); err != nil {
		return err
	}

	// The phase and the version say nothing about the nodes.
	status := openSearchStatus{Phase: "RUNNING", Initialized: old.Initialized, Health: "unknown", Version: spec.General.Version, Components: []struct{}{}}
	if p.run(certified && administered, cmp.Or(spec.General.Version, "3.2.0")) {
		status.Initialized, status.Health = true, "green"
		for _, pool := range spec.NodePools {
			status.AvailableNodes += pool.Replicas
		}
	}
	return report(ctx, p, status)
}

func rewriteOpenSearch(spec tree, old bool) {
	spec.resources("bootstrap.resources", "dashboards.resources")
	spec.ensure("initHelper", "dashboards.service", "dashboards.opensearchCredentialsSecret")
	spec.ensure("confMgmt").fill("smartScaler", false)
	spec.at("dashboards").fill("version", "")
	spec.at("dashboards").omitEmpty("enable")
	spec.at("general").omitEmpty("drainDataNodes", "additionalConfig", "pluginsList", "serviceAccount")
	for _, path := range []string{"security.tls.http", "security.tls.transport", "dashboards.tls"} {
		if tls := spec.at(path); tls != nil {
			tls.ensure("secret", "caSecret")
			tls.omitEmpty("generate", "perNode")
			tls.duration("duration")
		}
	}
	pools := spec.items("nodePools")
	for _, pool := range pools {
		pool.resources("resources")
		pool.omitEmpty("jvm", "additionalConfig", "labels", "annotations", "nodeSelector", "tolerations", "env")
	}
	if old {
		spec.at("dashboards").fill("replicas", int64(0))
		return
	}
	// 3.x made diskSize a quantity, which is never omitted.
	for _, pool := range append(pools, spec.at("bootstrap")) {
		pool.fill("diskSize", "0")
		pool.quantity("diskSize")
	}
}

// openSearchCertificates reports false while a user's certificate is missing.
func (p *pass) openSearchCertificates(ctx context.Context, spec openSearchSpec, names []string) (bool, error) {
	switch http := spec.Security.TLS.HTTP; {
	case !spec.secured():
		return true, nil
	case !http.Generate && http.Secret.Name == "":
		return false, nil
	case !http.Generate:
		certificate, err := p.secret(ctx, http.Secret.Name)
		p.present(certificate, true)
		return certificate != nil, err
	}
	ca := p.server.Authority()
	caErr := p.publish(ctx, p.Name+"-ca", data{caKey: []byte(ca.CertPEM), "ca.key": []byte(ca.KeyPEM)})
	_, adminErr := p.publishLeaves(ctx, p.Name+"-admin-cert", ca, caKey, leaf{certKey, keyKey, "admin", nil})
	certificate, err := p.publishLeaves(ctx, p.Name+"-http-cert", ca, caKey, leaf{certKey, keyKey, p.Name, names})
	if err == nil {
		p.present(certificate, false)
	}
	return true, errors.Join(caErr, adminErr, err)
}

// openSearchAdmin reports false while the Secret that it should mirror is missing.
func (p *pass) openSearchAdmin(ctx context.Context, source string) (bool, error) {
	oldUser, oldPassword := p.server.Admin()
	user, password := oldUser, oldPassword
	if source != "" {
		given, err := p.secret(ctx, source)
		user, password = string(given["username"]), string(given["password"])
		if user == "" || password == "" {
			return false, err
		}
	} else if p.kind.group == oldOpenSearchGroup {
		user, password = "admin", "admin"
	}
	if user != oldUser || password != oldPassword {
		// The security Job replaces the whole list of users.
		p.server.ForgetUsers()
		p.server.SetAdmin(user, password)
	}
	return true, p.publish(ctx, p.Name+"-admin-password", data{"username": []byte(user), "password": []byte(password)})
}

func (p *pass) openSearchClaims(ctx context.Context, spec openSearchSpec) error {
	prefix := "opensearch.org/"
	if p.kind.group == oldOpenSearchGroup {
		prefix = "opster.io/"
	}
	for _, pool := range spec.NodePools {
		if pool.Replicas == 0 || pool.Persistence.EmptyDir != nil || pool.Persistence.HostPath != nil {
			continue
		}
		if pool.DiskSize.IsZero() {
			pool.DiskSize = resource.MustParse("30Gi")
		}
		labels := map[string]string{prefix + "opensearch-cluster": p.Name, prefix + "opensearch-nodepool": pool.Component}
		if _, err := p.claim(ctx, "data-"+p.Name+"-"+pool.Component+"-0", labels, nil, volume(pool.DiskSize, pool.Persistence.PVC.StorageClass)); err != nil {
			return err
		}
	}
	return nil
}
