package install

import (
	"testing"

	"github.com/providerappstack/provider-appstack/internal/lib/drift"
)

func TestCompare(t *testing.T) {
	pod := func(spec string) string { return `{apiVersion: v1, kind: Pod, spec: {` + spec + `}}` }
	service := func(spec string) string { return `{apiVersion: v1, kind: Service, spec: {` + spec + `}}` }
	account := func(secrets string) string {
		return `{apiVersion: v1, kind: ServiceAccount, imagePullSecrets: [` + secrets + `]}`
	}
	finalizers := func(names string) string {
		return `{apiVersion: v1, kind: Pod, metadata: {finalizers: [` + names + `]}}`
	}
	policy := func(constraints string) string {
		return `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, spec: {matchConstraints: {` + constraints + `}}}`
	}
	variable := func(source string) string {
		return pod(`containers: [{name: a, env: [{name: V, valueFrom: {` + source + `}}]}]`)
	}
	for name, tc := range map[string]struct{ want, have, says string }{
		"OthersFields": {`{a: {b: 1}}`, `{a: {b: 1, c: 2}, d: 3}`, ""},
		"Blanks":       {`{a: "", b: false, c: [], d: {}, e: {f: 0}}`, `{}`, ""},
		"KeptFalse": {
			pod(`containers: [{name: a, securityContext: {allowPrivilegeEscalation: false}}]`), pod(`containers: [{name: a}]`),
			"spec.containers[a].securityContext.allowPrivilegeEscalation: want false, have none",
		},
		"KeptZero":         {pod(`securityContext: {runAsUser: 0}`), pod(``), "spec.securityContext.runAsUser: want 0, have none"},
		"KeptEntry":        {pod(`volumes: [{name: v, emptyDir: {}}]`), pod(`volumes: [{name: v, hostPath: {path: /}}]`), "spec.volumes[v].emptyDir: want an entry, have none"},
		"DroppedBlanks":    {pod(`hostNetwork: false, nodeSelector: {}, tolerations: [], unknown: 0, containers: [{name: a, readinessProbe: {initialDelaySeconds: 0}}]`), pod(`containers: [{name: a, readinessProbe: {}}]`), ""},
		"StatusOfACRD":     {`{kind: CustomResourceDefinition, v: {deprecated: false, subresources: {status: {}}}}`, `{kind: CustomResourceDefinition}`, "v.subresources.status: want an entry, have none"},
		"ZeroIsAValue":     {`{replicas: 0}`, `{replicas: 1}`, "replicas: want 0, have 1"},
		"Missing":          {`{a: {b: x}}`, `{}`, "a.b: want x, have none"},
		"WrongType":        {`{a: {b: x}}`, `{a: x}`, "a: want an entry, have x"},
		"Quantities":       {`{r: {limits: {memory: 2048Mi, cpu: 2}}}`, `{r: {limits: {memory: 2Gi, cpu: "2"}}}`, ""},
		"TextIsNoQuantity": {`{tag: "1.0"}`, `{tag: "1"}`, "tag: want 1.0, have 1"},
		"AddedContainer":   {pod(`containers: [{name: a}]`), pod(`containers: [{name: b}, {name: a, image: x}]`), ""},
		"PortByProtocol":   {service(`ports: [{port: 53}, {port: 53, protocol: UDP}]`), service(`ports: [{port: 53, protocol: TCP}]`), "spec.ports[53/UDP]: want an entry, have none"},
		"AddedConstraint": {
			pod(`topologySpreadConstraints: [{topologyKey: zone, whenUnsatisfiable: DoNotSchedule}]`),
			pod(`topologySpreadConstraints: [{topologyKey: host, whenUnsatisfiable: DoNotSchedule}, {topologyKey: zone, whenUnsatisfiable: DoNotSchedule}]`), "",
		},
		"AddedFinalizer":    {finalizers(`a`), finalizers(`b, a`), ""},
		"AddedPullSecret":   {account(`{name: a}`), account(`{name: a}, {name: b}`), "imagePullSecrets: want a list of 1, have a list of 2"},
		"AtomicReference":   {variable(`configMapKeyRef: {name: c}`), variable(`configMapKeyRef: {name: c, optional: true}`), "spec.containers[a].env[V].valueFrom.configMapKeyRef.optional: want none, have another"},
		"DefaultedDivisor":  {variable(`resourceFieldRef: {resource: limits.cpu}`), variable(`resourceFieldRef: {resource: limits.cpu, divisor: "0"}`), ""},
		"DefaultedPolicy":   {policy(`resourceRules: [{}]`), policy(`resourceRules: [{}], matchPolicy: Equivalent, namespaceSelector: {}, objectSelector: {}`), ""},
		"KeyOfTheWrongType": {pod(`containers: [{name: {a: b}}, x]`), pod(`containers: [{name: {a: b}}, x]`), ""},
		"AddedRule":         {`{rules: [{a: 1}]}`, `{rules: [{a: 1}, {a: 2}]}`, "rules: want a list of 1, have a list of 2"},
		"DefaultedVersion":  {`{items: [{fieldRef: {fieldPath: a}}]}`, `{items: [{fieldRef: {apiVersion: v1, fieldPath: a}}]}`, ""},
		"NarrowedRule":      {`{rules: [{a: 1}]}`, `{rules: [{a: 1, scope: "*", resourceNames: [x]}]}`, "rules[0].resourceNames: want none, have a list of 1"},
		"NarrowedSelector":  {service(`selector: {a: b}`), service(`selector: {a: b, c: d}`), "spec.selector.c: want none, have d"},
		"HiddenData":        {`{data: {k: secret}}`, `{data: {k: other}}`, "data.k: want the rendered value, have another"},
		"HiddenVariable":    {pod(`containers: [{name: a, env: [{name: A, value: secret}]}]`), pod(`containers: [{name: a, env: [{name: A}]}]`), "spec.containers[a].env[A].value: want the rendered value, have none"},
	} {
		t.Run(name, func(t *testing.T) {
			var report drift.Report
			for _, d := range Compare(parse(tc.want), parse(tc.have)) {
				d.report(&report, Ref{Kind: "K", Name: "n"})
			}
			if tc.says != "" {
				tc.says = "K n " + tc.says
			}
			check(t, "the report", tc.says, report.String())
		})
	}
}

func TestMergeLive(t *testing.T) {
	const validator = `kind: ValidatingWebhookConfiguration, webhooks: `
	counted := func(replicas string) string {
		return `kind: Deployment, spec: {selector: {}, replicas: ` + replicas + `}`
	}
	instance := func(name string) string {
		return `kind: DaemonSet, spec: {selector: {}, template: {metadata: {labels: {app.kubernetes.io/instance: ` + name + `}}}}`
	}
	for name, tc := range map[string]struct {
		rendered, live, want string
		sent                 []string
		pinned               bool
	}{
		"IstiodsPolicy": {rendered: validator + `[{name: w, failurePolicy: Ignore}]`, live: `webhooks: [{name: w, failurePolicy: Fail}]`, want: validator + `[{name: w, failurePolicy: Fail}]`},
		"PinnedPolicy":  {rendered: validator + `[{name: w, failurePolicy: Ignore}]`, live: `webhooks: [{name: w, failurePolicy: Fail}]`, want: validator + `[{name: w, failurePolicy: Ignore}]`, pinned: true},
		"Expressions": {
			rendered: `kind: MutatingWebhookConfiguration, webhooks: [{name: w, namespaceSelector: {matchExpressions: [{key: ours, operator: In}]}}]`,
			live:     `webhooks: [{name: w, namespaceSelector: {matchExpressions: [{key: ours, operator: NotIn}, {key: dropped}, {key: aks}]}}]`,
			want:     `kind: MutatingWebhookConfiguration, webhooks: [{name: w, namespaceSelector: {matchExpressions: [{key: ours, operator: In}, {key: aks}]}}]`,
			sent:     []string{"dropped", "ours"},
		},
		"PrependedSecret": {rendered: `kind: ServiceAccount, imagePullSecrets: [{name: a}]`, live: `imagePullSecrets: [{name: b}, {name: a}]`, want: `kind: ServiceAccount, imagePullSecrets: [{name: b}, {name: a}]`},
		"NoTargetPort":    {rendered: `kind: Service, spec: {ports: [{port: 80, targetPort: 0}, {port: 81, targetPort: web}]}`, want: `kind: Service, spec: {ports: [{port: 80, targetPort: 80}, {port: 81, targetPort: web}]}`},
		"ScaledToZero":    {rendered: `kind: Deployment, spec: {}`, live: counted("0"), want: counted("1")},
		"ZeroAskedFor":    {rendered: counted("0"), live: counted("0"), want: counted("0")},
		"HelmsInstance":   {rendered: instance("istio"), live: instance("istio-cni"), want: instance("istio-cni")},
		"ChosenInstance":  {rendered: instance("mine"), live: instance("istio-cni"), want: instance("mine")},
		"LiveCountAndSelector": {
			rendered: `kind: Deployment, spec: {selector: {matchLabels: {a: b, c: d}}}`, live: `spec: {replicas: 4, selector: {matchLabels: {a: b}}}`,
			want: `kind: Deployment, spec: {replicas: 4, selector: {matchLabels: {a: b}}}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			rendered := &object{Object: parse("{" + tc.rendered + "}")}
			d := Desired{Entry: entryOf(rendered, ""), Object: rendered}
			p := &planner{LiveState: &LiveState{Objects: map[Ref]*object{d.Ref: {Object: parse("{" + tc.live + "}")}}}, target: &Target{pinsFailurePolicy: tc.pinned}}
			check(t, "the body", parse("{"+tc.want+"}"), p.mergeLive(d, tc.sent).Object)
			check(t, "the render, which reconciles share", parse("{"+tc.rendered+"}"), rendered.Object)
		})
	}
}
