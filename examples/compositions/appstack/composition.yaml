# The EKS cluster, its role and subnets, and the shared search cluster are the platform's: put yours here.
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: appstack
spec:
  compositeTypeRef: {apiVersion: platform.example.org/v1alpha1, kind: AppStack}
  mode: Pipeline
  pipeline:
  - step: stack
    functionRef: {name: function-patch-and-transform}
    input:
      apiVersion: pt.fn.crossplane.io/v1beta1
      kind: Resources
      patchSets:
      # The provider finds an external object by its resource's name. Crossplane's own names follow
      # the composite's UID, so a restore would make every object a second time.
      # A resource that exists keeps its name, whatever these patches say.
      - name: name
        patches:
        - fromFieldPath: metadata.name
          toFieldPath: metadata.name
          transforms: [{type: string, string: {type: Format, fmt: "%s-appstack"}}]

      resources:
      - name: profile
        base:
          apiVersion: eks.appstack.crossplane.io/v1alpha1
          kind: FargateProfile
          spec:
            forProvider:
              region: eu-west-1
              clusterName: demo
              podExecutionRoleArn: arn:aws:iam::111122223333:role/fargate-pods
              subnets: [subnet-0a, subnet-0b]
        patches:
        - {type: PatchSet, patchSetName: name}
        - {fromFieldPath: spec.resourceNames.FargateProfile, toFieldPath: metadata.name}
        - {fromFieldPath: metadata.namespace, toFieldPath: "spec.forProvider.selectors[0].namespace"}
        - {fromFieldPath: metadata.name, toFieldPath: "spec.forProvider.selectors[0].labels.appstack"}
        - type: ToCompositeFieldPath
          fromFieldPath: status.atProvider.status
          toFieldPath: status.fargateProfile
          transforms: [{type: match, match: {patterns: [{type: literal, literal: ACTIVE, result: ACTIVE}], fallbackValue: null}}]

      - name: instance
        base:
          apiVersion: btp.appstack.crossplane.io/v1alpha1
          kind: ServiceInstance
        patches:
        - {type: PatchSet, patchSetName: name}
        - {fromFieldPath: spec.resourceNames.ServiceInstance, toFieldPath: metadata.name}
        - {fromFieldPath: spec.service.offering, toFieldPath: spec.forProvider.serviceOfferingName}
        - {fromFieldPath: spec.service.plan, toFieldPath: spec.forProvider.servicePlanName}

      - name: binding
        base:
          apiVersion: btp.appstack.crossplane.io/v1alpha1
          kind: ServiceBinding
          spec:
            forProvider:
              serviceInstanceSelector: {matchControllerRef: true}
        patches:
        - {type: PatchSet, patchSetName: name}
        - {fromFieldPath: spec.resourceNames.ServiceBinding, toFieldPath: metadata.name}
        - {fromFieldPath: spec.rotateEvery, toFieldPath: spec.forProvider.rotation.every}
        - fromFieldPath: metadata.name
          toFieldPath: spec.writeConnectionSecretToRef.name
          transforms: &service-secret [{type: string, string: {type: Format, fmt: "%s-service"}}]
        - {type: ToCompositeFieldPath, fromFieldPath: status.atProvider.secretHash, toFieldPath: status.serviceSecretHash}

      - name: search
        base:
          apiVersion: search.appstack.crossplane.io/v1alpha1
          kind: Association
          spec:
            forProvider:
              targetRef: {kind: SearchCluster, namespace: platform, name: logs}
              credential:
                indices:
                - privileges: [read, write, createIndex]
                cluster: [monitor]
        patches:
        - {type: PatchSet, patchSetName: name}
        - {fromFieldPath: spec.resourceNames.Association, toFieldPath: metadata.name}
        - {fromFieldPath: spec.rotateEvery, toFieldPath: spec.forProvider.rotation.every}
        - fromFieldPath: metadata.namespace
          toFieldPath: spec.forProvider.credential.indices[0].patterns[0]
          transforms: [{type: string, string: {type: Format, fmt: "%s.*"}}]
        - fromFieldPath: metadata.name
          toFieldPath: spec.writeConnectionSecretToRef.name
          transforms: &search-secret [{type: string, string: {type: Format, fmt: "%s-search"}}]
        - {type: ToCompositeFieldPath, fromFieldPath: status.atProvider.secretHash, toFieldPath: status.searchSecretHash}

      - name: deployment
        base:
          apiVersion: apps/v1
          kind: Deployment
          spec:
            template:
              spec:
                containers:
                - name: app
                  volumeMounts:
                  - {name: service, mountPath: /bindings/service, readOnly: true}
                  - {name: search, mountPath: /bindings/search, readOnly: true}
                volumes:
                - name: service
                - name: search
        readinessChecks:
        - type: MatchCondition
          matchCondition: {type: Available, status: "True"}
        patches:
        - {type: PatchSet, patchSetName: name}
        - {fromFieldPath: spec.resourceNames.Deployment, toFieldPath: metadata.name}
        - {fromFieldPath: metadata.name, toFieldPath: spec.selector.matchLabels.appstack}
        - {fromFieldPath: metadata.name, toFieldPath: spec.template.metadata.labels.appstack}
        - {fromFieldPath: spec.replicas, toFieldPath: spec.replicas}
        - {fromFieldPath: spec.image, toFieldPath: "spec.template.spec.containers[0].image"}
        - {fromFieldPath: metadata.name, toFieldPath: "spec.template.spec.volumes[0].secret.secretName", transforms: *service-secret}
        - {fromFieldPath: metadata.name, toFieldPath: "spec.template.spec.volumes[1].secret.secretName", transforms: *search-secret}
        # Required holds the Deployment back. EKS puts a pod on Fargate only as it is created.
        - fromFieldPath: status.fargateProfile
          toFieldPath: metadata.annotations[platform.example.org/fargate-profile]
          policy: {fromFieldPath: Required}
        # A new hash rolls the pods.
        - fromFieldPath: status.serviceSecretHash
          toFieldPath: spec.template.metadata.annotations[platform.example.org/service-secret]
          policy: {fromFieldPath: Required}
        - fromFieldPath: status.searchSecretHash
          toFieldPath: spec.template.metadata.annotations[platform.example.org/search-secret]
          policy: {fromFieldPath: Required}
