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
    - jsonPath: .spec.ownerID
      name: OWNER-ID
      type: string
    - jsonPath: .status.users
      name: USERS
      type: integer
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
              serviceManager:
                description: ServiceManager says how to reach SAP BTP's Service Manager.
                properties:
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
            description: ProviderConfigStatus says how many resources use a config.
            properties:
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
