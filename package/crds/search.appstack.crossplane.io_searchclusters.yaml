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
          A SearchCluster manages an Elasticsearch or OpenSearch cluster. The provider writes the custom
          resource of an operator, which runs the nodes: ECK, the OpenSearch operator or OpenShift's
          Elasticsearch operator. To give an application a credential for the cluster, create an
          Association.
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
            description: The cluster that you want, and how the provider manages it.
            properties:
              forProvider:
                description: |-
                  The operator, the version and the nodes of the cluster. The provider refuses an edit that the
                  operator cannot carry out safely, and says why in the Synced condition.
                properties:
                  allowDowngrade:
                    description: |-
                      Whether to accept a lower version. Use it only to take back a version that no node ever ran,
                      because nodes do not start on the data of a newer version. On OpenSearch it only takes back an
                      upgrade that has not ended. The default is false.
                    type: boolean
                  grants:
                    description: |-
                      Rights that Associations of other namespaces may ask for, besides those on their own indices.
                      They still need the RBAC verb "use" on this cluster, but not "escalate". If you remove a grant,
                      the provider revokes the credentials that depend on it, after a delay.
                    items:
                      description: A Grant lets Associations of other namespaces ask
                        for certain rights on this cluster.
                      properties:
                        indices:
                          description: The indices and privileges that those namespaces
                            may ask for. They may also ask for less.
                          items:
                            description: GrantedIndices are the rights on some indices
                              that a Grant lends.
                            properties:
                              allowRestrictedIndices:
                                description: Whether the patterns also match Elasticsearch's
                                  system indices. The default is false.
                                type: boolean
                              patterns:
                                description: |-
                                  The names of the indices. A * matches any run of characters, and {namespace} stands for the
                                  Association's namespace. Follow {namespace} with a dot or an underscore, so that one namespace
                                  cannot match another's indices.
                                items:
                                  maxLength: 255
                                  pattern: ^([^,:|\\/$<>{}\s]|\{namespace\})+$
                                  type: string
                                maxItems: 64
                                minItems: 1
                                type: array
                              privileges:
                                description: |-
                                  The privileges on those indices. Each includes the narrower ones, so write also grants
                                  createDoc.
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
                          description: The namespaces that may ask for the rights.
                            A * matches any run of characters.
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
                          description: |-
                            The presets that those namespaces may ask for, each with its cluster privileges and its usual
                            indices.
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
                    description: The cluster's nodes, in groups. At least one node
                      must be a master.
                    items:
                      description: A NodePool is a group of identical nodes.
                      properties:
                        config:
                          description: Settings for the nodes' elasticsearch.yml or
                            opensearch.yml. OpenShift does not support them.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        count:
                          description: The number of nodes. An edit scales the pool.
                            OpenShift scales only pools with the role data.
                          format: int32
                          maximum: 1000
                          minimum: 0
                          type: integer
                        name:
                          description: The name of the pool. Renaming a pool replaces
                            its nodes and their volumes.
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                        overrides:
                          description: |-
                            Fields to merge into the operator's own definition of this pool, for settings that have no field
                            here. Lists of named items are merged by name, and null removes a field.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        resources:
                          description: The CPU and memory of each node's container.
                            The default is the operator's.
                          properties:
                            limits:
                              additionalProperties:
                                description: A Quantity is an amount such as 2Gi,
                                  500m or 2.
                                pattern: ^[0-9]{1,18}([.][0-9]{1,9})?([KMGTPE]i|[mkMGTPE])?$
                                x-kubernetes-int-or-string: true
                              description: 'The most that a node may use, such as
                                memory: 2Gi.'
                              maxProperties: 16
                              type: object
                            requests:
                              additionalProperties:
                                description: A Quantity is an amount such as 2Gi,
                                  500m or 2.
                                pattern: ^[0-9]{1,18}([.][0-9]{1,9})?([KMGTPE]i|[mkMGTPE])?$
                                x-kubernetes-int-or-string: true
                              description: 'The resources that a node is guaranteed,
                                such as memory: 2Gi.'
                              maxProperties: 16
                              type: object
                          type: object
                        roles:
                          description: |-
                            The roles of the nodes, such as master, data and ingest. By default the nodes do everything, and
                            with an empty list they only coordinate. On OpenShift the roles are master, client and data, and
                            they cannot change.
                          items:
                            maxLength: 63
                            type: string
                          maxItems: 32
                          type: array
                          x-kubernetes-list-type: set
                        storage:
                          description: |-
                            The volume of each node. The default is 1Gi on ECK, 30Gi on OpenSearch, and no volume on
                            OpenShift.
                          properties:
                            className:
                              description: |-
                                The StorageClass of the volume. The default is the Kubernetes cluster's default class. It cannot
                                change.
                              maxLength: 253
                              type: string
                            size:
                              description: The size of the volume, such as 10Gi. It
                                can grow, except on OpenShift, and can never shrink.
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
                    description: Labels and annotations for the operator's object,
                      such as ECK's Elasticsearch.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: |-
                          Annotations for the operator's object. If you remove one here, the provider removes it there.
                          Annotations that others added stay.
                        maxProperties: 64
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        description: |-
                          Labels for the operator's object. If you remove a label here, the provider removes it there.
                          Labels that others added stay.
                        maxProperties: 64
                        type: object
                    type: object
                  operator:
                    description: |-
                      The operator that runs the cluster: ECK for Elastic Cloud on Kubernetes, OpenSearch for the
                      OpenSearch operator, or OpenShift for OpenShift's Elasticsearch operator. You install the
                      operator yourself. It cannot change.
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
                      Fields to merge into the spec of the operator's object, for settings that have no field here.
                      Lists of named items are merged by name, and null removes a field.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  redundancy:
                    description: |-
                      How many replicas OpenShift's operator keeps of each shard. The default is Zero with one data
                      node, and Single with more. Other operators do not take it.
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
                    description: |-
                      Keys of Secrets in this namespace, which the provider copies into the Secret of every
                      Association to this cluster.
                    items:
                      description: A SharedSecret names keys that every Association
                        receives.
                      properties:
                        keys:
                          description: The keys to copy. The provider copies no other
                            key of the Secret.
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
                          description: The name of a Secret in the SearchCluster's
                            namespace.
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
                      The address of the cluster, for when its Service cannot be reached. The provider sends the
                      administrator's password there, and Associations publish the address. The cluster's certificate
                      must cover the host. The default is the address of the Service.
                    maxLength: 2048
                    type: string
                    x-kubernetes-validations:
                    - message: must be a URL with no user, query or fragment, as in
                        https://logs.example.com:9200
                      rule: self.matches('^https?://[^/?#@[:space:]]+(/[^?#[:space:]]*)?$')
                  version:
                    description: |-
                      The version of Elasticsearch or OpenSearch, such as 9.1.0. An edit upgrades the cluster, by at
                      most one major version at a time. A lower version is refused unless you set allowDowngrade.
                      Leave it out for OpenShift, whose operator chooses the version. The other operators require it.
                    maxLength: 64
                    type: string
                    x-kubernetes-validations:
                    - message: must have three parts, as in 9.1.0
                      rule: self.matches('^(0|[1-9][0-9]{0,3})([.](0|[1-9][0-9]{0,3})){2}(-[0-9A-Za-z.-]+)?$')
                  volumePolicy:
                    description: |-
                      What happens to the volumes when the cluster is deleted. Retain, the default, keeps them for a
                      new cluster of the same name. Delete deletes them.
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
            description: The resource's conditions, and what the provider last observed
              of the cluster.
            properties:
              atProvider:
                description: The cluster as its operator reports it.
                properties:
                  associations:
                    description: The Associations that hold a credential on the cluster.
                    properties:
                      count:
                        description: The number of resources that hold a credential,
                          in all namespaces.
                        format: int32
                        type: integer
                      first:
                        description: The first 20 of those resources, ordered by namespace
                          and name.
                        items:
                          description: A Consumer is a ServiceBinding or an Association
                            that holds a credential on this resource.
                          properties:
                            name:
                              description: The name of the resource.
                              type: string
                            namespace:
                              description: The namespace of the resource.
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
                    description: The number of nodes that run.
                    format: int32
                    type: integer
                  desiredNodes:
                    description: The number of nodes that the operator's object asks
                      for.
                    format: int32
                    type: integer
                  health:
                    description: 'The health of the cluster: green, yellow, red or
                      unknown.'
                    type: string
                  url:
                    description: The address that clients use.
                    type: string
                  version:
                    description: The lowest version that a node runs.
                    type: string
                  warnings:
                    description: |-
                      Problems that may cause a failure later or for some clients, such as certificates that will
                      expire.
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
                  A checksum (HMAC) of the connection Secret as the provider last wrote it. The provider uses it
                  to notice an edit of the Secret while the external system is unreachable.
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
