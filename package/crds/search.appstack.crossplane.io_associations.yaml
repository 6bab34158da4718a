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
          An Association keeps in a Secret all that an application needs to use a search
          cluster: its address, its CA, and a rotating credential of the application's own.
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
            description: AssociationSpec is the desired state of an Association.
            properties:
              forProvider:
                description: ForProvider is the desired credential.
                properties:
                  consumers:
                    description: |-
                      Consumers keeps a replaced credential valid while a pod of this namespace holds it, and
                      can restart such pods. Omitted, pods are not looked at.
                    properties:
                      maxWait:
                        description: MaxWait is how long past the overlap a pod may
                          keep an old credential valid. The default is 24h.
                        maxLength: 32
                        type: string
                        x-kubernetes-validations:
                        - message: must be a duration such as 90m, 72h or 30d
                          rule: self.matches('^(0|([0-9]{1,6}([.][0-9]+)?(d|h|m|s|ms|us|ns))+)$')
                      policy:
                        description: Policy is Restart, to roll the workloads that
                          use the Secret, or Wait, if something else does.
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
                    description: Credential says how the application logs in, and
                      what it may do.
                    properties:
                      applications:
                        description: Applications are rights within Kibana.
                        items:
                          description: ApplicationRights are rights within Kibana.
                          properties:
                            application:
                              description: Application is kibana-.kibana by default.
                              maxLength: 255
                              type: string
                            privileges:
                              description: Privileges such as feature_discover.read.
                              items:
                                maxLength: 255
                                minLength: 1
                                type: string
                              maxItems: 64
                              type: array
                            resources:
                              description: Resources such as space:default. The default
                                is all.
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
                        description: 'Cluster privileges: monitor, or the engine''s
                          own names.'
                        items:
                          maxLength: 255
                          minLength: 1
                          type: string
                        maxItems: 64
                        type: array
                      commonName:
                        description: |-
                          CommonName of a ClientCertificate, which OpenShift's image maps to rights. The
                          default is user.jaeger.
                        pattern: ^[A-Za-z0-9][-A-Za-z0-9._]{0,63}$
                        type: string
                      indexPrefix:
                        description: IndexPrefix stands in for the preset's usual
                          indices. The client must be told to use it.
                        maxLength: 200
                        type: string
                        x-kubernetes-validations:
                        - message: must be the start of an index's name, in small
                            letters and with no *, as in team-a.logs
                          rule: self.matches('^[a-z0-9.][-a-z0-9._]*$')
                      indices:
                        description: Indices that it may use.
                        items:
                          description: IndexRights are rights on some indices.
                          properties:
                            allowRestrictedIndices:
                              description: AllowRestrictedIndices lets the patterns
                                match Elasticsearch's system indices too.
                              type: boolean
                            patterns:
                              description: Patterns name the indices. A * matches
                                any run of characters.
                              items:
                                maxLength: 255
                                minLength: 1
                                type: string
                              maxItems: 64
                              type: array
                            privileges:
                              description: Privileges on those indices.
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
                        description: Preset gives the least rights that a known client
                          needs. The rights below are added to it.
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
                        description: Roles that the cluster already has.
                        items:
                          maxLength: 255
                          minLength: 1
                          type: string
                        maxItems: 64
                        type: array
                      serviceAccount:
                        description: ServiceAccount of a ServiceToken, such as elastic/kibana.
                        maxLength: 128
                        pattern: ^[a-z0-9][-a-z0-9_]*/[a-z0-9][-a-z0-9_]*$
                        type: string
                      type:
                        default: User
                        description: |-
                          Type of the credential. PassThrough publishes the login of a cluster that is run
                          elsewhere, and None publishes only how to reach the cluster. An edit replaces the credential.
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
                      MinVersion keeps the Association Pending until the target has reached it.
                      A serverless project meets any minimum.
                    maxLength: 16
                    type: string
                    x-kubernetes-validations:
                    - message: must be a version such as 9, 9.1 or 9.1.2
                      rule: self.matches('^(0|[1-9][0-9]{0,3})([.](0|[1-9][0-9]{0,3})){0,2}$')
                  rotation:
                    description: |-
                      Rotation says when the credential is replaced. The annotations
                      appstack.crossplane.io/rotate and revoke replace it too.
                    properties:
                      every:
                        description: |-
                          Every is the time from one switch of the Secret to the next, at least 10s.
                          Omitted, the credential is replaced only on request or on an edit.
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
                          Overlap is how long a replaced credential stays valid, counted from the
                          switch. The default is 1h.
                        maxLength: 32
                        type: string
                        x-kubernetes-validations:
                        - message: must be a duration such as 90m, 72h or 30d
                          rule: self.matches('^(0|([0-9]{1,6}([.][0-9]+)?(d|h|m|s|ms|us|ns))+)$')
                      renewBefore:
                        description: |-
                          RenewBefore is how long before its end a credential that expires by itself is
                          replaced. The default is a third of its life.
                        maxLength: 32
                        type: string
                        x-kubernetes-validations:
                        - message: must be a duration such as 90m, 72h or 30d
                          rule: self.matches('^(0|([0-9]{1,6}([.][0-9]+)?(d|h|m|s|ms|us|ns))+)$')
                      windows:
                        description: |-
                          Windows are the times at which a scheduled rotation may begin. An expiry, an edit
                          and an annotation do not wait for one. Omitted, that is any time.
                        items:
                          description: A Window is a span of time that recurs.
                          properties:
                            cron:
                              description: 'Cron says when it opens, as minute, hour,
                                day, month and weekday: "0 9 * * MON-THU".'
                              maxLength: 128
                              type: string
                            duration:
                              description: Duration is how long it stays open, at
                                least 1m.
                              maxLength: 32
                              type: string
                              x-kubernetes-validations:
                              - message: must be a duration such as 90m, 72h or 30d
                                rule: self.matches('^(0|([0-9]{1,6}([.][0-9]+)?(d|h|m|s|ms|us|ns))+)$')
                            timeZone:
                              description: TimeZone of the cron, such as Europe/Berlin.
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
                      SecretTemplate is a Go template of the Secret's YAML. Its .credentials has the default keys, and host,
                      port, apiKeyID and apiKeyPair. If it gives data or stringData, that is the whole content. At most 64 KiB.
                    maxLength: 65536
                    type: string
                  serviceAccountName:
                    description: |-
                      ServiceAccountName names the ServiceAccount whose rights are reviewed when the target is in another
                      namespace. The default is default.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                  targetRef:
                    description: |-
                      TargetRef names the target. For a SearchCluster the Association uses that cluster's
                      config, and not its own providerConfigRef. Immutable.
                    properties:
                      kind:
                        default: SearchCluster
                        description: |-
                          Kind is SearchCluster, one of ECK's kinds, or a Secret that describes a cluster run elsewhere
                          with url, ca.crt, and username and password or api-key. An Agent must be a Fleet Server.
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
                        description: Name of the target.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                      namespace:
                        description: |-
                          Namespace of the target, if it is not the Association's. The Association's
                          ServiceAccount then needs the verb use on it.
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        type: string
                      serviceName:
                        description: |-
                          ServiceName is another Service of the target's namespace, whose address is to be
                          published. The provider itself never connects to it.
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
                      TargetSelector fills targetRef from the one SearchCluster of this namespace
                      that it matches. While it matches several, none is chosen, and Synced names them.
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
            description: AssociationStatus is the observed state of an Association.
            properties:
              atProvider:
                description: AtProvider is what the Secret holds.
                properties:
                  delivery:
                    description: Delivery says how far the credential has reached
                      the pods. It needs consumers in the spec.
                    properties:
                      completed:
                        description: Completed is when none was left.
                        format: date-time
                        type: string
                      restarted:
                        description: Restarted are the workloads that have been restarted
                          since then, while any pod is stale.
                        items:
                          type: string
                        type: array
                        x-kubernetes-list-type: atomic
                      since:
                        description: Since is when the Secret got its credential.
                        format: date-time
                        type: string
                      stalePods:
                        description: StalePods is how many do.
                        format: int32
                        type: integer
                    type: object
                  elasticsearch:
                    description: |-
                      Elasticsearch is the cluster behind a Kibana that holds the credentials, as
                      <namespace>/<name>.
                    type: string
                  id:
                    description: ID of the credential that the Secret holds.
                    type: string
                  privileged:
                    description: |-
                      Privileged is true while a credential has more rights than the verb use allows. Across
                      namespaces it then needs one of the cluster's grants, or the verb escalate.
                    type: boolean
                  privilegedRights:
                    description: |-
                      PrivilegedRights are the rights of those credentials, old ones included, on a SearchCluster
                      of another namespace. It is absent if they have rights that no grant can lend.
                    properties:
                      cluster:
                        description: Cluster privileges.
                        items:
                          type: string
                        type: array
                      indices:
                        description: Indices, and the privileges on them.
                        items:
                          description: IndexRights are rights on some indices.
                          properties:
                            allowRestrictedIndices:
                              description: AllowRestrictedIndices lets the patterns
                                match Elasticsearch's system indices too.
                              type: boolean
                            patterns:
                              description: Patterns name the indices. A * matches
                                any run of characters.
                              items:
                                maxLength: 255
                                minLength: 1
                                type: string
                              maxItems: 64
                              type: array
                            privileges:
                              description: Privileges on those indices.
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
                  rotation:
                    description: Rotation says when the credential was replaced, and
                      will be.
                    properties:
                      expires:
                        description: Expires is when the credential ends by itself,
                          if it does.
                        format: date-time
                        type: string
                      handledRevoke:
                        description: |-
                          HandledRevoke is the last value of the revoke annotation that was carried out. It is
                          set once every older credential is confirmed gone.
                        type: string
                      handledRevokeBefore:
                        description: HandledRevokeBefore is the latest revoke-before
                          for which every older credential is confirmed gone.
                        format: date-time
                        type: string
                      handledRotate:
                        description: HandledRotate is the last value of the rotate
                          annotation that was carried out.
                        type: string
                      issued:
                        description: Issued is when the credential was issued.
                        format: date-time
                        type: string
                      last:
                        description: Last is when the Secret switched to its credential.
                        format: date-time
                        type: string
                      next:
                        description: Next is when the schedule replaces it.
                        format: date-time
                        type: string
                      renewAt:
                        description: RenewAt is when such a credential is replaced,
                          or without a rotation, is warned of.
                        format: date-time
                        type: string
                      retired:
                        description: Retired are the replaced credentials that are
                          still valid.
                        items:
                          description: A RetiredCredential has been replaced, and
                            stays valid until its overlap ends.
                          properties:
                            id:
                              description: ID of the credential.
                              type: string
                            issued:
                              description: Issued is when it was issued, if that is
                                known.
                              format: date-time
                              type: string
                            revokeAt:
                              description: RevokeAt is when the overlap ends. With
                                consumers, a stale pod can keep it valid for longer.
                              format: date-time
                              type: string
                          required:
                          - id
                          - revokeAt
                          type: object
                        type: array
                      revocations:
                        description: |-
                          Revocations has digests of the values of that annotation, if there were several. By
                          them the provider knows an old value that a restore brings back.
                        type: string
                    type: object
                  secretHash:
                    description: |-
                      SecretHash changes after the Secret's credentials do. Put it in a pod
                      template to roll the pods then.
                    type: string
                  secretName:
                    description: SecretName is the Secret that was last written.
                    type: string
                  serverless:
                    description: Serverless is true for Elastic's serverless projects,
                      whose version means nothing.
                    type: boolean
                  url:
                    description: URL of the target.
                    type: string
                  version:
                    description: Version of the target.
                    type: string
                  warnings:
                    description: Warnings say what may keep an application from using
                      the Secret.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              binding:
                description: Binding names the Secret while it exists, for servicebinding.io.
                properties:
                  name:
                    description: Name of the Secret.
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
                  SecretChecksum is an HMAC of the connection Secret as it was last published. By it the
                  provider notices an edit while the external system is unreachable.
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
