package operatorsim

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/providerappstack/provider-appstack/internal/sandbox/searchsim"
)

const (
	certManagement   = "logging.openshift.io/elasticsearch-cert-management"
	clientCertPrefix = "logging.openshift.io/elasticsearch-cert."
	openShiftVersion = "6.8.1"
	maxMasters       = 3
)

type openShiftSpec struct {
	ManagementState, RedundancyPolicy string
	NodeSpec                          struct{ Image string }
	Nodes                             []openShiftPool
}

type openShiftPool struct {
	Roles     []string
	NodeCount int32
	GenUUID   string
	Storage   struct {
		Size             *resource.Quantity
		StorageClassName *string
	}
}

type openShiftStatus struct {
	Cluster struct {
		Status              string `json:"status"`
		NumNodes            int32  `json:"numNodes"`
		NumDataNodes        int32  `json:"numDataNodes"`
		ActivePrimaryShards int32  `json:"activePrimaryShards"`
		ActiveShards        int32  `json:"activeShards"`
		InitializingShards  int32  `json:"initializingShards"`
		RelocatingShards    int32  `json:"relocatingShards"`
		UnassignedShards    int32  `json:"unassignedShards"`
		PendingTasks        int32  `json:"pendingTasks"`
	} `json:"cluster"`
	Nodes      []openShiftNode                `json:"nodes,omitempty"`
	Pods       map[string]map[string][]string `json:"pods"`
	Conditions []condition                    `json:"conditions,omitempty"`
}

type openShiftNode struct {
	DeploymentName  string `json:"deploymentName,omitempty"`
	StatefulSetName string `json:"statefulSetName,omitempty"`
	UpgradeStatus   struct {
		UnderUpgrade string `json:"underUpgrade,omitempty"`
	} `json:"upgradeStatus"`
}

// problems maps the types of the conditions that hold to their messages.
type problems map[string]string

func reconcileOpenShift(ctx context.Context, rec *reconciliation) error {
	if tree(rec.object.Object).at("spec")["managementState"] == "Unmanaged" {
		return nil
	}
	err := rec.writeBack(ctx, nil, rewriteOpenShift)
	spec, specErr := read[openShiftSpec](rec, "spec")
	old, statusErr := read[openShiftStatus](rec, "status")
	if err := errors.Join(err, specErr, statusErr); err != nil {
		return err
	}
	rec.serve(rec.Name, httpPort, searchsim.Options{Flavor: searchsim.OpenShift, Names: serviceNames(rec.Name, rec.Namespace)})
	certified, err := rec.openShiftCertificates(ctx)
	if err != nil {
		return err
	}

	// An invalid spec stops changes to the nodes, and leaves those that exist running.
	found := spec.validate(rec.Name, old.Nodes)
	tooFast := old.dataNodes()-spec.count("data") > rec.shards.replicas
	switch {
	case len(found) > 0:
	case tooFast && rec.flaps():
		found["InvalidRedundancy"] = "more data nodes would go than an index has replicas"
	case !tooFast:
		if err := errors.Join(rec.openShiftWorkloads(ctx, spec), rec.openShiftClaims(ctx, spec, found)); err != nil {
			return err
		}
	}
	if spec.NodeSpec.Image != "" {
		found["CustomImageIgnored"] = "the operator chooses the image"
	}
	status, err := rec.runWorkloads(ctx, certified)
	if err != nil {
		return err
	}
	if rec.restarting() && len(status.Nodes) > 0 {
		status.Nodes[0].UpgradeStatus.UnderUpgrade = "True"
	}
	for _, name := range slices.Sorted(maps.Keys(found)) {
		c := newCondition(old.Conditions, name, true)
		c.Reason, c.Message = "Invalid Settings", found[name]
		status.Conditions = append(status.Conditions, c)
	}
	return report(ctx, rec, status)
}

func (s openShiftStatus) dataNodes() (nodes int32) {
	for _, node := range s.Nodes {
		if node.DeploymentName != "" {
			nodes++
		}
	}
	return nodes
}

// restarting reports whether a change to nodeSpec has yet to reach the pods.
func (rec *reconciliation) restarting() bool {
	settings, _ := json.Marshal(tree(rec.object.Object).at("spec.nodeSpec")) //nolint:errchkjson // It came from JSON.
	if rec.nodeSettings == "" || !rec.stalled() {
		rec.nodeSettings = string(settings)
	}
	return rec.nodeSettings != string(settings)
}

func rewriteOpenShift(spec tree) {
	pools := spec.items("nodes")
	for _, pool := range pools {
		pool.fill("genUUID", strings.ToLower(rand.Text()[:8]))
		pool.fill("nodeCount", int64(0))
		pool.ensure("storage").quantity("size")
	}
	for _, node := range append(pools, spec.ensure("nodeSpec")) {
		node.resources("resources", "proxyResources")
		node.omitEmpty("image", "nodeSelector", "tolerations")
	}
}

func (s openShiftSpec) count(role string) (nodes int32) {
	for _, pool := range s.Nodes {
		if slices.Contains(pool.Roles, role) {
			nodes += pool.NodeCount
		}
	}
	return nodes
}

func (s openShiftSpec) validate(cluster string, known []openShiftNode) problems {
	found := problems{}
	if masters := s.count("master"); masters < 1 || masters > maxMasters {
		found["InvalidMasters"] = "there must be 1 to 3 masters"
	}
	if s.count("data") < 1 {
		found["InvalidData"] = "no node holds data"
	}
	if s.RedundancyPolicy != "ZeroRedundancy" && s.count("data") < 2 {
		found["InvalidRedundancy"] = "this redundancy needs more data nodes"
	}
	for _, node := range known {
		// The operator splits names on hyphens, so it loses an ID that has one.
		parts := strings.Split(strings.TrimPrefix(node.DeploymentName+node.StatefulSetName, cluster+"-"), "-")
		if len(parts) > 1 && !slices.ContainsFunc(s.Nodes, func(pool openShiftPool) bool { return pool.GenUUID == parts[1] }) {
			found["InvalidUUID"] = "the spec has lost the genUUID " + parts[1] + ", which nodes still have"
		}
	}
	return found
}

// openShiftCertificates reports false while the Secret that the nodes mount is missing.
func (rec *reconciliation) openShiftCertificates(ctx context.Context) (bool, error) {
	annotations := rec.object.GetAnnotations()
	if annotations[certManagement] != "true" {
		given, err := rec.secret(ctx, rec.Name)
		return given != nil, err
	}
	ca := rec.server.Authority()
	_, err := rec.publishLeaves(ctx, rec.Name, ca, "admin-ca",
		leaf{"admin-cert", "admin-key", "system.admin", nil},
		leaf{"elasticsearch.crt", "elasticsearch.key", "elasticsearch", nil},
		leaf{"logging-es.crt", "logging-es.key", "logging-es", serviceNames(rec.Name, rec.Namespace)},
	)
	failures := []error{err, rec.publish(ctx, "signing-"+rec.Name, data{"cert": []byte(ca.CertPEM), "key": []byte(ca.KeyPEM)})}
	for annotation, cn := range annotations {
		if secret, asked := strings.CutPrefix(annotation, clientCertPrefix); asked {
			_, err := rec.publishLeaves(ctx, secret, ca, "ca-bundle.crt", leaf{certKey, keyKey, cn, nil})
			failures = append(failures, err)
		}
	}
	return true, errors.Join(failures...)
}

func (rec *reconciliation) openShiftClaims(ctx context.Context, spec openShiftSpec, found problems) error {
	for _, pool := range spec.Nodes {
		workloads, storage := pool.workloads(rec.Name), pool.Storage
		if storage.Size == nil || len(workloads) == 0 {
			continue
		}
		claim, err := rec.claim(ctx, rec.Name+"-"+workloads[0], map[string]string{"logging-cluster": rec.Name}, nil, volume(*storage.Size, storage.StorageClassName))
		if err != nil {
			return err
		}
		if !claim.Spec.Resources.Requests.Storage().Equal(*storage.Size) {
			found["StorageSizeChangeIgnored"] = "volumes keep their size"
		}
		if class := storage.StorageClassName; class != nil && !reflect.DeepEqual(class, claim.Spec.StorageClassName) {
			found["StorageClassNameChangeIgnored"] = "volumes keep their class"
		}
	}
	return nil
}
