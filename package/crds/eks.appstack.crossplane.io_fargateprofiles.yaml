---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: fargateprofiles.eks.appstack.crossplane.io
spec:
  group: eks.appstack.crossplane.io
  names:
    categories:
    - crossplane
    - managed
    - appstack
    kind: FargateProfile
    listKind: FargateProfileList
    plural: fargateprofiles
    singular: fargateprofile
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=='Ready')].status
      name: READY
      type: string
    - jsonPath: .status.conditions[?(@.type=='Synced')].status
      name: SYNCED
      type: string
    - jsonPath: .metadata.annotations.crossplane\.io/external-name
      name: EXTERNAL-NAME
      type: string
    - jsonPath: .spec.forProvider.clusterName
      name: CLUSTER
      type: string
    - jsonPath: .status.atProvider.status
      name: STATUS
      type: string
    - jsonPath: .status.conditions[?(@.type=='UpToDate')].status
      name: UP-TO-DATE
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=='Synced')].message
      name: MESSAGE
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: AGE
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          A FargateProfile says which pods of an EKS cluster run on AWS Fargate. Its
          connection Secret has the keys name, arn, clusterName and region.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: FargateProfileSpec is the desired state of a FargateProfile.
            properties:
              forProvider:
                description: |-
                  FargateProfileParameters are the desired settings of a Fargate profile. EKS
                  can change only its tags; onImmutableChange says what other edits do.
                properties:
                  clusterName:
                    description: ClusterName is the EKS cluster that the profile belongs
                      to.
                    maxLength: 100
                    pattern: ^[0-9A-Za-z][A-Za-z0-9_-]*$
                    type: string
                  clusterNameRef:
                    description: |-
                      ClusterNameRef fills clusterName from a Cluster of provider-aws or
                      provider-upjet-aws, once that is ACTIVE.
                    properties:
                      apiVersion:
                        description: |-
                          APIVersion of the resource, such as eks.aws.m.upbound.io/v1beta1. Needed only
                          when several installed providers have a resource of this name.
                        maxLength: 128
                        type: string
                      name:
                        description: Name of the resource.
                        maxLength: 253
                        minLength: 1
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                      policy:
                        description: |-
                          Policy says whether the reference must resolve, and whether it is followed
                          once or on every reconcile.
                        properties:
                          resolution:
                            default: Required
                            description: |-
                              Resolution specifies whether resolution of this reference is required.
                              The default is 'Required', which means the reconcile will fail if the
                              reference cannot be resolved. 'Optional' means this reference will be
                              a no-op if it cannot be resolved.
                            enum:
                            - Required
                            - Optional
                            type: string
                          resolve:
                            description: |-
                              Resolve specifies when this reference should be resolved. The default
                              is 'IfNotPresent', which will attempt to resolve the reference only when
                              the corresponding field is not present. Use 'Always' to resolve the
                              reference on every reconcile.
                            enum:
                            - Always
                            - IfNotPresent
                            type: string
                        type: object
                    required:
                    - name
                    type: object
                  clusterNameSelector:
                    description: |-
                      ClusterNameSelector fills clusterName from the one Cluster that it matches.
                      Of several, it keeps the current one; otherwise Synced names them.
                    properties:
                      apiVersion:
                        description: |-
                          APIVersion of the resources, such as eks.aws.m.upbound.io/v1beta1. Needed only
                          when the resources of several installed providers match.
                        maxLength: 128
                        type: string
                      matchControllerRef:
                        description: |-
                          MatchControllerRef ensures an object with the same controller reference
                          as the selecting object is selected.
                        type: boolean
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: MatchLabels ensures an object with matching labels
                          is selected.
                        type: object
                      policy:
                        description: Policies for selection.
                        properties:
                          resolution:
                            default: Required
                            description: |-
                              Resolution specifies whether resolution of this reference is required.
                              The default is 'Required', which means the reconcile will fail if the
                              reference cannot be resolved. 'Optional' means this reference will be
                              a no-op if it cannot be resolved.
                            enum:
                            - Required
                            - Optional
                            type: string
                          resolve:
                            description: |-
                              Resolve specifies when this reference should be resolved. The default
                              is 'IfNotPresent', which will attempt to resolve the reference only when
                              the corresponding field is not present. Use 'Always' to resolve the
                              reference on every reconcile.
                            enum:
                            - Always
                            - IfNotPresent
                            type: string
                        type: object
                    type: object
                  name:
                    description: |-
                      Name of the profile in EKS. The default is derived from the resource's
                      namespace and name, and is always legal there.
                    maxLength: 100
                    type: string
                    x-kubernetes-validations:
                    - message: EKS allows letters, digits, - and _, starting with
                        a letter or digit but not with eks-; omit name to have a legal
                        one derived
                      rule: self.matches('^[0-9A-Za-z][A-Za-z0-9_-]*$') && !self.startsWith('eks-')
                  onImmutableChange:
                    default: Reject
                    description: |-
                      OnImmutableChange says what an edit to anything but tags does. Reject refuses
                      it. Replace creates a new profile and, once that is ACTIVE, deletes the old
                      one, which restarts its pods without regard to disruption budgets.
                    enum:
                    - Reject
                    - Replace
                    type: string
                  podExecutionRoleArn:
                    description: |-
                      PodExecutionRoleArn is the IAM role that Fargate uses to start the pods. It
                      must trust eks-fargate-pods.amazonaws.com.
                    maxLength: 2048
                    pattern: ^arn:aws[a-z-]*:iam::[0-9]{12}:role/[!-~]+$
                    type: string
                  podExecutionRoleArnRef:
                    description: |-
                      PodExecutionRoleArnRef fills podExecutionRoleArn from a Role of provider-aws
                      or provider-upjet-aws.
                    properties:
                      apiVersion:
                        description: |-
                          APIVersion of the resource, such as eks.aws.m.upbound.io/v1beta1. Needed only
                          when several installed providers have a resource of this name.
                        maxLength: 128
                        type: string
                      name:
                        description: Name of the resource.
                        maxLength: 253
                        minLength: 1
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                      policy:
                        description: |-
                          Policy says whether the reference must resolve, and whether it is followed
                          once or on every reconcile.
                        properties:
                          resolution:
                            default: Required
                            description: |-
                              Resolution specifies whether resolution of this reference is required.
                              The default is 'Required', which means the reconcile will fail if the
                              reference cannot be resolved. 'Optional' means this reference will be
                              a no-op if it cannot be resolved.
                            enum:
                            - Required
                            - Optional
                            type: string
                          resolve:
                            description: |-
                              Resolve specifies when this reference should be resolved. The default
                              is 'IfNotPresent', which will attempt to resolve the reference only when
                              the corresponding field is not present. Use 'Always' to resolve the
                              reference on every reconcile.
                            enum:
                            - Always
                            - IfNotPresent
                            type: string
                        type: object
                    required:
                    - name
                    type: object
                  podExecutionRoleArnSelector:
                    description: |-
                      PodExecutionRoleArnSelector fills podExecutionRoleArn from the one Role that it
                      matches. Of several, it keeps the current one; otherwise Synced names them.
                    properties:
                      apiVersion:
                        description: |-
                          APIVersion of the resources, such as eks.aws.m.upbound.io/v1beta1. Needed only
                          when the resources of several installed providers match.
                        maxLength: 128
                        type: string
                      matchControllerRef:
                        description: |-
                          MatchControllerRef ensures an object with the same controller reference
                          as the selecting object is selected.
                        type: boolean
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: MatchLabels ensures an object with matching labels
                          is selected.
                        type: object
                      policy:
                        description: Policies for selection.
                        properties:
                          resolution:
                            default: Required
                            description: |-
                              Resolution specifies whether resolution of this reference is required.
                              The default is 'Required', which means the reconcile will fail if the
                              reference cannot be resolved. 'Optional' means this reference will be
                              a no-op if it cannot be resolved.
                            enum:
                            - Required
                            - Optional
                            type: string
                          resolve:
                            description: |-
                              Resolve specifies when this reference should be resolved. The default
                              is 'IfNotPresent', which will attempt to resolve the reference only when
                              the corresponding field is not present. Use 'Always' to resolve the
                              reference on every reconcile.
                            enum:
                            - Always
                            - IfNotPresent
                            type: string
                        type: object
                    type: object
                  region:
                    description: Region of the cluster, such as eu-west-1.
                    maxLength: 32
                    pattern: ^[a-z]+(-[a-z]+)+-[0-9]+$
                    type: string
                  selectors:
                    description: |-
                      Selectors say which pods run on this profile: those that match any one of
                      them. EKS allows five unless the quota was raised.
                    items:
                      description: |-
                        A PodSelector matches pods by namespace and labels. In each, * matches any run
                        of characters and ? matches one.
                      properties:
                        labels:
                          additionalProperties:
                            type: string
                          description: Labels that a pod must all have. EKS allows
                            five unless the quota was raised.
                          maxProperties: 64
                          type: object
                        namespace:
                          description: Namespace of the pods.
                          maxLength: 63
                          minLength: 1
                          type: string
                      required:
                      - namespace
                      type: object
                    maxItems: 64
                    minItems: 1
                    type: array
                  subnetRefs:
                    description: |-
                      SubnetRefs fill subnets from Subnets of provider-aws or provider-upjet-aws,
                      once all of them have an ID.
                    items:
                      description: |-
                        A Reference names a resource of another provider. It is looked up in the
                        namespace of the resource that holds the reference, or among cluster-scoped resources.
                      properties:
                        apiVersion:
                          description: |-
                            APIVersion of the resource, such as eks.aws.m.upbound.io/v1beta1. Needed only
                            when several installed providers have a resource of this name.
                          maxLength: 128
                          type: string
                        name:
                          description: Name of the resource.
                          maxLength: 253
                          minLength: 1
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          type: string
                        policy:
                          description: |-
                            Policy says whether the reference must resolve, and whether it is followed
                            once or on every reconcile.
                          properties:
                            resolution:
                              default: Required
                              description: |-
                                Resolution specifies whether resolution of this reference is required.
                                The default is 'Required', which means the reconcile will fail if the
                                reference cannot be resolved. 'Optional' means this reference will be
                                a no-op if it cannot be resolved.
                              enum:
                              - Required
                              - Optional
                              type: string
                            resolve:
                              description: |-
                                Resolve specifies when this reference should be resolved. The default
                                is 'IfNotPresent', which will attempt to resolve the reference only when
                                the corresponding field is not present. Use 'Always' to resolve the
                                reference on every reconcile.
                              enum:
                              - Always
                              - IfNotPresent
                              type: string
                          type: object
                      required:
                      - name
                      type: object
                    maxItems: 64
                    type: array
                  subnetSelector:
                    description: SubnetSelector fills subnets from all matching Subnets,
                      once all of them have an ID.
                    properties:
                      apiVersion:
                        description: |-
                          APIVersion of the resources, such as eks.aws.m.upbound.io/v1beta1. Needed only
                          when the resources of several installed providers match.
                        maxLength: 128
                        type: string
                      matchControllerRef:
                        description: |-
                          MatchControllerRef ensures an object with the same controller reference
                          as the selecting object is selected.
                        type: boolean
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: MatchLabels ensures an object with matching labels
                          is selected.
                        type: object
                      policy:
                        description: Policies for selection.
                        properties:
                          resolution:
                            default: Required
                            description: |-
                              Resolution specifies whether resolution of this reference is required.
                              The default is 'Required', which means the reconcile will fail if the
                              reference cannot be resolved. 'Optional' means this reference will be
                              a no-op if it cannot be resolved.
                            enum:
                            - Required
                            - Optional
                            type: string
                          resolve:
                            description: |-
                              Resolve specifies when this reference should be resolved. The default
                              is 'IfNotPresent', which will attempt to resolve the reference only when
                              the corresponding field is not present. Use 'Always' to resolve the
                              reference on every reconcile.
                            enum:
                            - Always
                            - IfNotPresent
                            type: string
                        type: object
                    type: object
                  subnets:
                    description: |-
                      Subnets are the IDs of the private subnets that pods run in, in any order.
                      Omitted, EKS takes the cluster's private subnets and they are filled in here.
                    items:
                      maxLength: 64
                      type: string
                    maxItems: 64
                    type: array
                  tags:
                    additionalProperties:
                      description: An AWSTagValue is the value of a tag.
                      maxLength: 256
                      type: string
                    description: |-
                      Tags on the profile. A tag removed here is removed there; tags that others
                      added stay.
                    maxProperties: 48
                    type: object
                    x-kubernetes-validations:
                    - message: a tag's key has 1 to 128 characters
                      rule: self.all(k, size(k) >= 1 && size(k) <= 128)
                    - message: 'the prefix aws: is reserved by AWS for keys and values;
                        leave such tags out, they stay in place'
                      rule: self.all(k, !k.matches('^(?i)aws:') && !self[k].matches('^(?i)aws:'))
                    - message: the prefix appstack.crossplane.io/ is reserved for
                        the provider's own tags
                      rule: self.all(k, !k.matches('^(?i)appstack[.]crossplane[.]io/'))
                required:
                - region
                type: object
                x-kubernetes-validations:
                - message: set clusterName, clusterNameRef or clusterNameSelector
                  rule: has(self.clusterName) || has(self.clusterNameRef) || has(self.clusterNameSelector)
              managementPolicies:
                default:
                - '*'
                description: |-
                  THIS IS A BETA FIELD. It is on by default but can be opted out
                  through a Crossplane feature flag.
                  ManagementPolicies specify the array of actions Crossplane is allowed to
                  take on the managed and external resources.
                  See the design doc for more information: https://github.com/crossplane/crossplane/blob/499895a25d1a1a0ba1604944ef98ac7a1a71f197/design/design-doc-observe-only-resources.md?plain=1#L223
                  and this one: https://github.com/crossplane/crossplane/blob/444267e84783136daa93568b364a5f01228cacbe/design/one-pager-ignore-changes.md
                items:
                  description: |-
                    A ManagementAction represents an action that the Crossplane controllers
                    can take on an external resource.
                  enum:
                  - Observe
                  - Create
                  - Update
                  - Delete
                  - LateInitialize
                  - '*'
                  type: string
                type: array
              providerConfigRef:
                default:
                  kind: ClusterProviderConfig
                  name: default
                description: |-
                  ProviderConfigReference specifies how the provider that will be used to
                  create, observe, update, and delete this managed resource should be
                  configured.
                properties:
                  kind:
                    description: Kind of the referenced object.
                    type: string
                  name:
                    description: Name of the referenced object.
                    type: string
                required:
                - kind
                - name
                type: object
              writeConnectionSecretToRef:
                description: |-
                  WriteConnectionSecretToReference specifies the namespace and name of a
                  Secret to which any connection details for this managed resource should
                  be written. Connection details frequently include the endpoint, username,
                  and password required to connect to the managed resource.
                properties:
                  name:
                    description: Name of the secret.
                    type: string
                required:
                - name
                type: object
            required:
            - forProvider
            type: object
            x-kubernetes-validations:
            - message: forProvider.selectors is required to create a profile
              rule: '!(''*'' in self.managementPolicies || ''Create'' in self.managementPolicies)
                || has(self.forProvider.selectors)'
            - message: forProvider.podExecutionRoleArn, or its Ref or Selector, is
                required to create a profile
              rule: '!(''*'' in self.managementPolicies || ''Create'' in self.managementPolicies)
                || has(self.forProvider.podExecutionRoleArn) || has(self.forProvider.podExecutionRoleArnRef)
                || has(self.forProvider.podExecutionRoleArnSelector)'
          status:
            default:
              observedGeneration: -1
            description: FargateProfileStatus is the observed state of a FargateProfile.
            properties:
              atProvider:
                description: |-
                  FargateProfileObservation is the profile as EKS describes it. During a
                  replacement it is the old profile, until the new one is ACTIVE.
                properties:
                  clusterName:
                    description: ClusterName is the cluster that the profile belongs
                      to.
                    type: string
                  createdAt:
                    description: CreatedAt is when the profile was created.
                    format: date-time
                    type: string
                  fargateProfileArn:
                    description: FargateProfileArn is the profile's ARN.
                    type: string
                  healthIssues:
                    description: HealthIssues are the problems that EKS reports, at
                      any status.
                    items:
                      description: A HealthIssue is a problem that EKS reports with
                        a profile.
                      properties:
                        code:
                          description: Code of the issue, such as AccessDenied.
                          type: string
                        message:
                          description: Message is EKS's explanation.
                          type: string
                        resourceIds:
                          description: ResourceIDs are the AWS resources concerned.
                          items:
                            type: string
                          type: array
                      type: object
                    type: array
                  name:
                    description: Name of the profile in EKS.
                    type: string
                  podExecutionRoleArn:
                    description: PodExecutionRoleArn is the role that Fargate uses
                      to start the pods.
                    type: string
                  region:
                    description: Region of the cluster.
                    type: string
                  selectors:
                    description: Selectors say which pods run on this profile.
                    items:
                      description: An ObservedPodSelector is a selector as EKS reports
                        it.
                      properties:
                        labels:
                          additionalProperties:
                            type: string
                          description: Labels that a pod must all have.
                          type: object
                        namespace:
                          description: Namespace of the pods.
                          type: string
                      type: object
                    type: array
                  status:
                    description: Status is CREATING, ACTIVE, DELETING, CREATE_FAILED
                      or DELETE_FAILED.
                    type: string
                  subnets:
                    description: Subnets that pods run in.
                    items:
                      type: string
                    type: array
                  tags:
                    additionalProperties:
                      type: string
                    description: Tags are all of the profile's tags, the provider's
                      and other systems' included.
                    type: object
                  warnings:
                    description: Warnings say which limits of the config the profile
                      is exempt from.
                    items:
                      type: string
                    type: array
                type: object
              conditions:
                description: Conditions of the resource.
                items:
                  description: A Condition that may apply to a resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        LastTransitionTime is the last time this condition transitioned from one
                        status to another.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        A Message containing details about this condition's last transition from
                        one status to another, if any.
                      type: string
                    observedGeneration:
                      description: |-
                        ObservedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      type: integer
                    reason:
                      description: A Reason for this condition's last transition from
                        one status to another.
                      type: string
                    status:
                      description: Status of this condition; is it currently True,
                        False, or Unknown?
                      type: string
                    type:
                      description: |-
                        Type of this condition. At most one of each condition type may apply to
                        a resource at any point in time.
                      type: string
                  required:
                  - lastTransitionTime
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              exemption:
                description: |-
                  Exemption is a digest of the settings that ran before a limit of the config forbade that.
                  By it the provider tells a repair from a new request.
                type: string
              lastHandledReconcileAt:
                description: |-
                  LastHandledReconcileAt holds the value of the most recent
                  reconcile-requested-at annotation token that the controller has
                  processed. Users can compare this to the annotation to determine
                  whether a reconcile request has been handled.
                type: string
              observedGeneration:
                description: |-
                  ObservedGeneration is the latest metadata.generation
                  which resulted in either a ready state, or stalled due to error
                  it can not recover from without human intervention.
                format: int64
                type: integer
              secretChecksum:
                description: |-
                  SecretChecksum is an HMAC of the connection Secret as it was last published. By it the
                  provider notices an edit while the external system is unreachable.
                type: string
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - fieldPath: .spec.forProvider.name
          message: 'is immutable in EKS; set onImmutableChange: Replace to replace
            the profile'
          rule: 'self.spec.forProvider.onImmutableChange == ''Replace'' || (has(self.spec.forProvider.name)
            ? has(oldSelf.spec.forProvider.name) && self.spec.forProvider.name ==
            oldSelf.spec.forProvider.name : !has(oldSelf.spec.forProvider.name)) ||
            oldSelf.?status.conditions.hasValue() && oldSelf.status.conditions.exists(c,
            c.type == ''UpToDate'' && c.status == ''False'' && (c.reason == ''UpdateRestricted''
            || !oldSelf.status.?atProvider.fargateProfileArn.hasValue()))'
        - fieldPath: .spec.forProvider.region
          message: 'is immutable in EKS; set onImmutableChange: Replace to replace
            the profile'
          rule: self.spec.forProvider.onImmutableChange == 'Replace' || self.spec.forProvider.region
            == oldSelf.spec.forProvider.region || oldSelf.?status.conditions.hasValue()
            && oldSelf.status.conditions.exists(c, c.type == 'UpToDate' && c.status
            == 'False' && (c.reason == 'UpdateRestricted' || !oldSelf.status.?atProvider.fargateProfileArn.hasValue()))
        - fieldPath: .spec.forProvider.clusterName
          message: 'is immutable in EKS; set onImmutableChange: Replace to replace
            the profile'
          rule: self.spec.forProvider.onImmutableChange == 'Replace' || !has(self.spec.forProvider.clusterName)
            || !has(oldSelf.spec.forProvider.clusterName) || self.spec.forProvider.clusterName
            == oldSelf.spec.forProvider.clusterName || oldSelf.?status.conditions.hasValue()
            && oldSelf.status.conditions.exists(c, c.type == 'UpToDate' && c.status
            == 'False' && (c.reason == 'UpdateRestricted' || !oldSelf.status.?atProvider.fargateProfileArn.hasValue()))
        - fieldPath: .spec.forProvider.podExecutionRoleArn
          message: 'is immutable in EKS; set onImmutableChange: Replace to replace
            the profile'
          rule: self.spec.forProvider.onImmutableChange == 'Replace' || !has(self.spec.forProvider.podExecutionRoleArn)
            || !has(oldSelf.spec.forProvider.podExecutionRoleArn) || self.spec.forProvider.podExecutionRoleArn
            == oldSelf.spec.forProvider.podExecutionRoleArn || oldSelf.?status.conditions.hasValue()
            && oldSelf.status.conditions.exists(c, c.type == 'UpToDate' && c.status
            == 'False' && (c.reason == 'UpdateRestricted' || !oldSelf.status.?atProvider.fargateProfileArn.hasValue()))
        - fieldPath: .spec.forProvider.subnets
          message: 'is immutable in EKS; set onImmutableChange: Replace to replace
            the profile'
          rule: self.spec.forProvider.onImmutableChange == 'Replace' || !has(self.spec.forProvider.subnets)
            || !has(oldSelf.spec.forProvider.subnets) || size(self.spec.forProvider.subnets)
            == 0 || size(oldSelf.spec.forProvider.subnets) == 0 || sets.equivalent(self.spec.forProvider.subnets,
            oldSelf.spec.forProvider.subnets) || oldSelf.?status.conditions.hasValue()
            && oldSelf.status.conditions.exists(c, c.type == 'UpToDate' && c.status
            == 'False' && (c.reason == 'UpdateRestricted' || !oldSelf.status.?atProvider.fargateProfileArn.hasValue()))
        - fieldPath: .spec.forProvider.selectors
          message: 'is immutable in EKS; set onImmutableChange: Replace to replace
            the profile'
          rule: 'self.spec.forProvider.onImmutableChange == ''Replace'' || !has(self.spec.forProvider.selectors)
            || !has(oldSelf.spec.forProvider.selectors) || sets.equivalent(self.spec.forProvider.selectors.map(s,
            {s.__namespace__: s.?labels.orValue({})}), oldSelf.spec.forProvider.selectors.map(s,
            {s.__namespace__: s.?labels.orValue({})})) || oldSelf.?status.conditions.hasValue()
            && oldSelf.status.conditions.exists(c, c.type == ''UpToDate'' && c.status
            == ''False'' && (c.reason == ''UpdateRestricted'' || !oldSelf.status.?atProvider.fargateProfileArn.hasValue()))'
    served: true
    storage: true
    subresources:
      status: {}
