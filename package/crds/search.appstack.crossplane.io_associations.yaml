---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  labels:
    servicebinding.io/provisioned-service: "true"
  name: associations.search.appstack.crossplane.io
spec:
  group: search.appstack.crossplane.io
  names:
    categories:
    - crossplane
    - managed
    - appstack
    kind: Association
    listKind: AssociationList
    plural: associations
    singular: association
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=='Ready')].status
      name: READY
      type: string
    - jsonPath: .status.conditions[?(@.type=='Synced')].status
      name: SYNCED
      type: string
    - jsonPath: .status.conditions[?(@.type=='Ready')].reason
      name: STATE
      type: string
    - jsonPath: .spec.forProvider.targetRef.name
      name: TARGET
      type: string
    - jsonPath: .spec.forProvider.credential.type
      name: TYPE
      type: string
    - jsonPath: .spec.writeConnectionSecretToRef.name
      name: SECRET
      type: string
    - jsonPath: .metadata.annotations.crossplane\.io/external-name
      name: EXTERNAL-NAME
      priority: 1
      type: string
    - jsonPath: .status.atProvider.rotation.next
      name: NEXT-ROTATION
      priority: 1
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
          An Association gives one application access to an Elasticsearch or OpenSearch cluster. The
          provider creates a credential for that application, keeps it in a Secret with the cluster's
          address and CA, and can rotate it. Deleting the Association revokes the credential and deletes
          the Secret.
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
            description: |-
              The access that you want, and how the provider manages it. The field writeConnectionSecretToRef
              is required, and names the Secret.
            properties:
              forProvider:
                description: The target, the credential and its rights, and the rotation.
                properties:
                  consumers:
                    description: |-
                      How a new credential reaches the pods of this namespace that use the Secret. If you set it, the
                      old credential stays valid while a pod holds it, and the provider can restart those pods. It
                      needs the rights in cluster/rbac-consumers.yaml. By default the provider does not look at pods.
                    properties:
                      maxWait:
                        description: |-
                          How long after the overlap the old credential stays valid for pods that still hold it. The
                          default is 24h.
                        maxLength: 32
                        type: string
                        x-kubernetes-validations:
                        - message: must be a duration such as 90m, 72h or 30d
                          rule: self.matches('^(0|([0-9]{1,6}([.][0-9]+)?(d|h|m|s|ms|us|ns))+)$')
                      policy:
                        description: |-
                          What to do about pods that still hold the old credential. Restart makes the provider restart
                          their Deployments, StatefulSets, DaemonSets and Argo Rollouts. Wait leaves the restart to you or
                          another tool.
                        enum:
                        - Restart
                        - Wait
                        type: string
                    required:
                    - policy
                    type: object
                  credential:
                    default:
                      type: User
                    description: |-
                      How the application logs in, and what it may do. The default is a User, and a User or an APIKey
                      that asks for no rights may only monitor the cluster. An edit of the rights changes a User in
                      place, and rotates an APIKey.
                    properties:
                      applications:
                        description: The rights of a User or an APIKey within Kibana.
                          OpenSearch does not support them.
                        items:
                          description: ApplicationRights are rights within Kibana.
                          properties:
                            application:
                              description: The application that the privileges belong
                                to. The default is kibana-.kibana.
                              maxLength: 255
                              type: string
                            privileges:
                              description: The privileges within the application,
                                such as feature_discover.read.
                              items:
                                maxLength: 255
                                minLength: 1
                                type: string
                              maxItems: 64
                              type: array
                            resources:
                              description: Where the privileges apply, such as space:default.
                                The default is everywhere.
                              items:
                                maxLength: 255
                                minLength: 1
                                type: string
                              maxItems: 64
                              type: array
                          required:
                          - privileges
                          type: object
                          x-kubernetes-validations:
                          - fieldPath: .privileges
                            message: name at least one privilege
                            rule: size(self.privileges) > 0
                        maxItems: 16
                        type: array
                      cluster:
                        description: |-
                          The privileges of a User or an APIKey on the cluster as a whole. The provider translates monitor
                          for each engine, and passes on any other name as you write it.
                        items:
                          maxLength: 255
                          minLength: 1
                          type: string
                        maxItems: 64
                        type: array
                      commonName:
                        description: |-
                          The common name of a ClientCertificate, from which OpenShift's Elasticsearch derives its rights.
                          The default is user.jaeger. An edit rotates the certificate.
                        pattern: ^[A-Za-z0-9][-A-Za-z0-9._]{0,63}$
                        type: string
                      indexPrefix:
                        description: |-
                          How the names of the client's indices begin, such as team-a.logs. It replaces the preset's usual
                          indices. You must also configure the client to write there. On a cluster in another namespace,
                          begin it with your namespace's name and a dot or an underscore. Any other prefix, such as
                          team-a-logs, needs a grant from the cluster's owner.
                        maxLength: 200
                        type: string
                        x-kubernetes-validations:
                        - message: must be the start of an index's name, in small
                            letters and with no *, as in team-a.logs
                          rule: self.matches('^[a-z0-9.][-a-z0-9._]*$')
                      indices:
                        description: The indices that a User or an APIKey may use,
                          and its privileges on them.
                        items:
                          description: IndexRights are rights on some indices.
                          properties:
                            allowRestrictedIndices:
                              description: |-
                                Whether the patterns also match Elasticsearch's system indices. The default is false, and
                                OpenSearch does not support it.
                              type: boolean
                            patterns:
                              description: The names of the indices. A * matches any
                                run of characters, as in team-a.*.
                              items:
                                maxLength: 255
                                minLength: 1
                                type: string
                              maxItems: 64
                              type: array
                            privileges:
                              description: |-
                                What may be done on those indices, such as read, write or createIndex. The provider translates
                                each privilege for Elasticsearch or OpenSearch.
                              items:
                                description: An IndexPrivilege is a right on indices,
                                  which is translated for each engine.
                                enum:
                                - read
                                - write
                                - createIndex
                                - manage
                                - createDoc
                                - autoConfigure
                                - viewIndexMetadata
                                - monitor
                                - maintenance
                                - all
                                type: string
                              maxItems: 10
                              minItems: 1
                              type: array
                          required:
                          - patterns
                          - privileges
                          type: object
                          x-kubernetes-validations:
                          - fieldPath: .patterns
                            message: name at least one index or pattern
                            rule: size(self.patterns) > 0
                        maxItems: 64
                        type: array
                      preset:
                        description: |-
                          A known client: Filebeat, Metricbeat, Heartbeat, Auditbeat, Packetbeat, Logstash, APMServer,
                          StackMonitoring, AutoOps, FluentBit, OpenTelemetry or Jaeger. The User or APIKey gets the least
                          rights that this client needs on its usual indices. The fields indices and cluster add to them.
                        enum:
                        - Filebeat
                        - Metricbeat
                        - Heartbeat
                        - Auditbeat
                        - Packetbeat
                        - Logstash
                        - APMServer
                        - StackMonitoring
                        - AutoOps
                        - FluentBit
                        - OpenTelemetry
                        - Jaeger
                        type: string
                      roles:
                        description: Roles to give a User. They must already exist
                          in the cluster.
                        items:
                          maxLength: 255
                          minLength: 1
                          type: string
                        maxItems: 64
                        type: array
                      serviceAccount:
                        description: |-
                          The Elasticsearch service account of a ServiceToken, such as elastic/kibana. It is required for
                          that type. An edit rotates the token.
                        maxLength: 128
                        pattern: ^[a-z0-9][-a-z0-9_]*/[a-z0-9][-a-z0-9_]*$
                        type: string
                      type:
                        default: User
                        description: |-
                          How the application logs in. User, the default, is a name and a password. APIKey and
                          ServiceToken are for Elasticsearch, and ClientCertificate is for OpenShift. PassThrough
                          publishes the target's own login, for a cluster that runs elsewhere or an APM Server. None
                          publishes only how to reach the target. An edit rotates the credential.
                        enum:
                        - User
                        - APIKey
                        - ServiceToken
                        - ClientCertificate
                        - PassThrough
                        - None
                        type: string
                    type: object
                    x-kubernetes-validations:
                    - message: only a User or an APIKey can be limited by indices,
                        cluster or applications; remove them, or change the type
                      rule: self.type in ['User', 'APIKey'] || !(has(self.indices)
                        && size(self.indices) > 0 || has(self.cluster) && size(self.cluster)
                        > 0 || has(self.applications) && size(self.applications) >
                        0)
                    - fieldPath: .roles
                      message: only a User can have roles; remove them, or change
                        the type
                      rule: self.type == 'User' || !has(self.roles) || size(self.roles)
                        == 0
                    - message: a ServiceToken needs serviceAccount, such as elastic/kibana,
                        and no other type takes it
                      rule: (self.type == 'ServiceToken') == has(self.serviceAccount)
                    - fieldPath: .commonName
                      message: only a ClientCertificate takes it
                      rule: self.type == 'ClientCertificate' || !has(self.commonName)
                    - fieldPath: .preset
                      message: only a User or an APIKey takes a preset; remove it,
                        or change the type
                      rule: self.type in ['User', 'APIKey'] || !has(self.preset)
                    - fieldPath: .indexPrefix
                      message: stands in for the indices of a preset; set preset,
                        or list the rights under indices
                      rule: has(self.preset) || !has(self.indexPrefix)
                  minVersion:
                    description: |-
                      The version that the target must reach, such as 9.1. The Association stays Pending until then. A
                      serverless project meets any minimum.
                    maxLength: 16
                    type: string
                    x-kubernetes-validations:
                    - message: must be a version such as 9, 9.1 or 9.1.2
                      rule: self.matches('^(0|[1-9][0-9]{0,3})([.](0|[1-9][0-9]{0,3})){0,2}$')
                  rotation:
                    description: |-
                      When the provider replaces the credential, and how long the old one stays valid. By default
                      there is no schedule. The annotations appstack.crossplane.io/rotate and
                      appstack.crossplane.io/revoke also replace it. The types None and PassThrough have nothing to
                      rotate.
                    properties:
                      every:
                        description: |-
                          The time from one rotation to the next, such as 30d or 12h. The minimum is 10s. By default there
                          is no schedule, and only a request, an edit, an expiry or the provider config's maxAge causes a
                          rotation.
                        maxLength: 32
                        type: string
                        x-kubernetes-validations:
                        - message: must be at least 10s
                          rule: '!self.matches(''^(0|([0-9]{1,6}([.][0-9]+)?(h|m|s|ms|us|ns))+)$'')
                            || duration(self) >= duration(''10s'')'
                        - message: must be a duration such as 90m, 72h or 30d
                          rule: self.matches('^(0|([0-9]{1,6}([.][0-9]+)?(d|h|m|s|ms|us|ns))+)$')
                      overlap:
                        description: |-
                          How long the old credential stays valid after the Secret gets the new one. Allow enough time for
                          your pods to pick up the new Secret. The default is 1h.
                        maxLength: 32
                        type: string
                        x-kubernetes-validations:
                        - message: must be a duration such as 90m, 72h or 30d
                          rule: self.matches('^(0|([0-9]{1,6}([.][0-9]+)?(d|h|m|s|ms|us|ns))+)$')
                      renewBefore:
                        description: |-
                          How long before its expiry the provider replaces a credential that expires, such as a
                          certificate. The default is a third of the credential's life.
                        maxLength: 32
                        type: string
                        x-kubernetes-validations:
                        - message: must be a duration such as 90m, 72h or 30d
                          rule: self.matches('^(0|([0-9]{1,6}([.][0-9]+)?(d|h|m|s|ms|us|ns))+)$')
                      windows:
                        description: |-
                          The times at which a scheduled rotation may begin. By default it may begin at any time. A
                          rotation that an expiry, an edit, an annotation or the provider config's maxAge causes does not
                          wait for a window.
                        items:
                          description: A Window is a span of time that recurs.
                          properties:
                            cron:
                              description: When the window opens, as minute, hour,
                                day, month and weekday, such as "0 9 * * MON-THU".
                              maxLength: 128
                              type: string
                            duration:
                              description: How long the window stays open, such as
                                6h. The minimum is 1m.
                              maxLength: 32
                              type: string
                              x-kubernetes-validations:
                              - message: must be a duration such as 90m, 72h or 30d
                                rule: self.matches('^(0|([0-9]{1,6}([.][0-9]+)?(d|h|m|s|ms|us|ns))+)$')
                            timeZone:
                              description: The time zone of cron, such as Europe/Berlin.
                                The default is UTC.
                              maxLength: 64
                              type: string
                          required:
                          - cron
                          - duration
                          type: object
                        maxItems: 16
                        type: array
                        x-kubernetes-list-type: atomic
                    type: object
                  secretTemplate:
                    description: |-
                      A template that produces the Secret's YAML, for an application that expects other keys. It uses
                      the syntax of Go templates, as Helm does. It can read .credentials, which has the Secret's
                      default keys, and host, port, apiKeyID and apiKeyPair. If it gives data or stringData, that is
                      the Secret's whole content. The limit is 64 KiB.
                    maxLength: 65536
                    type: string
                  serviceAccountName:
                    description: |-
                      The ServiceAccount of this namespace that must have access to the target, if the target is in
                      another namespace. The default is the ServiceAccount named default.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                  targetRef:
                    description: |-
                      The cluster or component that the application connects to. Set this or targetSelector. For a
                      SearchCluster, the Association uses that cluster's provider config and ignores its own
                      providerConfigRef. It cannot change.
                    properties:
                      kind:
                        default: SearchCluster
                        description: |-
                          The kind of the target. The default is SearchCluster. Secret stands for a cluster that runs
                          elsewhere, described by the keys url, ca.crt, and either username and password or api-key. The
                          other kinds are ECK's own, and an Agent must be a Fleet Server.
                        enum:
                        - SearchCluster
                        - Elasticsearch
                        - Kibana
                        - Secret
                        - ApmServer
                        - Agent
                        - EnterpriseSearch
                        - ElasticMapsServer
                        - PackageRegistry
                        type: string
                      name:
                        description: The name of the target.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                      namespace:
                        description: |-
                          The namespace of the target. The default is the Association's own. For another namespace, RBAC
                          must give the ServiceAccount in serviceAccountName the verb "use" on the target.
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        type: string
                      serviceName:
                        description: |-
                          A Service of the target's namespace whose address to publish in place of the target's own. The
                          provider itself never connects to it.
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    type: object
                    x-kubernetes-validations:
                    - message: a Secret is read from the Association's own namespace,
                        and has no Service; remove namespace and serviceName
                      rule: self.kind != 'Secret' || !has(self.__namespace__) && !has(self.serviceName)
                  targetSelector:
                    description: |-
                      Labels that select one SearchCluster of this namespace from which to fill in targetRef. While
                      several match, the provider chooses none and names them in the Synced condition.
                    properties:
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
                type: object
                x-kubernetes-validations:
                - message: set targetRef or targetSelector
                  rule: has(self.targetRef) || has(self.targetSelector)
                - fieldPath: .targetRef
                  message: is immutable; create another Association for another target
                  rule: '!has(oldSelf.targetRef) || has(self.targetRef) && self.targetRef
                    == oldSelf.targetRef'
                - fieldPath: .rotation
                  message: None and PassThrough have nothing to rotate; remove it
                  rule: '!has(self.rotation) || !(self.credential.type in [''None'',
                    ''PassThrough''])'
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
            - message: set writeConnectionSecretToRef to the Secret that is to hold
                the credentials
              rule: has(self.writeConnectionSecretToRef)
            - fieldPath: .writeConnectionSecretToRef.name
              message: a Secret's name consists of up to 253 small letters, digits,
                dashes and dots
              rule: '!has(self.writeConnectionSecretToRef) || size(self.writeConnectionSecretToRef.name)
                <= 253 && self.writeConnectionSecretToRef.name.matches(''^[a-z0-9](-*[a-z0-9]|[.][a-z0-9])*$'')'
            - fieldPath: .writeConnectionSecretToRef.name
              message: is the target's own Secret; choose another name
              rule: '!has(self.writeConnectionSecretToRef) || !has(self.forProvider.targetRef)
                || self.forProvider.targetRef.kind != ''Secret'' || self.forProvider.targetRef.name
                != self.writeConnectionSecretToRef.name'
          status:
            default:
              observedGeneration: -1
            description: The resource's conditions, and what the provider last observed
              of the credential.
            properties:
              atProvider:
                description: The target, and the credential that the Secret holds.
                properties:
                  accountDigest:
                    description: |-
                      A digest of the account in which the provider last reached the credentials. It confirms a
                      revocation only in that account.
                    type: string
                  delivery:
                    description: |-
                      Whether pods still hold an older credential. It is present only if spec.forProvider.consumers is
                      set.
                    properties:
                      completed:
                        description: When the last pod with an older credential was
                          gone.
                        format: date-time
                        type: string
                      restarted:
                        description: |-
                          The workloads that the provider has restarted for the current credential. They are listed while
                          any pod holds an older one.
                        items:
                          type: string
                        type: array
                        x-kubernetes-list-type: atomic
                      since:
                        description: When the Secret got its current credential.
                        format: date-time
                        type: string
                      stalePods:
                        description: The number of pods that still hold an older credential
                          than the Secret does.
                        format: int32
                        type: integer
                    type: object
                  elasticsearch:
                    description: |-
                      For a Kibana, the Elasticsearch cluster behind it that holds the credentials, as
                      <namespace>/<name>.
                    type: string
                  id:
                    description: The ID of the credential that the Secret holds.
                    type: string
                  privileged:
                    description: |-
                      Whether a credential has more rights than the RBAC verb "use" allows. On a target in another
                      namespace, it then needs one of the cluster's grants or the verb "escalate".
                    type: boolean
                  privilegedRights:
                    description: |-
                      The rights of the privileged credentials, including replaced ones, on a SearchCluster in another
                      namespace. It is absent if they have rights that no grant can give.
                    properties:
                      cluster:
                        description: The privileges on the cluster as a whole.
                        items:
                          type: string
                        type: array
                      indices:
                        description: The indices, and the privileges on them.
                        items:
                          description: IndexRights are rights on some indices.
                          properties:
                            allowRestrictedIndices:
                              description: |-
                                Whether the patterns also match Elasticsearch's system indices. The default is false, and
                                OpenSearch does not support it.
                              type: boolean
                            patterns:
                              description: The names of the indices. A * matches any
                                run of characters, as in team-a.*.
                              items:
                                maxLength: 255
                                minLength: 1
                                type: string
                              maxItems: 64
                              type: array
                            privileges:
                              description: |-
                                What may be done on those indices, such as read, write or createIndex. The provider translates
                                each privilege for Elasticsearch or OpenSearch.
                              items:
                                description: An IndexPrivilege is a right on indices,
                                  which is translated for each engine.
                                enum:
                                - read
                                - write
                                - createIndex
                                - manage
                                - createDoc
                                - autoConfigure
                                - viewIndexMetadata
                                - monitor
                                - maintenance
                                - all
                                type: string
                              maxItems: 10
                              minItems: 1
                              type: array
                          required:
                          - patterns
                          - privileges
                          type: object
                          x-kubernetes-validations:
                          - fieldPath: .patterns
                            message: name at least one index or pattern
                            rule: size(self.patterns) > 0
                        type: array
                    type: object
                  providerConfigs:
                    description: |-
                      The provider configs that have had access to a credential that may still exist, with the one
                      that was used last at the end. The annotation appstack.crossplane.io/revoke-before works on each.
                    items:
                      description: A UsedConfig is a provider config through which
                        the provider has reached a resource's credentials.
                      properties:
                        name:
                          description: The name of the config.
                          type: string
                        namespace:
                          description: The namespace of a ProviderConfig. A ClusterProviderConfig
                            has none.
                          type: string
                        until:
                          description: The config has had access to the credentials
                            from before this time. The one in use has none.
                          format: date-time
                          type: string
                      required:
                      - name
                      type: object
                    type: array
                  rotation:
                    description: When the credential was last replaced, and when it
                      will be next.
                    properties:
                      expires:
                        description: When the current credential expires, if it does.
                        format: date-time
                        type: string
                      handledRevoke:
                        description: |-
                          The last value of the annotation appstack.crossplane.io/revoke that the provider carried out. It
                          is set once every older credential is confirmed gone.
                        type: string
                      handledRevokeBefore:
                        description: |-
                          The latest time of the annotation appstack.crossplane.io/revoke-before for which every older
                          credential is confirmed gone.
                        format: date-time
                        type: string
                      handledRotate:
                        description: The last value of the annotation appstack.crossplane.io/rotate
                          that the provider carried out.
                        type: string
                      issued:
                        description: When the current credential was issued.
                        format: date-time
                        type: string
                      last:
                        description: When the Secret got its current credential.
                        format: date-time
                        type: string
                      next:
                        description: When the schedule replaces the current credential.
                        format: date-time
                        type: string
                      renewAt:
                        description: |-
                          When the provider replaces a credential that expires. If the resource has no rotation, the
                          provider only warns from this time on.
                        format: date-time
                        type: string
                      retired:
                        description: The credentials that have been replaced and are
                          still valid.
                        items:
                          description: A RetiredCredential has been replaced, and
                            stays valid until its overlap ends.
                          properties:
                            id:
                              description: The ID of the credential.
                              type: string
                            issued:
                              description: When the credential was issued, if that
                                is known.
                              format: date-time
                              type: string
                            revokeAt:
                              description: |-
                                When the overlap ends and the provider revokes the credential. If spec.forProvider.consumers is
                                set, a pod that still holds the credential can delay that.
                              format: date-time
                              type: string
                          required:
                          - id
                          - revokeAt
                          type: object
                        type: array
                      revocations:
                        description: |-
                          Digests of the values of the annotation appstack.crossplane.io/revoke, if there were several.
                          The provider uses them to recognize an old value that a restore brings back.
                        type: string
                    type: object
                  secretHash:
                    description: |-
                      A value that changes after the Secret's credentials do, and reveals nothing about them. Copy it
                      into a pod template's annotations to restart the pods at each change.
                    type: string
                  secretName:
                    description: The name of the Secret that the provider last wrote.
                    type: string
                  serverless:
                    description: Whether the target is one of Elastic's serverless
                      projects, whose version has no meaning.
                    type: boolean
                  url:
                    description: The address of the target, as the Secret has it.
                    type: string
                  version:
                    description: The version of the target.
                    type: string
                  warnings:
                    description: Problems that may keep an application from using
                      the Secret.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              binding:
                description: The Secret, while it exists, in the form that servicebinding.io's
                  implementations read.
                properties:
                  name:
                    description: The name of the Secret.
                    type: string
                required:
                - name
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
        - fieldPath: .spec.providerConfigRef
          message: cannot change while there is a credential, since only this config
            can revoke it; create another Association
          rule: '!oldSelf.?status.atProvider.id.hasValue() || !has(self.spec.forProvider.targetRef)
            || self.spec.forProvider.targetRef.kind == ''SearchCluster'' || self.spec.providerConfigRef
            == oldSelf.spec.providerConfigRef'
    served: true
    storage: true
    subresources:
      status: {}
