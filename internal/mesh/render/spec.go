package render

import (
	"encoding/json"
	"strings"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"

	"github.com/providerappstack/provider-appstack/internal/lib/schema"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

// An operator is an IstioOperator's spec. K is the type of a component's k8s field. That field is
// validated as kubernetesFields, but applied as a tree, in which absent, zero and null differ.
type operator[K any] struct {
	Profile              string         `json:"profile"`
	InstallPackagePath   string         `json:"installPackagePath"`
	Hub                  string         `json:"hub"`
	Tag                  stringOrNumber `json:"tag"`
	Namespace            string         `json:"namespace"`
	Revision             stringOrNumber `json:"revision"`
	CompatibilityVersion stringOrNumber `json:"compatibilityVersion"`
	MeshConfig           tree.Map       `json:"meshConfig"`
	Values               tree.Map       `json:"values"`
	UnvalidatedValues    tree.Map       `json:"unvalidatedValues"`

	Components struct {
		Base            *component[K] `json:"base"`
		Pilot           *component[K] `json:"pilot"`
		CNI             *component[K] `json:"cni"`
		Ztunnel         *component[K] `json:"ztunnel"`
		IngressGateways []gateway[K]  `json:"ingressGateways"`
		EgressGateways  []gateway[K]  `json:"egressGateways"`
		// IstiodRemote does nothing since Istio 1.24.
		IstiodRemote *component[K] `json:"istiodRemote"`
	} `json:"components"`
}

type component[K any] struct {
	Enabled    *bool          `json:"enabled"`
	Namespace  string         `json:"namespace"`
	Hub        string         `json:"hub"`
	Tag        stringOrNumber `json:"tag"`
	Kubernetes K              `json:"k8s"`
}

type gateway[K any] struct {
	component[K]
	Name  string            `json:"name"`
	Label map[string]string `json:"label"`
}

type kubernetesFields struct {
	Affinity            corev1.Affinity                           `json:"affinity"`
	Env                 []corev1.EnvVar                           `json:"env"`
	HPASpec             autoscalingv2.HorizontalPodAutoscalerSpec `json:"hpaSpec"`
	ImagePullPolicy     string                                    `json:"imagePullPolicy"`
	NodeSelector        map[string]string                         `json:"nodeSelector"`
	PodAnnotations      map[string]string                         `json:"podAnnotations"`
	PodDisruptionBudget policyv1.PodDisruptionBudgetSpec          `json:"podDisruptionBudget"`
	PriorityClassName   string                                    `json:"priorityClassName"`
	ReadinessProbe      corev1.Probe                              `json:"readinessProbe"`
	ReplicaCount        uint32                                    `json:"replicaCount"`
	Resources           corev1.ResourceRequirements               `json:"resources"`
	SecurityContext     corev1.PodSecurityContext                 `json:"securityContext"`
	Service             corev1.ServiceSpec                        `json:"service"`
	ServiceAnnotations  map[string]string                         `json:"serviceAnnotations"`
	Strategy            appsv1.DeploymentStrategy                 `json:"strategy"`
	Tolerations         []corev1.Toleration                       `json:"tolerations"`
	VolumeMounts        []corev1.VolumeMount                      `json:"volumeMounts"`
	Volumes             []corev1.Volume                           `json:"volumes"`
	Overlays            []objectOverlay                           `json:"overlays"`
}

type objectOverlay struct {
	// APIVersion is ignored, as it is by istioctl.
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Name       string `json:"name"`
	Patches    []struct {
		Path  string `json:"path"`
		Value any    `json:"value"`
	} `json:"patches"`
}

// A stringOrNumber is text that users also write as a number. Any other value is kept as JSON,
// which then fails the validation of a tag, a revision or a version.
type stringOrNumber string

func (w *stringOrNumber) UnmarshalJSON(encoded []byte) error {
	if json.Unmarshal(encoded, (*string)(w)) != nil {
		*w = stringOrNumber(encoded)
	}
	return nil
}

var (
	strictShape = sync.OnceValue(schema.For[operator[kubernetesFields]])
	// A spec that does not fit neededShape cannot be read, even with force.
	neededShape = sync.OnceValue(schema.For[operator[tree.Map]])
)

// sections lists, for each path, the keys that the charts require. Under other keys, null still
// clears a default.
var sections = map[string]string{
	"components":        "base pilot cni ztunnel",
	"meshConfig":        "defaultConfig",
	"values":            "base global pilot cni ztunnel gateways meshConfig sidecarInjectorWebhook telemetry istiodRemote experimental",
	"values.meshConfig": "defaultConfig",
	"values.global":     "proxy proxy_init logging multiCluster sds sts istiod networkPolicy defaultPodDisruptionBudget",
	"values.pilot":      "cni taint",
	"values.cni":        "ambient repair resourceQuotas",
	"values.telemetry":  "v2",
	"values.gateways":   "istio-ingressgateway istio-egressgateway",
}

// dropEmptySections removes each section whose value is null. The null would erase the profile's
// whole section, and every chart would fail.
func dropEmptySections(spec tree.Map) {
	drop := func(m tree.Map, keys string) {
		for key := range strings.FieldsSeq(keys) {
			if m[key] == nil {
				delete(m, key)
			}
		}
	}
	drop(spec, "hub tag components values")
	for path, keys := range sections {
		drop(tree.Get[tree.Map](spec, path), keys)
	}
}

// resolveAliases renames the field that Istio's schema and its chart spell differently. If both
// are given, the chart's spelling wins.
func resolveAliases(spec tree.Map) {
	const alias, name = "resource_quotas", "resourceQuotas"
	values := tree.Get[tree.Map](spec, "values.cni")
	aliased, given := values[alias]
	if !given {
		return
	}
	delete(values, alias)
	if values[name] != nil {
		aliased = tree.Merge(tree.Map{name: aliased}, tree.Map{name: values[name]})[name]
	}
	values[name] = aliased
}
