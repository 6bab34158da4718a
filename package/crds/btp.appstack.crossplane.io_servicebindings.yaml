---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  labels:
    servicebinding.io/provisioned-service: "true"
  name: servicebindings.btp.appstack.crossplane.io
spec:
  group: btp.appstack.crossplane.io
  names:
    categories:
    - crossplane
    - managed
    - appstack
    kind: ServiceBinding
    listKind: ServiceBindingList
    plural: servicebindings
    singular: servicebinding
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
    - jsonPath: .spec.forProvider.serviceInstanceRef.name
      name: INSTANCE
      type: string
    - jsonPath: .spec.writeConnectionSecretToRef.name
      name: SECRET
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
          A ServiceBinding keeps credentials for a ServiceInstance in a Secret, in the
          shapes that SAP's client libraries read, and rotates them with an overlap.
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
            description: ServiceBindingSpec is the desired state of a ServiceBinding.
            properties:
              forProvider:
                description: ForProvider is the desired binding.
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
                  instanceNameFrom:
                    description: |-
                      InstanceNameFrom says what the key instance_name holds: External, the default,
                      for the name in Service Manager, or Metadata for the ServiceInstance's own.
                    enum:
                    - External
                    - Metadata
                    type: string
                  labels:
                    additionalProperties:
                      description: LabelValues are the values of one label.
                      items:
                        maxLength: 255
                        pattern: ^[^\r\n]+$
                        type: string
                      maxItems: 64
                      minItems: 1
                      type: array
                    description: Labels on the binding. One removed here is removed
                      there; others' labels stay.
                    maxProperties: 64
                    type: object
                    x-kubernetes-validations:
                    - message: a label's key has 1 to 100 letters, digits, dots, dashes
                        and underscores
                      rule: self.all(k, k.matches('^[A-Za-z0-9._-]{1,100}$'))
                    - message: the keys appstack_*, _clusterid, _namespace, _k8sname
                        and subaccount_id are set by the provider or by SAP; leave
                        them out
                      rule: self.all(k, !k.matches('^(?i)(appstack_|(_clusterid|_namespace|_k8sname|subaccount_id)$)'))
                  name:
                    description: |-
                      Name of the first binding in Service Manager; its successors add a suffix. The
                      default is derived from the resource's namespace and name. An edit replaces the binding.
                    maxLength: 100
                    pattern: ^[^\r\n]+$
                    type: string
                  parameters:
                    description: Parameters for the service, as its documentation
                      lists them.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  parametersFrom:
                    description: |-
                      ParametersFrom adds parameters from Secrets of this namespace. A top-level key
                      may appear in one source only. A changed Secret counts as an edit.
                    items:
                      description: A ParametersSource holds a JSON object of parameters.
                      properties:
                        secretKeyRef:
                          description: SecretKeyRef names the Secret and its key.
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
                          required:
                          - key
                          - name
                          type: object
                      required:
                      - secretKeyRef
                      type: object
                    maxItems: 32
                    type: array
                  rebindOnInstanceUpdate:
                    description: |-
                      RebindOnInstanceUpdate replaces the binding once a change to the instance's plan or
                      parameters has succeeded.
                    type: boolean
                  rotation:
                    description: |-
                      Rotation says when the binding is replaced. An edit to the parameters also
                      replaces it, and so do the annotations appstack.crossplane.io/rotate and revoke.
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
                  secretKey:
                    description: SecretKey puts all credentials, as JSON, under this
                      one key.
                    maxLength: 253
                    type: string
                    x-kubernetes-validations:
                    - message: a Secret's key consists of letters, digits, dots, dashes
                        and underscores
                      rule: self.matches('^[-._a-zA-Z0-9]+$') && self != '.' && !self.startsWith('..')
                  secretRootKey:
                    description: SecretRootKey puts everything, as a JSON object of
                      strings, under this one key.
                    maxLength: 253
                    type: string
                    x-kubernetes-validations:
                    - message: a Secret's key consists of letters, digits, dots, dashes
                        and underscores
                      rule: self.matches('^[-._a-zA-Z0-9]+$') && self != '.' && !self.startsWith('..')
                  secretTemplate:
                    description: |-
                      SecretTemplate is a Go template of the Secret's YAML, over .credentials and
                      .instance. If it gives data or stringData, that is the whole content. At most 64 KiB.
                    maxLength: 65536
                    type: string
                  secretTemplateDialect:
                    description: |-
                      SecretTemplateDialect says whose functions and YAML rules secretTemplate follows:
                      Sprig, the default, or SAPOperator for the values that SAP's operator 0.11 gives.
                    enum:
                    - Sprig
                    - SAPOperator
                    type: string
                  serviceAccountName:
                    description: |-
                      ServiceAccountName names the ServiceAccount whose rights are reviewed when the instance is in another
                      namespace. The default is default.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                  serviceInstanceRef:
                    description: |-
                      ServiceInstanceRef names the instance to bind. The binding uses that instance's
                      config, and not its own providerConfigRef. Immutable.
                    properties:
                      name:
                        description: Name of the ServiceInstance.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                      namespace:
                        description: |-
                          Namespace of the ServiceInstance, if it is not the binding's. The binding's
                          ServiceAccount then needs the verb use on it.
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    type: object
                  serviceInstanceSelector:
                    description: |-
                      ServiceInstanceSelector fills serviceInstanceRef from the one ServiceInstance of
                      this namespace that it matches. While it matches several, none is chosen, and
                      Synced names them.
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
                - message: set serviceInstanceRef or serviceInstanceSelector
                  rule: has(self.serviceInstanceRef) || has(self.serviceInstanceSelector)
                - fieldPath: .serviceInstanceRef
                  message: is immutable; create another ServiceBinding for another
                    instance
                  rule: '!has(oldSelf.serviceInstanceRef) || has(self.serviceInstanceRef)
                    && self.serviceInstanceRef == oldSelf.serviceInstanceRef'
                - fieldPath: .secretKey
                  message: is one of the instance's keys, which would overwrite the
                    credentials; choose another
                  rule: '!has(self.secretKey) || !(self.secretKey in [''.metadata'',
                    ''instance_name'', ''instance_guid'', ''plan'', ''label'', ''type'',
                    ''tags''])'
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
          status:
            default:
              observedGeneration: -1
            description: ServiceBindingStatus is the observed state of a ServiceBinding.
            properties:
              atProvider:
                description: AtProvider is the binding whose credentials the Secret
                  holds.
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
                  id:
                    description: ID of the credential that the Secret holds.
                    type: string
                  instanceID:
                    description: InstanceID is the ID of the instance that is bound.
                    type: string
                  name:
                    description: Name of the binding in Service Manager.
                    type: string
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
                  subaccountID:
                    description: SubaccountID is the subaccount that holds the binding.
                    type: string
                  warnings:
                    description: Warnings say which settings of the spec are not followed.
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
    served: true
    storage: true
    subresources:
      status: {}
