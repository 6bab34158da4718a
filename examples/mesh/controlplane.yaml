# Istio's default profile: its CRDs, istiod and an ingress gateway. This needs
# cluster/rbac-mesh.yaml, and the namespace in the config's trustedNamespaces.
apiVersion: mesh.appstack.crossplane.io/v1alpha1
kind: ControlPlane
metadata:
  name: mesh
  namespace: platform
spec:
  forProvider:
    version: 1.30.3
    defaultRevision: true
    istioOperator:
      profile: default
      revision: stable
      meshConfig:
        accessLogFile: /dev/stdout
      components:
        pilot:
          k8s:
            resources:
              requests: {memory: 1Gi}
