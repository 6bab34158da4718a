package render

import (
	"slices"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/providerappstack/provider-appstack/internal/lib/schema"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
	"github.com/providerappstack/provider-appstack/internal/mesh/istiod"
)

// A typedValue has the type of some values, which a chart's defaults do not show.
type typedValue struct {
	shape schema.Shape
	// paths are separated by white space. GATEWAY stands for the root of each gateway chart.
	paths string
}

// typedValues returns the values that the charts copy into Kubernetes' objects, or into the pods
// that istiod makes.
func typedValues() []typedValue {
	return []typedValue{
		{schema.For[corev1.Affinity](), "pilot.affinity cni.affinity ztunnel.affinity global.waypoint.affinity"},
		{schema.For[[]corev1.Toleration](), `pilot.tolerations cni.tolerations ztunnel.tolerations GATEWAY.tolerations global.defaultTolerations
			global.waypoint.tolerations global.waypoint.toleration`},
		{schema.For[[]corev1.TopologySpreadConstraint](), "pilot.topologySpreadConstraints global.waypoint.topologySpreadConstraints"},
		{schema.For[[]corev1.Volume](), "pilot.volumes ztunnel.volumes"},
		{schema.For[[]corev1.VolumeMount](), "pilot.volumeMounts ztunnel.volumeMounts"},
		{schema.For[[]corev1.EnvVar](), "pilot.envVarFrom"},
		{schema.For[[]corev1.Container](), "GATEWAY.additionalContainers"},
		{schema.For[corev1.SeccompProfile](), "pilot.seccompProfile cni.seccompProfile global.proxy.seccompProfile gateways.seccompProfile"},
		{schema.For[corev1.PodSecurityContext](), "gateways.securityContext"},
		{schema.For[corev1.Lifecycle](), "global.proxy.lifecycle"},
		{schema.For[corev1.ResourceRequirements](), `pilot.resources cni.resources ztunnel.resources GATEWAY.resources global.defaultResources
			global.proxy.resources global.proxy_init.resources global.waypoint.resources`},
		{schema.For[autoscalingv2.HorizontalPodAutoscalerBehavior](), "pilot.autoscaleBehavior"},
		{schema.For[[]metav1.LabelSelector](), "sidecarInjectorWebhook.neverInjectSelector sidecarInjectorWebhook.alwaysInjectSelector"},
		{schema.ListOf(schema.Scalar), "revisionTags base.excludedCRDs cni.excludeNamespaces GATEWAY.loadBalancerSourceRanges"},
		{schema.ListOf(schema.Object().With(schema.Scalar, "name secretName mountPath")), "GATEWAY.secretVolumes"},

		{choice("Always", "IfNotPresent", "Never"), "global.imagePullPolicy cni.pullPolicy ztunnel.imagePullPolicy"},
		{choice("ClusterIP", "NodePort", "LoadBalancer", "ExternalName"), "GATEWAY.type"},
		{choice("Cluster", "Local"), "GATEWAY.externalTrafficPolicy"},
		{choice("SingleStack", "PreferDualStack", "RequireDualStack"), "global.ipFamilyPolicy pilot.ipFamilyPolicy GATEWAY.ipFamilyPolicy"},
		{schema.ListOf(choice("IPv4", "IPv6")), "global.ipFamilies pilot.ipFamilies GATEWAY.ipFamilies"},
		{choice("Never", "IfNeeded"), "sidecarInjectorWebhook.reinvocationPolicy"},
		{choice("Fail", "Ignore"), "base.validationFailurePolicy"},
		// With any other word, istiod injects no pod.
		{choice("enabled", "disabled"), "global.proxy.autoInject"},
	}
}

// choice is one of some words, or empty for the default.
func choice(words ...string) schema.Shape {
	return schema.Leaf("one of "+strings.Join(words, ", "), func(value any) bool {
		word, isText := value.(string)
		return isText && (word == "" || slices.Contains(words, word))
	})
}

func (t typedValue) expandedPaths() []string {
	var all []string
	for path := range strings.FieldsSeq(t.paths) {
		field, ofGateway := strings.CutPrefix(path, "GATEWAY")
		if ofGateway {
			all = append(all, ingress.root+field, egress.root+field)
		} else {
			all = append(all, path)
		}
	}
	return all
}

// checkValues finds unknown values, and those of the wrong type. It follows checkIstiodValues,
// which has more to say about a value that both find.
func (r *render) checkValues() {
	values := tree.Get[tree.Map](r.given, "values")
	if len(values) == 0 {
		return
	}
	var problems []schema.Problem
	if r.release != nil {
		problems = valuesShape(r.release).Check(values, "")
	}
	for _, t := range typedValues() {
		for _, path := range t.expandedPaths() {
			problems = append(problems, t.shape.Check(tree.Get[any](values, path), path)...)
		}
	}
	for _, p := range problems {
		if _, reported := r.reported[p.Path]; !reported {
			r.invalidf(tree.Field("values", p.Path), "%s", p.Message)
			r.reported[p.Path] = istiod.Invalid
		}
	}
}
