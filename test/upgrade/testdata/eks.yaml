apiVersion: iam.aws.m.upbound.io/v1beta1
kind: Role
metadata: {namespace: apps, name: pods}
status:
  atProvider:
    arn: $ROLE
---
apiVersion: eks.appstack.crossplane.io/v1alpha1
kind: FargateProfile
metadata: {namespace: apps, name: referring}
spec:
  writeConnectionSecretToRef: {name: profile-referring}
  forProvider:
    region: eu-west-1
    clusterName: demo
    podExecutionRoleArnRef: {name: pods}
    selectors: [{namespace: apps}]
    tags: {team: a}
---
apiVersion: eks.appstack.crossplane.io/v1alpha1
kind: FargateProfile
metadata: {namespace: apps, name: replaced}
spec:
  writeConnectionSecretToRef: {name: profile-replaced}
  forProvider:
    region: eu-west-1
    clusterName: demo
    podExecutionRoleArn: $ROLE
    selectors: [{namespace: apps}]
    onImmutableChange: Replace
---
apiVersion: eks.appstack.crossplane.io/v1alpha1
kind: FargateProfile
metadata:
  namespace: apps
  name: adopted
  annotations:
    crossplane.io/external-name: unmarked
spec:
  writeConnectionSecretToRef: {name: profile-adopted}
  forProvider:
    region: eu-west-1
    clusterName: demo
    podExecutionRoleArn: $ROLE
    selectors: [{namespace: apps}]
    tags: {team: a, tier: web}
---
apiVersion: eks.appstack.crossplane.io/v1alpha1
kind: FargateProfile
metadata:
  namespace: apps
  name: taken-over
  annotations:
    crossplane.io/external-name: marked
    appstack.crossplane.io/take-over-from: former/apps/profile
spec:
  writeConnectionSecretToRef: {name: profile-taken-over}
  forProvider:
    region: eu-west-1
    clusterName: demo
    podExecutionRoleArn: $ROLE
    selectors: [{namespace: apps}]
---
apiVersion: eks.appstack.crossplane.io/v1alpha1
kind: FargateProfile
metadata: {namespace: apps, name: $LONG_NAME}
spec:
  writeConnectionSecretToRef: {name: profile-long}
  forProvider:
    region: eu-west-1
    clusterName: demo
    podExecutionRoleArn: $ROLE
    selectors: [{namespace: apps}]
