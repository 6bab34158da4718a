# Configures the provider's pod. Apply this file first, and then install the package with
# --runtime-config provider-appstack. Set the provider's flags in env below; see
# docs/operations/configure.md.
apiVersion: pkg.crossplane.io/v1beta1
kind: DeploymentRuntimeConfig
metadata:
  name: provider-appstack
spec:
  # The rbac-* files need a fixed name. By default, it changes with each package revision.
  serviceAccountTemplate:
    metadata:
      name: provider-appstack
  deploymentTemplate:
    spec:
      selector: {}
      template:
        spec:
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            runAsGroup: 65532
            seccompProfile: {type: RuntimeDefault}
          containers:
          - name: package-runtime
            env:
            # During an upgrade, the old pod and the new one run at the same time.
            - {name: LEADER_ELECTION, value: "true"}
            - name: GOMEMLIMIT
              valueFrom:
                resourceFieldRef: {resource: limits.memory}
            livenessProbe:
              httpGet: {path: /healthz, port: 8081}
              periodSeconds: 20
              timeoutSeconds: 5
            readinessProbe:
              httpGet: {path: /readyz, port: 8081}
              periodSeconds: 5
              timeoutSeconds: 5
            resources:
              requests: {cpu: 100m, memory: 256Mi}
              limits: {memory: 1Gi}
            securityContext:
              runAsNonRoot: true
              runAsUser: 65532
              runAsGroup: 65532
              allowPrivilegeEscalation: false
              readOnlyRootFilesystem: true
              capabilities: {drop: [ALL]}
---
# Lets the old pod release its lease during an upgrade. Crossplane removes that pod's other
# rights first, so without this Role the new pod waits a minute for the lease to expire.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: provider-appstack:lease
  namespace: crossplane-system
rules:
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [crossplane-leader-election-provider-appstack]
  verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: provider-appstack:lease
  namespace: crossplane-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: "provider-appstack:lease"}
subjects:
- {kind: ServiceAccount, namespace: crossplane-system, name: provider-appstack}
