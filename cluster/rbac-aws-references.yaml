# Lets FargateProfiles refer to the Clusters, Roles and Subnets of provider-aws
# and provider-upjet-aws. Crossplane grants a provider nothing on other
# providers' kinds. Change the subject if the provider's ServiceAccount differs.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: provider-appstack:aws-references
rules:
- apiGroups: [eks.aws.crossplane.io, eks.aws.upbound.io, eks.aws.m.upbound.io]
  resources: [clusters]
  verbs: [get, list, watch]
- apiGroups: [iam.aws.crossplane.io, iam.aws.upbound.io, iam.aws.m.upbound.io]
  resources: [roles]
  verbs: [get, list, watch]
- apiGroups: [ec2.aws.crossplane.io, ec2.aws.upbound.io, ec2.aws.m.upbound.io]
  resources: [subnets]
  verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: provider-appstack:aws-references
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: provider-appstack:aws-references
subjects:
- kind: ServiceAccount
  namespace: crossplane-system
  name: provider-appstack
