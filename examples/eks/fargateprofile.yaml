# Runs team-a's labelled pods on Fargate, in the cluster's private subnets.
apiVersion: eks.appstack.crossplane.io/v1alpha1
kind: FargateProfile
metadata:
  name: apps
  namespace: team-a
spec:
  forProvider:
    region: eu-west-1
    clusterName: demo
    podExecutionRoleArn: arn:aws:iam::111122223333:role/pods
    selectors:
    - namespace: "team-a*"
      labels: {compute: fargate}
    tags:
      team: a
  writeConnectionSecretToRef:
    name: apps-profile
---
# Has a name of its own choosing, and is replaced when its selectors are edited.
apiVersion: eks.appstack.crossplane.io/v1alpha1
kind: FargateProfile
metadata:
  name: batch
  namespace: team-a
spec:
  forProvider:
    name: batch
    region: eu-west-1
    clusterName: demo
    podExecutionRoleArn: arn:aws:iam::111122223333:role/pods
    subnets: [subnet-0a]
    selectors:
    - namespace: batch
    onImmutableChange: Replace
---
# Uses a tenant's own credentials.
apiVersion: eks.appstack.crossplane.io/v1alpha1
kind: FargateProfile
metadata:
  name: apps
  namespace: team-b
spec:
  providerConfigRef: {kind: ProviderConfig, name: own-account}
  forProvider:
    region: eu-west-1
    clusterName: staging
    podExecutionRoleArn: arn:aws:iam::111122223333:role/pods
    selectors:
    - namespace: team-b
