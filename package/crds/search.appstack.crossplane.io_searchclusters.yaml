---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: searchclusters.search.appstack.crossplane.io
spec:
  group: search.appstack.crossplane.io
  names:
    categories:
    - crossplane
    - managed
    - appstack
    kind: SearchCluster
    listKind: SearchClusterList
    plural: searchclusters
    singular: searchcluster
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
    - jsonPath: .spec.forProvider.operator
      name: OPERATOR
      type: string
    - jsonPath: .status.atProvider.version
      name: VERSION
      type: string
    - jsonPath: .status.atProvider.health
      name: HEALTH
      type: string
    - jsonPath: .status.atProvider.availableNodes
      name: NODES
      type: integer
    - jsonPath: .status.atProvider.desiredNodes
      name: DESIRED
      type: integer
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
          A SearchCluster is an Elasticsearch or OpenSearch cluster that ECK, the OpenSearch
          operator or OpenShift's Elasticsearch operator runs.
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
            description: SearchClusterSpec is the desired state of a SearchCluster.
            properties:
              forProvider:
                description: ForProvider is the desired cluster.
                properties:
                  allowDowngrade:
                    description: |-
                      AllowDowngrade waives the check for a lower version, to undo a version that no node
                      ever ran. Nodes do not start on the data of a newer version. With OpenSearch it only
                      takes back an upgrade that has not ended.
                    type: boolean
                  grants:
                    description: Grants lend other namespaces more than their own
                      indices.
                    items:
                      description: A Grant lends rights on a SearchCluster to other
                        namespaces. They still need the verb use, but not escalate.
                      properties:
                        indices:
                          description: Indices that they may ask for, or for a part
                            of.
                          items:
                            description: GrantedIndices are the rights on some indices
                              that a Grant lends.
                            properties:
                              allowRestrictedIndices:
                                description: AllowRestrictedIndices lends Elasticsearch's
                                  system indices too, where a pattern matches them.
                                type: boolean
                              patterns:
                                description: |-
                                  Patterns name the indices. A * matches any run of characters, and {namespace}
                                  stands for the Association's namespace.
                                items:
                                  maxLength: 255
                                  pattern: ^([^,:|\\/$<>{}\s]|\{namespace\})+$
                                  type: string
                                maxItems: 64
                                minItems: 1
                                type: array
                              privileges:
                                description: Privileges on those indices. Each lends
                                  the narrower ones too, as write does createDoc.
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
                          maxItems: 32
                          type: array
                        namespaces:
                          description: Namespaces that get the rights. A * matches
                            any run of characters.
                          items:
                            description: A NamespacePattern is a namespace's name,
                              in which * matches any run of characters.
                            maxLength: 63
                            pattern: ^[a-z0-9*-]+$
                            type: string
                          maxItems: 256
                          minItems: 1
                          type: array
                        presets:
                          description: Presets that they may ask for, with their cluster
                            privileges and their usual indices.
                          items:
                            description: A Preset stands for the least rights that
                              a known client needs.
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
                          maxItems: 16
                          type: array
                      required:
                      - namespaces
                      type: object
                      x-kubernetes-validations:
                      - message: a grant needs indices or presets
                        rule: has(self.indices) || has(self.presets)
                    maxItems: 64
                    type: array
                  nodePools:
                    description: NodePools are the cluster's nodes. At least one node
                      must be a master.
                    items:
                      description: A NodePool is a group of identical nodes.
                      properties:
                        config:
                          description: Config holds settings for elasticsearch.yml
                            or opensearch.yml. Not for OpenShift.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        count:
                          description: Count is the number of nodes.
                          format: int32
                          maximum: 1000
                          minimum: 0
                          type: integer
                        name:
                          description: Name of the pool. Renaming a pool replaces
                            it.
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                        overrides:
                          description: Overrides are merged into the operator's own
                            form of the pool.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        resources:
                          description: Resources of each node's container.
                          properties:
                            limits:
                              additionalProperties:
                                description: |-
                                  A Quantity is an amount such as 2Gi, 500m or 2. It is kept as text, since
                                  Kubernetes' own type admits values that then fail to decode.
                                pattern: ^[0-9]{1,18}([.][0-9]{1,9})?([KMGTPE]i|[mkMGTPE])?$
                                x-kubernetes-int-or-string: true
                              description: Limits are the most that a node may use.
                              maxProperties: 16
                              type: object
                            requests:
                              additionalProperties:
                                description: |-
                                  A Quantity is an amount such as 2Gi, 500m or 2. It is kept as text, since
                                  Kubernetes' own type admits values that then fail to decode.
                                pattern: ^[0-9]{1,18}([.][0-9]{1,9})?([KMGTPE]i|[mkMGTPE])?$
                                x-kubernetes-int-or-string: true
                              description: Requests are the resources that a node
                                is guaranteed.
                              maxProperties: 16
                              type: object
                          type: object
                        roles:
                          description: |-
                            Roles of the nodes, such as master, data and ingest. Omitted, they do everything;
                            with an empty list they only coordinate. OpenShift knows master, client and data.
                          items:
                            maxLength: 63
                            type: string
                          maxItems: 32
                          type: array
                          x-kubernetes-list-type: set
                        storage:
                          description: Storage is each node's volume. Omitted, it
                            is the operator's default.
                          properties:
                            className:
                              description: ClassName is the StorageClass, which cannot
                                change. Omitted, it is the cluster's default.
                              maxLength: 253
                              type: string
                            size:
                              description: Size can grow, except on OpenShift, and
                                never shrink.
                              pattern: ^[0-9]{1,18}([.][0-9]{1,9})?([KMGTPE]i|[mkMGTPE])?$
                              x-kubernetes-int-or-string: true
                          required:
                          - size
                          type: object
                      required:
                      - count
                      - name
                      type: object
                    maxItems: 64
                    minItems: 1
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  objectMetadata:
                    description: ObjectMetadata holds labels and annotations for the
                      operator's object.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations of the object, likewise.
                        maxProperties: 64
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        description: Labels of the object. One removed here is removed
                          there; others' labels stay.
                        maxProperties: 64
                        type: object
                    type: object
                  operator:
                    description: Operator that runs the cluster. It must be installed
                      separately. Immutable.
                    enum:
                    - ECK
                    - OpenSearch
                    - OpenShift
                    type: string
                    x-kubernetes-validations:
                    - message: is immutable; create another SearchCluster for another
                        operator
                      rule: self == oldSelf
                  overrides:
                    description: |-
                      Overrides are merged into the spec of the operator's object, for what is not
                      modelled here. Lists of named items are merged by name, and null removes a field.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  redundancy:
                    description: |-
                      Redundancy is for OpenShift only. The default is Zero with one data node, and
                      Single with more.
                    enum:
                    - Zero
                    - Single
                    - Multiple
                    - Full
                    - ZeroRedundancy
                    - SingleRedundancy
                    - MultipleRedundancy
                    - FullRedundancy
                    type: string
                  sharedSecrets:
                    description: SharedSecrets' keys are added to the Secret of every
                      Association.
                    items:
                      description: A SharedSecret names keys that every Association
                        receives.
                      properties:
                        keys:
                          description: Keys to copy. No other key is copied.
                          items:
                            maxLength: 253
                            pattern: ^[-._a-zA-Z0-9]+$
                            type: string
                          maxItems: 32
                          minItems: 1
                          type: array
                          x-kubernetes-validations:
                          - message: url, ca.crt, version, username, password, api-key,
                              token, tls.crt and tls.key are an Association's own
                              keys; share the value under another key
                            rule: self.all(k, !(k in ['url', 'ca.crt', 'version',
                              'username', 'password', 'api-key', 'token', 'tls.crt',
                              'tls.key']))
                        name:
                          description: Name of a Secret in the SearchCluster's namespace.
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          type: string
                      required:
                      - keys
                      - name
                      type: object
                    maxItems: 16
                    type: array
                  url:
                    description: |-
                      URL of the cluster, where its Service cannot be reached. The provider sends the
                      administrator's password there, and Associations publish it.
                    maxLength: 2048
                    type: string
                    x-kubernetes-validations:
                    - message: must be a URL with no user, query or fragment, as in
                        https://logs.example.com:9200
                      rule: self.matches('^https?://[^/?#@[:space:]]+(/[^?#[:space:]]*)?$')
                  version:
                    description: |-
                      Version of Elasticsearch or OpenSearch. It can rise by one major at a time, and
                      never fall. Not for OpenShift.
                    maxLength: 64
                    type: string
                    x-kubernetes-validations:
                    - message: must have three parts, as in 9.1.0
                      rule: self.matches('^(0|[1-9][0-9]{0,3})([.](0|[1-9][0-9]{0,3})){2}(-[0-9A-Za-z.-]+)?$')
                  volumePolicy:
                    description: VolumePolicy says whether the volumes are deleted
                      with the cluster. The default is Retain.
                    enum:
                    - Retain
                    - Delete
                    type: string
                required:
                - nodePools
                - operator
                type: object
                x-kubernetes-validations:
                - message: set version, as in 9.1.0
                  rule: self.operator == 'OpenShift' || has(self.version)
                - fieldPath: .version
                  message: OpenShift's operator chooses the version itself; leave
                    it out
                  rule: self.operator != 'OpenShift' || !has(self.version)
                - fieldPath: .redundancy
                  message: only OpenShift's operator takes it; set the number of replicas
                    on each index instead
                  rule: self.operator == 'OpenShift' || !has(self.redundancy)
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
          status:
            default:
              observedGeneration: -1
            description: SearchClusterStatus is the observed state of a SearchCluster.
            properties:
              atProvider:
                description: AtProvider is the cluster as its operator reports it.
                properties:
                  associations:
                    description: Associations are those that hold a credential on
                      the cluster.
                    properties:
                      count:
                        description: Count is how many there are.
                        format: int32
                        type: integer
                      first:
                        description: First are the first 20 of them, by namespace
                          and name.
                        items:
                          description: A Consumer is a resource that holds a credential
                            on another.
                          properties:
                            name:
                              description: Name of the resource.
                              type: string
                            namespace:
                              description: Namespace of the resource.
                              type: string
                          required:
                          - name
                          - namespace
                          type: object
                        maxItems: 20
                        type: array
                        x-kubernetes-list-type: atomic
                    required:
                    - count
                    - first
                    type: object
                  availableNodes:
                    description: AvailableNodes is how many nodes run.
                    format: int32
                    type: integer
                  desiredNodes:
                    description: DesiredNodes is how many the operator's object asks
                      for.
                    format: int32
                    type: integer
                  health:
                    description: Health is green, yellow, red or unknown.
                    type: string
                  url:
                    description: URL that clients use.
                    type: string
                  version:
                    description: Version is the lowest that a node runs.
                    type: string
                  warnings:
                    description: Warnings say what works now, and may fail later or
                      for some clients.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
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
    served: true
    storage: true
    subresources:
      status: {}
