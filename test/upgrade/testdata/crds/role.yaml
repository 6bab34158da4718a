# Stands in for provider-upjet-aws's Role, which a profile refers to.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: roles.iam.aws.m.upbound.io}
spec:
  group: iam.aws.m.upbound.io
  scope: Namespaced
  names: {kind: Role, plural: roles}
  versions:
  - name: v1beta1
    served: true
    storage: true
    schema:
      openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
