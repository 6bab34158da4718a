# How the provider's pod runs. Apply it before installing the package, and name it there
# with --runtime-config. Flags are set here too, as variables of the environment.
apiVersion: pkg.crossplane.io/v1beta1
kind: DeploymentRuntimeConfig
metadata:
  name: provider-appstack
spec:
  # Crossplane would name it after each revision, and the rbac-* files could not bind it.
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
            # In an upgrade, the old pod and the new one overlap.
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
# In an upgrade Crossplane takes the old pod's rights before it has given up its lease,
# and the new one would wait a minute for that to expire.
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
