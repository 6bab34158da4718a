apiVersion: mesh.appstack.crossplane.io/v1alpha1
kind: ControlPlane
metadata: {namespace: apps, name: stable}
spec:
  writeConnectionSecretToRef: {name: mesh-stable}
  forProvider:
    version: $VERSION
    defaultRevision: true
    istioOperator:
      revision: stable
      components:
        cni: {enabled: true}
