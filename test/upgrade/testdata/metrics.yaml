apiVersion: btp.appstack.crossplane.io/v1alpha1
kind: ServiceInstance
metadata: {namespace: apps, name: $PREFIX-instance}
spec:
  writeConnectionSecretToRef: {name: $PREFIX-instance}
  forProvider:
    serviceOfferingName: postgres
    servicePlanName: small
---
apiVersion: btp.appstack.crossplane.io/v1alpha1
kind: ServiceInstance
metadata: {namespace: apps, name: $PREFIX-deleted}
spec:
  writeConnectionSecretToRef: {name: $PREFIX-deleted}
  forProvider:
    serviceOfferingName: postgres
    servicePlanName: small
---
apiVersion: btp.appstack.crossplane.io/v1alpha1
kind: ServiceInstance
metadata: {namespace: apps, name: $PREFIX-invalid}
spec:
  writeConnectionSecretToRef: {name: $PREFIX-invalid}
  forProvider:
    serviceOfferingName: postgres
    servicePlanName: unknown
---
apiVersion: btp.appstack.crossplane.io/v1alpha1
kind: ServiceBinding
metadata: {namespace: apps, name: $PREFIX-binding}
spec:
  writeConnectionSecretToRef: {name: $PREFIX-binding}
  forProvider:
    serviceInstanceRef: {name: $PREFIX-instance}
    rotation: {every: 30d}
