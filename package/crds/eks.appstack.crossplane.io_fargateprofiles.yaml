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
          A FargateProfile manages a Fargate profile of an Amazon EKS cluster, which says which of the
          cluster's pods run on AWS Fargate. Its optional connection Secret has the keys name, arn,
          clusterName and region.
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
            description: The profile that you want, and how the provider manages it.
            properties:
              forProvider:
                description: |-
                  The settings of the profile. EKS can change only the tags, and onImmutableChange says what any
                  other edit does.
                properties:
                  clusterName:
                    description: |-
                      The name of the EKS cluster that the profile belongs to. Set this, clusterNameRef or
                      clusterNameSelector. An edit needs onImmutableChange: Replace.
                    maxLength: 100
                    pattern: ^[0-9A-Za-z][A-Za-z0-9_-]*$
                    type: string
                  clusterNameRef:
                    description: |-
                      A Cluster of provider-aws or provider-upjet-aws from which to fill in clusterName. The provider
                      waits until that cluster is ACTIVE.
                    properties:
                      apiVersion:
                        description: |-
                          The apiVersion of the resource, such as eks.aws.m.upbound.io/v1beta1. You need it only if
                          several installed providers have a resource of this name.
                        maxLength: 128
                        type: string
                      name:
                        description: The name of the resource, which is in the same
                          namespace or cluster-scoped.
                        maxLength: 253
                        minLength: 1
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                      policy:
                        description: |-
                          Whether the reference must resolve, and whether the provider follows it at every reconcile. By
                          default it must resolve, and is followed once and again when you edit it.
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
                      Labels that select one Cluster of provider-aws or provider-upjet-aws from which to fill in
                      clusterName. If several match, the provider keeps the current one, or else names them in the
                      Synced condition.
                    properties:
                      apiVersion:
                        description: |-
                          The apiVersion of the resources, such as eks.aws.m.upbound.io/v1beta1. You need it only if
                          resources of several installed providers match.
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
                      The name of the profile in EKS. The default is <namespace>-<name>-<hash>, adjusted to be legal
                      there. An edit needs onImmutableChange: Replace.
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
                      What happens when you edit a setting that EKS cannot change, which is any but tags. Reject, the
                      default, refuses the edit, unless no profile exists yet or the spec already differs from it.
                      Replace creates a new profile and deletes the old one once the new one is ACTIVE. That restarts
                      the pods without regard to disruption budgets.
                    enum:
                    - Reject
                    - Replace
                    type: string
                  podExecutionRoleArn:
                    description: |-
                      The ARN of the IAM role with which Fargate starts the pods. The role must trust
                      eks-fargate-pods.amazonaws.com. To create a profile, set this, podExecutionRoleArnRef or
                      podExecutionRoleArnSelector. An edit needs onImmutableChange: Replace.
                    maxLength: 2048
                    pattern: ^arn:aws[a-z-]*:iam::[0-9]{12}:role/[!-~]+$
                    type: string
                  podExecutionRoleArnRef:
                    description: A Role of provider-aws or provider-upjet-aws from
                      which to fill in podExecutionRoleArn.
                    properties:
                      apiVersion:
                        description: |-
                          The apiVersion of the resource, such as eks.aws.m.upbound.io/v1beta1. You need it only if
                          several installed providers have a resource of this name.
                        maxLength: 128
                        type: string
                      name:
                        description: The name of the resource, which is in the same
                          namespace or cluster-scoped.
                        maxLength: 253
                        minLength: 1
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                      policy:
                        description: |-
                          Whether the reference must resolve, and whether the provider follows it at every reconcile. By
                          default it must resolve, and is followed once and again when you edit it.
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
                      Labels that select one Role of provider-aws or provider-upjet-aws from which to fill in
                      podExecutionRoleArn. If several match, the provider keeps the current one, or else names them in
                      the Synced condition.
                    properties:
                      apiVersion:
                        description: |-
                          The apiVersion of the resources, such as eks.aws.m.upbound.io/v1beta1. You need it only if
                          resources of several installed providers match.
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
                    description: 'The AWS region of the cluster, such as eu-west-1.
                      An edit needs onImmutableChange: Replace.'
                    maxLength: 32
                    pattern: ^[a-z]+(-[a-z]+)+-[0-9]+$
                    type: string
                  selectors:
                    description: |-
                      The pods to run on Fargate. A pod must match at least one selector. They are required to create
                      a profile, and EKS allows five unless your quota was raised. An edit needs onImmutableChange:
                      Replace.
                    items:
                      description: A PodSelector matches pods by namespace and labels.
                        Both may use the wildcards * and ?.
                      properties:
                        labels:
                          additionalProperties:
                            type: string
                          description: |-
                            Labels that a pod must all have. They may use the wildcards * and ?. By default every pod of the
                            namespace matches. EKS allows five unless your quota was raised.
                          maxProperties: 64
                          type: object
                        namespace:
                          description: The namespace of the pods. A * matches any
                            run of characters, and a ? matches one.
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
                      Subnets of provider-aws or provider-upjet-aws from which to fill in subnets. The provider waits
                      until each has an ID.
                    items:
                      description: |-
                        A Reference names a managed resource of another provider, which is in the same namespace or
                        cluster-scoped.
                      properties:
                        apiVersion:
                          description: |-
                            The apiVersion of the resource, such as eks.aws.m.upbound.io/v1beta1. You need it only if
                            several installed providers have a resource of this name.
                          maxLength: 128
                          type: string
                        name:
                          description: The name of the resource, which is in the same
                            namespace or cluster-scoped.
                          maxLength: 253
                          minLength: 1
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          type: string
                        policy:
                          description: |-
                            Whether the reference must resolve, and whether the provider follows it at every reconcile. By
                            default it must resolve, and is followed once and again when you edit it.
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
                    description: |-
                      Labels that select Subnets of provider-aws or provider-upjet-aws from which to fill in subnets.
                      The provider takes all that match, once each has an ID.
                    properties:
                      apiVersion:
                        description: |-
                          The apiVersion of the resources, such as eks.aws.m.upbound.io/v1beta1. You need it only if
                          resources of several installed providers match.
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
                      The IDs of the private subnets that the pods run in, in any order. By default EKS takes the
                      cluster's private subnets, and the provider fills them in here. An edit needs onImmutableChange:
                      Replace.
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
                      AWS tags for the profile. An edit changes them in place. If you remove a tag here, the provider
                      removes it in EKS. Tags that other tools added stay.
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
            description: The resource's conditions, and what the provider last observed
              of the profile.
            properties:
              atProvider:
                description: |-
                  The profile as EKS describes it. During a replacement, this is the old profile until the new one
                  is ACTIVE.
                properties:
                  clusterName:
                    description: The EKS cluster that the profile belongs to.
                    type: string
                  createdAt:
                    description: When the profile was created.
                    format: date-time
                    type: string
                  fargateProfileArn:
                    description: The ARN of the profile.
                    type: string
                  healthIssues:
                    description: The problems that EKS reports with the profile. An
                      ACTIVE profile can have some too.
                    items:
                      description: A HealthIssue is a problem that EKS reports with
                        a profile.
                      properties:
                        code:
                          description: The code of the issue, such as AccessDenied.
                          type: string
                        message:
                          description: EKS's explanation of the issue.
                          type: string
                        resourceIds:
                          description: The IDs of the AWS resources that the issue
                            concerns.
                          items:
                            type: string
                          type: array
                      type: object
                    type: array
                  name:
                    description: The name of the profile in EKS.
                    type: string
                  podExecutionRoleArn:
                    description: The IAM role with which Fargate starts the pods.
                    type: string
                  region:
                    description: The AWS region of the cluster.
                    type: string
                  selectors:
                    description: The pods that run on this profile.
                    items:
                      description: An ObservedPodSelector is a selector as EKS reports
                        it.
                      properties:
                        labels:
                          additionalProperties:
                            type: string
                          description: The labels that a pod must all have.
                          type: object
                        namespace:
                          description: The namespace of the pods.
                          type: string
                      type: object
                    type: array
                  status:
                    description: 'The profile''s status in EKS: CREATING, ACTIVE,
                      DELETING, CREATE_FAILED or DELETE_FAILED.'
                    type: string
                  subnets:
                    description: The IDs of the subnets that the pods run in.
                    items:
                      type: string
                    type: array
                  tags:
                    additionalProperties:
                      type: string
                    description: All tags of the profile, including the provider's
                      own and those of other tools.
                    type: object
                  warnings:
                    description: |-
                      The limits of the provider config that this profile is outside of. It keeps running because it
                      ran before they were set.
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
                  A digest of the settings with which the profile ran before a limit of the provider config
                  forbade them. The provider uses it to tell a repair from a new request.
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
                  A checksum (HMAC) of the connection Secret as the provider last wrote it. The provider uses it
                  to notice an edit of the Secret while the external system is unreachable.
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
