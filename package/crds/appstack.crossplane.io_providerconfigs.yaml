---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: providerconfigs.appstack.crossplane.io
spec:
  group: appstack.crossplane.io
  names:
    categories:
    - crossplane
    - provider
    - appstack
    kind: ProviderConfig
    listKind: ProviderConfigList
    plural: providerconfigs
    singular: providerconfig
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=='Ready')].status
      name: READY
      type: string
    - jsonPath: .spec.ownerID
      name: OWNER-ID
      type: string
    - jsonPath: .status.users
      name: USERS
      type: integer
    - jsonPath: .status.failing
      name: FAILING
      type: string
    - jsonPath: .status.expires
      name: EXPIRES
      type: string
    - jsonPath: .status.aws.identity
      name: AWS
      priority: 1
      type: string
    - jsonPath: .status.serviceManager.identity
      name: SERVICE-MANAGER
      priority: 1
      type: string
    - jsonPath: .status.kubernetes.identity
      name: KUBERNETES
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=='Ready')].message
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
          A ProviderConfig holds a tenant's own credentials, for the resources of its
          namespace. It reads Secrets of that namespace only, and never uses the
          provider's identity.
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
            description: ProviderConfigSpec is a tenant's own settings.
            properties:
              aws:
                description: AWS says how to reach AWS.
                properties:
                  allowedClusters:
                    description: |-
                      AllowedClusters are those that a profile may belong to, as <region>/<cluster>.
                      Omitted, all are; an empty list allows none.
                    items:
                      description: |-
                        A NamePattern is a name of two parts, joined by a slash. Within a part, * matches any run of
                        characters and ? matches one.
                      maxLength: 256
                      pattern: ^[^/\[\\]+/[^/\[\\]+$
                      type: string
                    maxItems: 1024
                    type: array
                  allowedRoles:
                    description: |-
                      AllowedRoles are the pod execution roles that a profile may have. Omitted, all
                      are; an empty list allows none.
                    items:
                      description: |-
                        A RolePattern is the ARN of an IAM role, in which * matches any run of characters but a slash,
                        and ? matches one.
                      maxLength: 2048
                      pattern: ^arn:[^/\[\\]+/[^\[\\]+$
                      type: string
                    maxItems: 1024
                    type: array
                  assumeRoleChain:
                    description: AssumeRoleChain lists roles to assume in order, each
                      with the one before it.
                    items:
                      description: AssumeRole is one hop of a role chain.
                      properties:
                        externalID:
                          description: ExternalID is sent when the role's trust policy
                            demands one.
                          maxLength: 1224
                          type: string
                        roleARN:
                          description: RoleARN is the role to assume.
                          maxLength: 2048
                          pattern: ^arn:aws[a-z-]*:iam::[0-9]{12}:role/[!-~]+$
                          type: string
                        tags:
                          description: Tags are session tags. They need the permission
                            sts:TagSession.
                          items:
                            description: A SessionTag is a tag on an assumed role's
                              session.
                            properties:
                              key:
                                description: Key of the tag.
                                type: string
                              value:
                                description: Value of the tag.
                                type: string
                            required:
                            - key
                            - value
                            type: object
                          maxItems: 50
                          type: array
                        transitiveTagKeys:
                          description: TransitiveTagKeys are the session tags that
                            pass on to later hops.
                          items:
                            type: string
                          maxItems: 50
                          type: array
                      required:
                      - roleARN
                      type: object
                    maxItems: 8
                    type: array
                  checkRegion:
                    description: |-
                      CheckRegion is the region in which STS is asked whether the credentials work. The
                      default is that of a profile under this config, or else one that fits the partition.
                    maxLength: 32
                    pattern: ^[a-z]+(-[a-z]+)+-[0-9]+$
                    type: string
                  credentials:
                    description: Credentials are the identity that the provider starts
                      from.
                    properties:
                      profile:
                        description: |-
                          Profile is the section to read from a credentials file. Omitted, it is
                          default, or else the only section that holds keys.
                        maxLength: 256
                        type: string
                      secretRef:
                        description: |-
                          SecretRef names the access keys: an AWS credentials file, lines that set the
                          AWS_* variables, or the JSON that the AWS CLI prints.
                        properties:
                          key:
                            description: Key within the Secret.
                            maxLength: 253
                            minLength: 1
                            type: string
                          name:
                            description: Name of the Secret.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                          namespace:
                            description: |-
                              Namespace of the Secret. Required in a ClusterProviderConfig, and not allowed in
                              a ProviderConfig, which reads its own namespace.
                            maxLength: 63
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                            type: string
                        required:
                        - name
                        type: object
                      source:
                        description: |-
                          Source is Secret for access keys, InjectedIdentity for the provider's own
                          identity (IRSA or Pod Identity), or WebIdentity to exchange an OIDC token.
                        enum:
                        - Secret
                        - InjectedIdentity
                        - WebIdentity
                        type: string
                      webIdentity:
                        description: WebIdentity names the role and the token for
                          the source WebIdentity.
                        properties:
                          roleARN:
                            description: RoleARN is the role to assume.
                            maxLength: 2048
                            pattern: ^arn:aws[a-z-]*:iam::[0-9]{12}:role/[!-~]+$
                            type: string
                          roleSessionName:
                            description: RoleSessionName appears in CloudTrail. The
                              default is provider-appstack.
                            pattern: ^[\w+=,.@-]{2,64}$
                            type: string
                          tokenConfig:
                            description: |-
                              TokenConfig locates the token. Omitted, it is the file that the provider's
                              AWS_WEB_IDENTITY_TOKEN_FILE names.
                            properties:
                              fs:
                                description: Fs names the token's file.
                                properties:
                                  path:
                                    description: Path of the file.
                                    minLength: 1
                                    type: string
                                required:
                                - path
                                type: object
                              secretRef:
                                description: SecretRef names the token.
                                properties:
                                  key:
                                    description: Key within the Secret.
                                    maxLength: 253
                                    minLength: 1
                                    type: string
                                  name:
                                    description: Name of the Secret.
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                  namespace:
                                    description: |-
                                      Namespace of the Secret. Required in a ClusterProviderConfig, and not allowed in
                                      a ProviderConfig, which reads its own namespace.
                                    maxLength: 63
                                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                                    type: string
                                required:
                                - name
                                type: object
                              source:
                                description: Source is Secret, or Filesystem for a
                                  file in the provider's pod.
                                enum:
                                - Secret
                                - Filesystem
                                type: string
                            required:
                            - source
                            type: object
                            x-kubernetes-validations:
                            - message: source Secret takes secretRef with a key, and
                                source Filesystem takes fs
                              rule: 'self.source == ''Secret'' ? self.?secretRef.key.hasValue()
                                && !has(self.fs) : has(self.fs) && !has(self.secretRef)'
                        required:
                        - roleARN
                        type: object
                    required:
                    - source
                    type: object
                    x-kubernetes-validations:
                    - message: source Secret needs secretRef with a key, and no other
                        source takes secretRef
                      rule: 'self.source == ''Secret'' ? self.?secretRef.key.hasValue()
                        : !has(self.secretRef)'
                    - message: source WebIdentity needs webIdentity, and no other
                        source takes it
                      rule: (self.source == 'WebIdentity') == has(self.webIdentity)
                  defaultTags:
                    additionalProperties:
                      description: An AWSTagValue is the value of a tag.
                      maxLength: 256
                      type: string
                    description: DefaultTags are put on every object. A resource's
                      own tag of the same key wins.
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
                  endpoint:
                    description: Endpoint replaces AWS's own address for every call,
                      STS included.
                    properties:
                      url:
                        description: URL of the endpoint, such as http://127.0.0.1:4566.
                        maxLength: 2048
                        type: string
                        x-kubernetes-validations:
                        - message: must be an http or https URL with no user, query
                            or fragment
                          rule: self.matches('^https?://[^/?#@ ]+(/[^?# ]*)?$')
                    required:
                    - url
                    type: object
                  selectors:
                    description: |-
                      Selectors is OwnNamespace if a profile may select only the pods of its own
                      namespace. The default is Any.
                    enum:
                    - Any
                    - OwnNamespace
                    type: string
                required:
                - credentials
                type: object
              kubernetes:
                description: Kubernetes says in which cluster search clusters and
                  meshes are installed.
                properties:
                  credentials:
                    description: Credentials for the cluster.
                    properties:
                      secretRef:
                        description: SecretRef names the kubeconfig.
                        properties:
                          key:
                            description: Key within the Secret.
                            maxLength: 253
                            minLength: 1
                            type: string
                          name:
                            description: Name of the Secret.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                          namespace:
                            description: |-
                              Namespace of the Secret. Required in a ClusterProviderConfig, and not allowed in
                              a ProviderConfig, which reads its own namespace.
                            maxLength: 63
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                            type: string
                        required:
                        - name
                        type: object
                      source:
                        description: |-
                          Source is InjectedIdentity for the provider's own cluster and identity, or
                          Secret for a kubeconfig.
                        enum:
                        - Secret
                        - InjectedIdentity
                        type: string
                    required:
                    - source
                    type: object
                    x-kubernetes-validations:
                    - message: source Secret needs secretRef with a key, and no other
                        source takes secretRef
                      rule: 'self.source == ''Secret'' ? self.?secretRef.key.hasValue()
                        : !has(self.secretRef)'
                required:
                - credentials
                type: object
              ownerID:
                description: |-
                  OwnerID tells control planes apart on a shared account. With a resource's
                  namespace and name it forms the mark on every external object. Immutable.
                maxLength: 63
                pattern: ^[A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9])?$
                type: string
                x-kubernetes-validations:
                - message: ownerID is immutable, because it marks existing objects;
                    create another config and move resources to it with the take-over-from
                    annotation
                  rule: self == oldSelf
              rotation:
                description: Rotation limits the age of the credentials that are issued
                  under this config.
                properties:
                  maxAge:
                    description: |-
                      MaxAge is how long a credential may live, its overlap included. It shortens a
                      resource's own schedule, and gives one to a resource that has none. At least 1m.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be at least 1m, and under a day it cannot be written
                        in days
                      rule: self.matches('^[0-9]*[1-9][0-9]*([.][0-9]+)?d') || self.matches('^([0-9]{1,6}([.][0-9]+)?(h|m|s|ms|us|ns))+$')
                        && duration(self) >= duration('1m')
                    - message: must be a duration such as 90m, 72h or 30d
                      rule: self.matches('^(0|([0-9]{1,6}([.][0-9]+)?(d|h|m|s|ms|us|ns))+)$')
                type: object
              serviceManager:
                description: ServiceManager says how to reach SAP BTP's Service Manager.
                properties:
                  allowedPlans:
                    description: |-
                      AllowedPlans are those that an instance may have, as <offering>/<plan>. Omitted,
                      all are; an empty list allows none.
                    items:
                      description: |-
                        A NamePattern is a name of two parts, joined by a slash. Within a part, * matches any run of
                        characters and ? matches one.
                      maxLength: 256
                      pattern: ^[^/\[\\]+/[^/\[\\]+$
                      type: string
                    maxItems: 1024
                    type: array
                  clusterID:
                    description: |-
                      ClusterID is sent as the label _clusterid, which credentials made for SAP's
                      operator require. The default is the ownerID.
                    maxLength: 255
                    type: string
                  credentials:
                    description: Credentials of a Service Manager OAuth client.
                    properties:
                      secretRef:
                        description: |-
                          SecretRef names a Secret with one key per field, in the spelling of SAP's
                          operator or of SAP itself; or, with key, one JSON service key.
                        properties:
                          key:
                            description: Key within the Secret.
                            maxLength: 253
                            minLength: 1
                            type: string
                          name:
                            description: Name of the Secret.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                          namespace:
                            description: |-
                              Namespace of the Secret. Required in a ClusterProviderConfig, and not allowed in
                              a ProviderConfig, which reads its own namespace.
                            maxLength: 63
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                            type: string
                        required:
                        - name
                        type: object
                      source:
                        description: Source of the credentials.
                        enum:
                        - Secret
                        type: string
                    required:
                    - secretRef
                    - source
                    type: object
                required:
                - credentials
                type: object
            required:
            - ownerID
            type: object
            x-kubernetes-validations:
            - message: a ProviderConfig cannot use the provider's own identity; use
                a Secret, or a ClusterProviderConfig
              rule: self.?aws.credentials.source.orValue('None') != 'InjectedIdentity'
                && self.?kubernetes.credentials.source.orValue('None') != 'InjectedIdentity'
            - message: a ProviderConfig cannot read the provider's token files; set
                webIdentity.tokenConfig.source to Secret, or use a ClusterProviderConfig
              rule: '!self.?aws.credentials.webIdentity.hasValue() || self.aws.credentials.webIdentity.?tokenConfig.source.orValue(''None'')
                == ''Secret'''
            - message: a ProviderConfig reads Secrets of its own namespace only; remove
                secretRef.namespace
              rule: '[self.?aws.credentials.secretRef.__namespace__, self.?aws.credentials.webIdentity.tokenConfig.secretRef.__namespace__,
                self.?serviceManager.credentials.secretRef.__namespace__, self.?kubernetes.credentials.secretRef.__namespace__].all(n,
                !n.hasValue())'
          status:
            default:
              conditions:
              - lastTransitionTime: "1970-01-01T00:00:00Z"
                message: no provider has checked this config yet
                reason: Checking
                status: Unknown
                type: Ready
              observedGeneration: -1
            description: ProviderConfigStatus says whether a config's credentials
              work, and how many resources use it.
            properties:
              aws:
                description: AWS is the result of checking that section.
                properties:
                  expires:
                    description: Expires is when the credentials in the Secret expire,
                      if they say so.
                    format: date-time
                    type: string
                  identity:
                    description: Identity is whom the provider is logged in as.
                    type: string
                  message:
                    description: Message says what fails.
                    type: string
                  secret:
                    description: Secret holds the credentials, as <namespace>/<name>.
                    type: string
                  state:
                    description: |-
                      State is Ready, Checking, Invalid if a person must act, or Unreachable if the
                      external system gives no verdict.
                    type: string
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
              expires:
                description: Expires is when the first of the sections' credentials
                  expires.
                format: date-time
                type: string
              failing:
                description: Failing names the sections that fail, each with its Secret.
                type: string
              kubernetes:
                description: Kubernetes is the result of checking that section.
                properties:
                  expires:
                    description: Expires is when the credentials in the Secret expire,
                      if they say so.
                    format: date-time
                    type: string
                  identity:
                    description: Identity is whom the provider is logged in as.
                    type: string
                  message:
                    description: Message says what fails.
                    type: string
                  secret:
                    description: Secret holds the credentials, as <namespace>/<name>.
                    type: string
                  state:
                    description: |-
                      State is Ready, Checking, Invalid if a person must act, or Unreachable if the
                      external system gives no verdict.
                    type: string
                type: object
              observedGeneration:
                description: ObservedGeneration is the generation that was checked.
                format: int64
                type: integer
              serviceManager:
                description: ServiceManager is the result of checking that section.
                properties:
                  expires:
                    description: Expires is when the credentials in the Secret expire,
                      if they say so.
                    format: date-time
                    type: string
                  identity:
                    description: Identity is whom the provider is logged in as.
                    type: string
                  message:
                    description: Message says what fails.
                    type: string
                  secret:
                    description: Secret holds the credentials, as <namespace>/<name>.
                    type: string
                  state:
                    description: |-
                      State is Ready, Checking, Invalid if a person must act, or Unreachable if the
                      external system gives no verdict.
                    type: string
                type: object
              users:
                description: Users of this provider configuration.
                format: int64
                type: integer
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: a config's name has at most 63 characters, because its usages carry
            it as a label
          rule: size(self.metadata.name) <= 63
    served: true
    storage: true
    subresources:
      status: {}
