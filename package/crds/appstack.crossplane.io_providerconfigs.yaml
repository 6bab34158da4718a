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
          A ProviderConfig holds a team's own credentials for AWS, SAP's Service Manager or a Kubernetes
          cluster. Resources of the same namespace use it by naming it in providerConfigRef. It can read
          Secrets of that namespace only, and cannot use the provider's own identity.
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
            description: The credentials, and the limits on what resources may do
              with them.
            properties:
              aws:
                description: How to reach AWS. FargateProfiles need this section.
                properties:
                  allowedClusters:
                    description: |-
                      The EKS clusters that a FargateProfile may belong to, as <region>/<cluster>. The default allows
                      all, and an empty list allows none. A profile that already runs in another cluster stays, with a
                      warning.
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
                      The pod execution roles that a FargateProfile may have. The default allows all, and an empty
                      list allows none. A profile that already has another role keeps it, with a warning.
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
                    description: |-
                      Roles to assume after logging in. The provider assumes them in order, each with the one before
                      it, and calls EKS with the last.
                    items:
                      description: AssumeRole is one role of the chain.
                      properties:
                        externalID:
                          description: The external ID to send, if the role's trust
                            policy demands one.
                          maxLength: 1224
                          type: string
                        roleARN:
                          description: The ARN of the role to assume.
                          maxLength: 2048
                          pattern: ^arn:aws[a-z-]*:iam::[0-9]{12}:role/[!-~]+$
                          type: string
                        tags:
                          description: Tags for the role's session. They need the
                            permission sts:TagSession.
                          items:
                            description: A SessionTag is a tag on an assumed role's
                              session.
                            properties:
                              key:
                                description: The key of the tag.
                                type: string
                              value:
                                description: The value of the tag.
                                type: string
                            required:
                            - key
                            - value
                            type: object
                          maxItems: 50
                          type: array
                        transitiveTagKeys:
                          description: The keys of the session tags that pass on to
                            later roles of the chain.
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
                      The region in which the provider asks STS whether the credentials work. The default is the
                      region of a profile that uses this config, or else one in the roles' partition.
                    maxLength: 32
                    pattern: ^[a-z]+(-[a-z]+)+-[0-9]+$
                    type: string
                  credentials:
                    description: The identity with which the provider logs in to AWS.
                    properties:
                      profile:
                        description: |-
                          The section to read from a credentials file. The default is the section named default, or else
                          the only one that holds keys.
                        maxLength: 256
                        type: string
                      secretRef:
                        description: |-
                          The Secret and key that hold the access keys, for the source Secret. The value can be an AWS
                          credentials file, lines that set the AWS variables, the AWS CLI's JSON or the console's CSV.
                        properties:
                          key:
                            description: |-
                              The key of the Secret that holds the value. It is required, except for Service Manager's
                              credentials.
                            maxLength: 253
                            minLength: 1
                            type: string
                          name:
                            description: The name of the Secret.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                          namespace:
                            description: |-
                              The namespace of the Secret. It is required in a ClusterProviderConfig. Leave it out in a
                              ProviderConfig, which reads only its own namespace.
                            maxLength: 63
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                            type: string
                        required:
                        - name
                        type: object
                      source:
                        description: |-
                          Where the credentials come from. Secret reads access keys. InjectedIdentity is the provider's
                          own identity, from IRSA or Pod Identity, which only a ClusterProviderConfig may use. WebIdentity
                          exchanges an OIDC token for a role.
                        enum:
                        - Secret
                        - InjectedIdentity
                        - WebIdentity
                        type: string
                      webIdentity:
                        description: The role and the token, for the source WebIdentity.
                        properties:
                          roleARN:
                            description: The ARN of the role to assume with the token.
                            maxLength: 2048
                            pattern: ^arn:aws[a-z-]*:iam::[0-9]{12}:role/[!-~]+$
                            type: string
                          roleSessionName:
                            description: The name of the session, as CloudTrail shows
                              it. The default is provider-appstack.
                            pattern: ^[\w+=,.@-]{2,64}$
                            type: string
                          tokenConfig:
                            description: |-
                              Where the OIDC token is. The default is the file that AWS_WEB_IDENTITY_TOKEN_FILE names in the
                              provider's pod. A ProviderConfig must name a Secret.
                            properties:
                              fs:
                                description: The file that holds the token, for the
                                  source Filesystem.
                                properties:
                                  path:
                                    description: The path of the file in the provider's
                                      pod.
                                    minLength: 1
                                    type: string
                                required:
                                - path
                                type: object
                              secretRef:
                                description: The Secret and key that hold the token,
                                  for the source Secret.
                                properties:
                                  key:
                                    description: |-
                                      The key of the Secret that holds the value. It is required, except for Service Manager's
                                      credentials.
                                    maxLength: 253
                                    minLength: 1
                                    type: string
                                  name:
                                    description: The name of the Secret.
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                  namespace:
                                    description: |-
                                      The namespace of the Secret. It is required in a ClusterProviderConfig. Leave it out in a
                                      ProviderConfig, which reads only its own namespace.
                                    maxLength: 63
                                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                                    type: string
                                required:
                                - name
                                type: object
                              source:
                                description: 'Where the token comes from: Secret,
                                  or Filesystem for a file in the provider''s pod.'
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
                    description: |-
                      Tags to put on every Fargate profile that uses this config. A resource's own tag with the same
                      key wins.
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
                    description: An address to use in place of AWS's own for every
                      call, including those to STS.
                    properties:
                      url:
                        description: The http or https URL of the endpoint, such as
                          http://127.0.0.1:4566.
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
                      Which pods a FargateProfile may select. Any, the default, allows all namespaces. OwnNamespace
                      allows only the resource's own namespace.
                    enum:
                    - Any
                    - OwnNamespace
                    type: string
                required:
                - credentials
                type: object
              kubernetes:
                description: |-
                  How to reach the Kubernetes cluster in which search clusters and meshes are installed.
                  SearchClusters, ControlPlanes and Associations to ECK's resources need this section.
                properties:
                  credentials:
                    description: The cluster, and the identity with which the provider
                      acts in it.
                    properties:
                      secretRef:
                        description: |-
                          The Secret and key that hold the kubeconfig, for the source Secret. It needs an https server,
                          and a token or a client certificate. It may not name a command, an auth plugin, a file or a
                          proxy.
                        properties:
                          key:
                            description: |-
                              The key of the Secret that holds the value. It is required, except for Service Manager's
                              credentials.
                            maxLength: 253
                            minLength: 1
                            type: string
                          name:
                            description: The name of the Secret.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                          namespace:
                            description: |-
                              The namespace of the Secret. It is required in a ClusterProviderConfig. Leave it out in a
                              ProviderConfig, which reads only its own namespace.
                            maxLength: 63
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                            type: string
                        required:
                        - name
                        type: object
                      source:
                        description: |-
                          Where the credentials come from. InjectedIdentity is the provider's own cluster and
                          ServiceAccount, which only a ClusterProviderConfig may use. Secret is a kubeconfig.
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
                  A name for this installation of the provider, such as prod-eu. The provider marks every external
                  resource with <ownerID>/<namespace>/<name>, and finds it again by that mark. Give each
                  installation that shares an account its own ownerID. It cannot change.
                maxLength: 63
                pattern: ^[A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9])?$
                type: string
                x-kubernetes-validations:
                - message: ownerID is immutable, because it marks existing objects;
                    create another config and move resources to it with the take-over-from
                    annotation
                  rule: self == oldSelf
              rotation:
                description: Limits on the credentials of every ServiceBinding and
                  Association that uses this config.
                properties:
                  maxAge:
                    description: |-
                      The longest that a credential may live, including its overlap, such as 90d. It shortens a
                      resource's own schedule, and gives a schedule to a resource that has none. The provider replaces
                      an older credential at once. The minimum is 1m, and by default there is no limit.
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
                description: How to reach SAP BTP's Service Manager. ServiceInstances
                  and ServiceBindings need this section.
                properties:
                  allowedPlans:
                    description: |-
                      The plans that a ServiceInstance may have, as <offering>/<plan>, such as xsuaa/application. The
                      default allows all, and an empty list allows none. An instance that already runs another plan
                      keeps it, with a warning.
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
                      The value of the label _clusterid on instances and bindings. Credentials that were made for
                      SAP's operator require that label. The default is the ownerID.
                    maxLength: 255
                    type: string
                  credentials:
                    description: The OAuth client with which the provider logs in
                      to Service Manager.
                    properties:
                      secretRef:
                        description: |-
                          The Secret that holds the credentials. It can have one key for each field, such as clientid and
                          sm_url, or one JSON service key. Set key if the service key is one of several keys.
                        properties:
                          key:
                            description: |-
                              The key of the Secret that holds the value. It is required, except for Service Manager's
                              credentials.
                            maxLength: 253
                            minLength: 1
                            type: string
                          name:
                            description: The name of the Secret.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                          namespace:
                            description: |-
                              The namespace of the Secret. It is required in a ClusterProviderConfig. Leave it out in a
                              ProviderConfig, which reads only its own namespace.
                            maxLength: 63
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                            type: string
                        required:
                        - name
                        type: object
                      source:
                        description: Where the credentials come from. The only source
                          is Secret.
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
            description: Whether the credentials work, and how many resources use
              this config.
            properties:
              aws:
                description: The result of logging in with spec.aws.
                properties:
                  expires:
                    description: When the credentials in the Secret expire, if they
                      state an end.
                    format: date-time
                    type: string
                  identity:
                    description: The user, role or client that the provider is logged
                      in as.
                    type: string
                  message:
                    description: Why the login fails.
                    type: string
                  secret:
                    description: The Secret that holds the credentials, as <namespace>/<name>.
                    type: string
                  state:
                    description: |-
                      Ready if the login works, or Checking until the first check ends. Invalid means that you must
                      correct the Secret or the credentials. Unreachable means that the external system does not
                      answer, fails or throttles.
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
                description: The earliest time at which the credentials of any section
                  expire.
                format: date-time
                type: string
              failing:
                description: The sections whose login fails, each with its Secret.
                type: string
              kubernetes:
                description: The result of logging in with spec.kubernetes.
                properties:
                  expires:
                    description: When the credentials in the Secret expire, if they
                      state an end.
                    format: date-time
                    type: string
                  identity:
                    description: The user, role or client that the provider is logged
                      in as.
                    type: string
                  message:
                    description: Why the login fails.
                    type: string
                  secret:
                    description: The Secret that holds the credentials, as <namespace>/<name>.
                    type: string
                  state:
                    description: |-
                      Ready if the login works, or Checking until the first check ends. Invalid means that you must
                      correct the Secret or the credentials. Unreachable means that the external system does not
                      answer, fails or throttles.
                    type: string
                type: object
              observedGeneration:
                description: The metadata.generation that the provider last checked.
                format: int64
                type: integer
              serviceManager:
                description: The result of logging in with spec.serviceManager.
                properties:
                  expires:
                    description: When the credentials in the Secret expire, if they
                      state an end.
                    format: date-time
                    type: string
                  identity:
                    description: The user, role or client that the provider is logged
                      in as.
                    type: string
                  message:
                    description: Why the login fails.
                    type: string
                  secret:
                    description: The Secret that holds the credentials, as <namespace>/<name>.
                    type: string
                  state:
                    description: |-
                      Ready if the login works, or Checking until the first check ends. Invalid means that you must
                      correct the Secret or the credentials. Unreachable means that the external system does not
                      answer, fails or throttles.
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
