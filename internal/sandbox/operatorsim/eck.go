package operatorsim

import (
	"cmp"
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/providerappstack/provider-appstack/internal/sandbox/searchsim"
)

const (
	eckPrefix    = "elasticsearch.k8s.elastic.co/"
	eckDataClaim = "elasticsearch-data"
	eckMaxName   = 36
)

type eckSpec struct {
	Version                 string
	VolumeClaimDeletePolicy string
	Auth                    struct{ DisableElasticUser bool }
	HTTP                    struct{ TLS eckTLS }
	NodeSets                []eckNodeSet
}

type eckNodeSet struct {
	Name   string
	Count  int64
	Config struct {
		Flat   []string `json:"node.roles"`
		Nested struct {
			Roles []string
		} `json:"node"`
	}
	PodTemplate          corev1.PodTemplateSpec
	VolumeClaimTemplates []corev1.PersistentVolumeClaim
}

func (n eckNodeSet) hasMaster() bool {
	everyRole := n.Config.Flat == nil && n.Config.Nested.Roles == nil
	return n.Count > 0 && (everyRole || slices.Contains(slices.Concat(n.Config.Flat, n.Config.Nested.Roles), "master"))
}

type eckTLS struct {
	Certificate           struct{ SecretName string }
	SelfSignedCertificate struct{ Disabled bool }
}

func (t eckTLS) off() bool { return t.SelfSignedCertificate.Disabled && t.Certificate.SecretName == "" }

type eckStatus struct {
	Phase              string      `json:"phase,omitempty"`
	Health             string      `json:"health"`
	AvailableNodes     int64       `json:"availableNodes,omitempty"`
	Version            string      `json:"version,omitempty"`
	ObservedGeneration int64       `json:"observedGeneration"`
	Conditions         []condition `json:"conditions,omitempty"`
}

func reconcileECK(ctx context.Context, rec *reconciliation) error {
	err := rec.writeBack(ctx, map[string]string{
		eckPrefix + "cluster-uuid":               string(rec.uid),
		"eck.k8s.elastic.co/orchestration-hints": `{"no_transient_settings":true,"service_accounts":true}`,
	}, rewriteECK)
	spec, specErr := read[eckSpec](rec, "spec")
	old, statusErr := read[eckStatus](rec, "status")
	if err := errors.Join(err, specErr, statusErr); err != nil {
		return err
	}
	status := eckStatus{Phase: "ApplyingChanges", Health: "unknown", Version: old.Version, ObservedGeneration: rec.object.GetGeneration()}
	if len(rec.Name) > eckMaxName || !slices.ContainsFunc(spec.NodeSets, eckNodeSet.hasMaster) || !rec.keepsClaims(spec) {
		status.Phase = "Invalid"
		return report(ctx, rec, status)
	}

	service := rec.Name + "-es-http"
	rec.serve(service, httpPort, searchsim.Options{
		Flavor: searchsim.Elasticsearch, Version: spec.Version, Names: serviceNames(service, rec.Namespace), PlainHTTP: spec.HTTP.TLS.off(),
	})
	// Elasticsearch gets its certificates even with TLS off.
	certified, err := rec.eckCertificates(ctx, service, rec.server.Authority(), spec.HTTP.TLS)
	if err := errors.Join(err, rec.eckAdmin(ctx, spec), rec.eckClaims(ctx, spec)); err != nil {
		return err
	}

	nodeVersion := spec.Version
	if rec.stalled() {
		nodeVersion = cmp.Or(old.Version, spec.Version)
	}
	running := rec.run(certified, nodeVersion)
	complete := running && nodeVersion == spec.Version
	if complete {
		status.Phase = "Ready"
	}
	if running {
		status.Health, status.Version = "green", nodeVersion
		for _, set := range spec.NodeSets {
			status.AvailableNodes += set.Count
		}
	}
	reconciled := newCondition(old.Conditions, "ReconciliationComplete", complete)
	if running && !complete {
		reconciled.Message = "Nodes upgrade in progress"
	}
	status.Conditions = []condition{
		reconciled, newCondition(old.Conditions, "RunningDesiredVersion", complete), newCondition(old.Conditions, "ElasticsearchIsReachable", running),
	}
	return report(ctx, rec, status)
}

// keepsClaims stands in for ECK's webhook, which refuses to add or remove a claim template of a pool.
func (rec *reconciliation) keepsClaims(spec eckSpec) bool {
	byPool := map[string][]string{}
	for _, set := range spec.NodeSets {
		var names []string
		for _, claim := range set.VolumeClaimTemplates {
			names = append(names, claim.Name)
		}
		if before, existed := rec.claimNames[set.Name]; existed && !slices.Equal(before, names) {
			return false
		}
		byPool[set.Name] = names
	}
	rec.claimNames = byPool
	return true
}

func rewriteECK(spec tree) {
	spec.ensure("auth", "monitoring.logs", "monitoring.metrics", "updateStrategy.changeBudget", "transport.tls.certificateAuthorities")
	for _, layer := range []string{"http", "transport"} {
		spec.ensure(layer).ensure("service.metadata", "service.spec", "tls.certificate")
	}
	spec.omitEmpty("image", "serviceAccountName", "secureSettings", "volumeClaimDeletePolicy")
	spec.at("auth").omitEmpty("disableElasticUser", "roles", "fileRealm")
	spec.at("http.tls.selfSignedCertificate").omitEmpty("disabled", "subjectAltNames")
	for _, set := range spec.items("nodeSets") {
		set.fill("count", int64(0))
		set.omitEmpty("volumeClaimTemplates")
		if set.at("resources") != nil {
			set.resources("resources")
		}
		through[corev1.PodTemplateSpec](set.ensure("podTemplate"))
		for _, claim := range set.items("volumeClaimTemplates") {
			through[corev1.PersistentVolumeClaim](claim)
			delete(claim, "status")
		}
	}
}

// serviceNames leaves out the .cluster.local form, as ECK and OpenShift do.
func serviceNames(service, namespace string) []string {
	return []string{service, service + "." + namespace, service + "." + namespace + ".svc"}
}

// eckCertificates reports false while a user's certificate is missing.
func (rec *reconciliation) eckCertificates(ctx context.Context, service string, ca *searchsim.Authority, tls eckTLS) (bool, error) {
	var certificate data
	var err error
	name := tls.Certificate.SecretName
	if name != "" {
		certificate, err = rec.secret(ctx, name)
	} else if err = rec.publish(ctx, service+"-ca-internal", data{certKey: []byte(ca.CertPEM), keyKey: []byte(ca.KeyPEM)}); err == nil {
		certificate, err = rec.publishLeaves(ctx, service+"-certs-internal", ca, caKey, leaf{certKey, keyKey, service, serviceNames(service, rec.Namespace)})
	}
	if err != nil || len(certificate[certKey]) == 0 {
		return false, err
	}
	rec.present(certificate, name != "")
	public := data{certKey: certificate[certKey]}
	if len(certificate[caKey]) > 0 {
		public[caKey] = certificate[caKey]
	}
	return true, rec.publish(ctx, service+"-certs-public", public)
}

func (rec *reconciliation) eckAdmin(ctx context.Context, spec eckSpec) error {
	name := rec.Name + "-es-elastic-user"
	if spec.Auth.DisableElasticUser {
		return rec.unpublish(ctx, name)
	}
	user, password := rec.server.Admin()
	return rec.publish(ctx, name, data{user: []byte(password)})
}

func (rec *reconciliation) eckClaims(ctx context.Context, spec eckSpec) error {
	owners := rec.owner()
	if spec.VolumeClaimDeletePolicy == "DeleteOnScaledownOnly" {
		owners = nil
	}
	var wanted []string
	for _, set := range spec.NodeSets {
		claim, storage := eckDataClaim, volume(resource.MustParse("1Gi"), nil)
		ownVolume := slices.ContainsFunc(set.PodTemplate.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == eckDataClaim })
		needsClaim := !ownVolume || len(set.VolumeClaimTemplates) > 0
		if set.Count == 0 || !needsClaim {
			continue
		}
		if len(set.VolumeClaimTemplates) > 0 {
			claim, storage = set.VolumeClaimTemplates[0].Name, set.VolumeClaimTemplates[0].Spec
		}
		statefulSet := rec.Name + "-es-" + set.Name
		name := claim + "-" + statefulSet + "-0"
		wanted = append(wanted, name)
		labels := map[string]string{
			eckPrefix + "cluster-name": rec.Name, eckPrefix + "statefulset-name": statefulSet, "common.k8s.elastic.co/type": "elasticsearch",
		}
		if _, err := rec.claim(ctx, name, labels, owners, storage); err != nil {
			return err
		}
	}
	// Scaling down removes claims under either policy.
	return rec.prune(ctx, &corev1.PersistentVolumeClaimList{}, map[string]string{eckPrefix + "cluster-name": rec.Name}, wanted)
}
