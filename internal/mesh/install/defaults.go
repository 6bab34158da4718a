package install

import (
	"regexp"
	"slices"
	"strings"

	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

// A serverDefault is the value, as JSON, that the API server gives a field that is not set.
type serverDefault struct {
	path  *regexp.Regexp
	value string
}

func defaultAt(path, value string) serverDefault {
	return serverDefault{regexp.MustCompile(`(^|\.)(` + path + `)$`), value}
}

var (
	// serverDefaults are those of the kinds that Istio's charts render. Only the API server has the
	// functions that set them. One that is missing here is reported as a removal, so none is hidden.
	serverDefaults = []serverDefault{
		defaultAt(`spec\.(replicas|minReplicas)`, `1`),
		defaultAt(`spec\.progressDeadlineSeconds`, `600`),
		defaultAt(`spec\.revisionHistoryLimit`, `10`),
		defaultAt(`(strategy|updateStrategy)\.type`, `"RollingUpdate"`),
		defaultAt(`strategy\.rollingUpdate\.(maxSurge|maxUnavailable)`, `"25%"`),
		defaultAt(`updateStrategy\.rollingUpdate\.maxSurge`, `0`),
		defaultAt(`updateStrategy\.rollingUpdate\.maxUnavailable`, `1`),
		defaultAt(`spec\.dnsPolicy`, `"ClusterFirst"`),
		defaultAt(`spec\.restartPolicy`, `"Always"`),
		defaultAt(`spec\.schedulerName`, `"default-scheduler"`),
		defaultAt(`spec\.terminationGracePeriodSeconds`, `30`),
		defaultAt(`terminationMessagePath`, `"/dev/termination-log"`),
		defaultAt(`terminationMessagePolicy`, `"File"`),
		defaultAt(`\w+Probe\.(timeoutSeconds|successThreshold)`, `1`),
		defaultAt(`\w+Probe\.periodSeconds`, `10`),
		defaultAt(`\w+Probe\.failureThreshold`, `3`),
		defaultAt(`httpGet\.scheme`, `"HTTP"`),
		defaultAt(`httpGet\.path`, `"/"`),
		defaultAt(`defaultMode`, `420`),
		defaultAt(`ports\[[^]]*\]\.protocol`, `"TCP"`),
		defaultAt(`spec\.type`, `"ClusterIP"`),
		defaultAt(`spec\.sessionAffinity`, `"None"`),
		defaultAt(`spec\.(internal|external)TrafficPolicy`, `"Cluster"`),
		defaultAt(`spec\.allocateLoadBalancerNodePorts`, `true`),
		defaultAt(`spec\.metrics`, `[{"resource":{"name":"cpu","target":{"averageUtilization":80,"type":"Utilization"}},"type":"Resource"}]`),
		defaultAt(`webhooks\[[^]]*\]\.matchPolicy`, `"Equivalent"`),
		defaultAt(`webhooks\[[^]]*\]\.timeoutSeconds`, `10`),
		defaultAt(`reinvocationPolicy`, `"Never"`),
		defaultAt(`failurePolicy`, `"Fail"`),
		defaultAt(`clientConfig\.service\.port`, `443`),
		defaultAt(`spec\.conversion\.strategy`, `"None"`),
	}

	// derivedPath matches what the API server derives from other fields, or keeps once it is allocated.
	derivedPath = regexp.MustCompile(`^(spec\.(clusterIPs?|ipFamilies|ipFamilyPolicy|healthCheckNodePort|ports\[[^]]*\]\.nodePort` +
		`|template\.spec\.serviceAccount|names\.(listKind|singular))|metadata\.annotations\.deprecated\.daemonset\.template\.generation|status)$`)
)

// comesBack reports whether the API server would give a field the same value after an apply that
// lacks it. An installer that creates objects without an apply, as Helm 3 does, manages every default.
func comesBack(path string, live any, parent tree.Map) bool {
	switch {
	case derivedPath.MatchString(path):
		return true
	case strings.HasSuffix(path, "].targetPort"):
		return live == parent["port"]
	case strings.HasSuffix(path, "].imagePullPolicy"):
		return live == defaultPullPolicy(tree.Get[string](parent, "image"))
	default:
		return slices.ContainsFunc(serverDefaults, func(d serverDefault) bool { return d.path.MatchString(path) && d.value == encode(live) })
	}
}

func defaultPullPolicy(image string) string {
	name := image[strings.LastIndex(image, "/")+1:]
	if strings.HasSuffix(name, ":latest") || !strings.Contains(name, ":") {
		return "Always"
	}
	return "IfNotPresent"
}
