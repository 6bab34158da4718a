# It shares the CRDs, the CNI and the ingress gateway with the stable revision.
apiVersion: mesh.appstack.crossplane.io/v1alpha1
kind: ControlPlane
metadata: {namespace: apps, name: canary}
spec:
  writeConnectionSecretToRef: {name: mesh-canary}
  forProvider:
    version: $VERSION
    defaultRevision: false
    istioOperator:
      revision: canary
      components:
        cni: {enabled: true}
        pilot:
          k8s:
            podAnnotations: {example.org/tier: web}
