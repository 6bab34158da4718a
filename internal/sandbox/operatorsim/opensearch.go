package operatorsim

import (
	"cmp"
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/providerappstack/provider-appstack/internal/sandbox/searchsim"
)

// oldOpenSearchGroup is simulated as operator 2.8, and the other group as 3.x.
const oldOpenSearchGroup = "opensearch.opster.io"

type named struct{ Name string }

type openSearchSpec struct {
	General struct {
		ServiceName, Version string
		HTTPPort             int
	}
	Security struct {
		Config struct{ AdminCredentialsSecret named }
		TLS    struct{ HTTP, Transport *openSearchTLS }
	}
	NodePools []struct {
		Component   string
		Replicas    int64
		Roles       []string
		DiskSize    resource.Quantity
		Persistence struct {
			EmptyDir, HostPath *struct{}
			PVC                struct{ StorageClass *string }
		}
	}
}

type openSearchTLS struct {
	Enabled                   *bool
	Generate, EnableHotReload bool
	Secret                    named
	Duration                  metav1.Duration
	RotateDaysBeforeExpiry    int
}

func (s openSearchSpec) secured() bool {
	http := s.Security.TLS.HTTP
	return http != nil && (http.Enabled == nil || *http.Enabled)
}

type openSearchStatus struct {
	Phase          string                `json:"phase"`
	Initialized    bool                  `json:"initialized,omitempty"`
	Health         string                `json:"health"`
	AvailableNodes int64                 `json:"availableNodes,omitempty"`
	Version        string                `json:"version,omitempty"`
	Components     []openSearchComponent `json:"componentsStatus"`
}

type openSearchComponent struct {
	Component   string   `json:"component"`
	Status      string   `json:"status"`
	Description string   `json:"description"`
	Conditions  []string `json:"conditions,omitempty"`
}

func reconcileOpenSearch(ctx context.Context, rec *reconciliation) error {
	err := rec.writeBack(ctx, nil, func(spec tree) { rewriteOpenSearch(spec, rec.kind.group == oldOpenSearchGroup) })
	spec, specErr := read[openSearchSpec](rec, "spec")
	old, statusErr := read[openSearchStatus](rec, "status")
	if err := errors.Join(err, specErr, statusErr); err != nil {
		return err
	}

	// The certificate has the cluster's name in every form, but the Service's name only without a namespace.
	names := append(serviceNames(rec.Name, rec.Namespace), rec.Name+"."+rec.Namespace+".svc.cluster.local", spec.General.ServiceName)
	options := searchsim.Options{Flavor: searchsim.OpenSearch, Version: spec.General.Version, Names: names}
	if !spec.secured() {
		options.Flavor, options.PlainHTTP = searchsim.Unsecured, true
	}
	rec.serve(spec.General.ServiceName, cmp.Or(spec.General.HTTPPort, httpPort), options)
	certified, certificateErr := rec.openSearchCertificates(ctx, spec, names)
	administered, adminErr := rec.openSearchAdmin(ctx, spec.Security.Config.AdminCredentialsSecret.Name)
	if err := errors.Join(certificateErr, adminErr, rec.openSearchClaims(ctx, spec)); err != nil {
		return err
	}

	// The phase and the version say nothing about the nodes.
	status := openSearchStatus{Phase: "RUNNING", Initialized: old.Initialized, Health: "unknown", Version: old.Version, Components: []openSearchComponent{}}
	running := rec.upgradeOpenSearch(spec, &status)
	works := !rec.certificatesExpired(spec) && spec.forms()
	if rec.run(certified && administered && works, cmp.Or(running, "3.2.0")) {
		status.Initialized, status.Health = true, "green"
		for _, pool := range spec.NodePools {
			status.AvailableNodes += pool.Replicas
		}
	}
	return report(ctx, rec, status)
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
			tls.omitEmpty("generate", "perNode", "enableHotReload")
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
func (rec *reconciliation) openSearchCertificates(ctx context.Context, spec openSearchSpec, names []string) (bool, error) {
	switch http := spec.Security.TLS.HTTP; {
	case !spec.secured():
		return true, nil
	case !http.Generate && http.Secret.Name == "":
		return false, nil
	case !http.Generate:
		certificate, err := rec.secret(ctx, http.Secret.Name)
		rec.present(certificate, true)
		return certificate != nil, err
	}
	ca := rec.server.Authority()
	caErr := rec.publish(ctx, rec.Name+"-ca", data{caKey: []byte(ca.CertPEM), "ca.key": []byte(ca.KeyPEM)})
	_, adminErr := rec.publishLeaves(ctx, rec.Name+"-admin-cert", ca, caKey, leaf{certKey, keyKey, "admin", nil})
	certificate, err := rec.publishLeaves(ctx, rec.Name+"-http-cert", ca, caKey, leaf{certKey, keyKey, rec.Name, names})
	if err == nil {
		rec.present(certificate, false)
	}
	return true, errors.Join(caErr, adminErr, err)
}

// openSearchAdmin reports false while the Secret that it should mirror is missing.
func (rec *reconciliation) openSearchAdmin(ctx context.Context, source string) (bool, error) {
	oldUser, oldPassword := rec.server.Admin()
	user, password := oldUser, oldPassword
	if source != "" {
		given, err := rec.secret(ctx, source)
		user, password = string(given["username"]), string(given["password"])
		if user == "" || password == "" {
			return false, err
		}
	} else if rec.kind.group == oldOpenSearchGroup {
		user, password = "admin", "admin"
	}
	if user != oldUser || password != oldPassword {
		// The security Job replaces the whole list of users.
		rec.server.ForgetUsers()
		rec.server.SetAdmin(user, password)
	}
	return true, rec.publish(ctx, rec.Name+"-admin-password", data{"username": []byte(user), "password": []byte(password)})
}

func (rec *reconciliation) openSearchClaims(ctx context.Context, spec openSearchSpec) error {
	prefix := "opensearch.org/"
	if rec.kind.group == oldOpenSearchGroup {
		prefix = "opster.io/"
	}
	for _, pool := range spec.NodePools {
		if pool.Replicas == 0 || pool.Persistence.EmptyDir != nil || pool.Persistence.HostPath != nil {
			continue
		}
		if pool.DiskSize.IsZero() {
			pool.DiskSize = resource.MustParse("30Gi")
		}
		labels := map[string]string{prefix + "opensearch-cluster": rec.Name, prefix + "opensearch-nodepool": pool.Component}
		if _, err := rec.claim(ctx, "data-"+rec.Name+"-"+pool.Component+"-0", labels, nil, volume(pool.DiskSize, pool.Persistence.PVC.StorageClass)); err != nil {
			return err
		}
	}
	return nil
}
