package importer

import "testing"

func istioConversion(spec string) conversion {
	return conversion{file: "kind: IstioOperator\nspec: {" + spec + "}", options: Options{IstioVersion: "1.30.3"}}
}

func TestIstioChecks(t *testing.T) {
	fails := func(spec string, parts ...string) conversion {
		c := istioConversion(spec)
		c.err = parts
		return c
	}
	warns := func(spec string, warnings ...string) conversion {
		c := istioConversion(spec)
		c.warnings = warnings
		return c
	}
	checkAll(t, map[string]conversion{
		"Enum":         fails("meshConfig: {meshMTLS: {minProtocolVersion: TLSv1_3}}", "yaml:2:", "spec.meshConfig.meshMTLS.minProtocolVersion", "drop the whole meshConfig"),
		"Rule":         fails("values: {meshConfig: {trustDomain: 'spiffe://a'}}", "spec.values.meshConfig.trustDomain"),
		"Value":        fails("values: {global: {imagePullSecrets: [{name: a}]}}", "spec.values.global.imagePullSecrets[0]", "would exit"),
		"Unvalidated":  fails("unvalidatedValues: {global: {proxy: {tracer: jaeger}}}", "spec.unvalidatedValues.global.proxy.tracer"),
		"NoIstiod":     warns("profile: empty, meshConfig: {trustDomain: 'spiffe://a'}", "or set force"),
		"Affinity":     warns("values: {pilot: {affinity: {nodeAfinity: {}}}}", "spec.values.pilot.affinity.nodeAfinity: unknown field"),
		"OldComponent": warns("addonComponents: {kiali: {enabled: true}}", "spec.addonComponents: unknown field"),
		"OldValue":     warns("values: {global: {useMCP: false}}", "spec.values.global.useMCP: only the old operator took it"),
		"NewerField":   warns("meshConfig: {later: true}", "spec.meshConfig.later: unknown field"),
	})
}

func TestIstioSpellings(t *testing.T) {
	converts := func(spec, want, note string) conversion {
		c := istioConversion(spec)
		c.fields = fields{"spec.forProvider.istioOperator": "{" + want + "}"}
		c.notes = list(note)
		return c
	}
	pilot := func(k8s string) string { return "components: {pilot: {k8s: {" + k8s + "}}}" }
	metric := func(old, current string) conversion {
		return converts(pilot("hpaSpec: {metrics: [{"+old+"}]}"), pilot("hpaSpec: {metrics: [{"+current+"}]}"), "autoscaling/v2beta1")
	}
	checkAll(t, map[string]conversion{
		"SnakeCase":    converts(pilot("node_selector: {a_b: c}"), pilot("nodeSelector: {a_b: c}"), "k8s.node_selector: becomes nodeSelector"),
		"QuotedNumber": converts(pilot("replicaCount: '2'"), pilot("replicaCount: 2"), "loses its quotes"),
		"BareCPU": converts("values: {global: {proxy: {resources: {limits: {cpu: 2}}}}}",
			"values: {global: {proxy: {resources: {limits: {cpu: '2'}}}}}", "limits.cpu: gets quotes"),
		"Reference": converts(pilot("env: [{name: A, valueFrom: {secretKeyRef: {localObjectReference: {name: s}, key: k}}}]"),
			pilot("env: [{name: A, valueFrom: {secretKeyRef: {name: s, key: k}}}]"), "becomes name"),
		"Resource": metric("resource: {name: cpu, targetAverageUtilization: '80'}", "resource: {name: cpu, target: {type: Utilization, averageUtilization: 80}}"),
		"Pods":     metric("pods: {metricName: m, targetAverageValue: 1k}", "pods: {metric: {name: m}, target: {type: AverageValue, averageValue: 1k}}"),
		"Object": metric("object: {metricName: m, target: {kind: Service, name: s}, targetValue: 1k}",
			"object: {metric: {name: m}, describedObject: {kind: Service, name: s}, target: {type: Value, value: 1k}}"),
		"External": metric("external: {metricName: m, metricSelector: {matchLabels: {a: b}}, targetValue: 1k}",
			"external: {metric: {name: m, selector: {matchLabels: {a: b}}}, target: {type: Value, value: 1k}}"),
	})
}
