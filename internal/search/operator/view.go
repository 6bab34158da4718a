package operator

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/providerappstack/provider-appstack/internal/lib/text"
)

// maxCause bounds the text that is quoted from an operator's status.
const maxCause = 500

// A View is an operator's object in terms that all operators share.
type View struct {
	Name    string
	Version string
	Pools   []Pool
	Service Service
	// Admin is zero if the cluster has no administrator's password.
	Admin Admin

	// Running is the lowest version that a node runs, and empty until one does.
	Running   string
	Health    string
	Available int32
	// Workloads, if set, is the label of the Deployments and StatefulSets from which Available is counted.
	Workloads string
	// Pending says why the operator has not finished, and Rejection why it rejects the spec.
	Pending, Rejection string
	// Change is an upgrade, a restart or a removal that is under way.
	Change string
	// Cause is the operator's own account of what holds it up.
	Cause string
	// Warnings say what will fail later.
	Warnings []string

	redundancy string
	// recorded is the version below which the OpenSearch operator refuses to go.
	recorded string
}

// A condition is one in an operator's status.
type condition struct {
	Type    string                 `json:"type"`
	Status  metav1.ConditionStatus `json:"status"`
	Reason  string                 `json:"reason"`
	Message string                 `json:"message"`
}

// A Pool is a group of identical nodes. Nil Roles means every role.
type Pool struct {
	Name        string
	Count       int32
	Roles       []string
	Size, Class string

	// id, if set, identifies the pool in place of its name.
	id string
	// claims are the names of the volume claim templates of a pool of ECK's.
	claims []string
	// set is the StatefulSet of a pool of OpenShift's, if it has one.
	set *statefulSet
}

type statefulSet struct {
	name string
	pods int32
}

// A Service is how a cluster or a Kibana is reached from within Kubernetes.
type Service struct {
	Name, Namespace, Scheme, Path string
	Port                          int32
	// CASecrets may hold the CA under CAKey; the first that exists counts.
	CASecrets []string
	CAKey     string
	// OwnCA says that the operator has generated the CA, which so vouches for nothing else.
	OwnCA bool
	// MayBePublic says that the user has supplied the certificate and named no CA for it.
	MayBePublic bool
	// CertificateSecret holds the server's certificate under CertificateKey.
	CertificateSecret, CertificateKey string
}

// URL uses the form of the host that every operator's certificate covers.
func (s Service) URL() string {
	return fmt.Sprintf("%s://%s.%s.svc:%d%s", s.Scheme, s.Name, s.Namespace, s.Port, s.Path)
}

// Admin locates the administrator's login. Without a User, that is under the key username.
type Admin struct{ Secret, User, PasswordKey string }

// Desired returns the number of nodes that the object asks for.
func (v *View) Desired() int32 { return v.count("") }

// count returns the number of nodes with a role, or of all.
func (v *View) count(role string) int32 {
	var n int32
	for _, p := range v.Pools {
		if role == "" || p.has(role) {
			n += p.Count
		}
	}
	return n
}

// Unready says why the cluster is not ready, or returns "" if it is.
func (v *View) Unready() string {
	state := v.Pending
	if v.Available == 0 || v.Available < v.Desired() {
		state = fmt.Sprintf("%d of %d nodes are available", v.Available, v.Desired())
	}
	unready := cmp.Or(v.Rejection, join(v.Change, state))
	if unready == "" || v.Cause == "" {
		return unready
	}
	return unready + "; the operator reports: " + text.Shorten(v.Cause, maxCause)
}

// noteChange sets Change, unless there is one already.
func (v *View) noteChange(change string) { v.Change = cmp.Or(v.Change, change) }

// noteCause sets Cause, unless there is one already.
func (v *View) noteCause(cause string) { v.Cause = cmp.Or(v.Cause, cause) }

func upgrading(from, to string) string { return "upgrading from " + from + " to " + to }

// join makes one message of the parts that are not empty.
func join(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "; ")
}

// Serving reports whether the cluster can answer, as it can during a rolling change.
func (v *View) Serving() bool { return v.Available > 0 && v.Running != "" }

// unhealthy describes a health that is neither green nor yellow, and returns "" otherwise.
func unhealthy(health string) string {
	if health == "green" || health == "yellow" {
		return ""
	}
	return "the cluster's health is " + cmp.Or(health, "unknown")
}
