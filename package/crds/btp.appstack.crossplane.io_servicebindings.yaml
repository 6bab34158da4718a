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
          A ServiceBinding gets credentials for a ServiceInstance and keeps them in a Secret, in the
          layout that SAP's client libraries read. It can rotate them, and keeps the old ones valid for an
          overlap. Deleting it revokes the credentials and deletes the Secret.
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
              The binding that you want, and how the provider manages it. The field writeConnectionSecretToRef
              is required, and names the Secret.
            properties:
              forProvider:
                description: The instance to bind, the rotation of the credentials,
                  and the layout of the Secret.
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
                  instanceNameFrom:
                    description: |-
                      What the Secret's key instance_name holds. External, the default, is the instance's name in
                      Service Manager. Metadata is the name of the ServiceInstance resource.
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
                    description: |-
                      Labels for the binding in Service Manager, each with a list of values. An edit changes them in
                      place. If you remove a label here, the provider removes it there. Labels that other tools added
                      stay.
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
                      The name of the first binding in Service Manager. Each rotation creates a binding that adds a
                      suffix. The default is <namespace>-<name>-<hash>. An edit rotates the credentials.
                    maxLength: 100
                    pattern: ^[^\r\n]+$
                    type: string
                  parameters:
                    description: |-
                      An object of settings for the service, as the service's documentation lists them. An edit
                      updates a ServiceInstance in place, and rotates the credentials of a ServiceBinding.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  parametersFrom:
                    description: |-
                      More parameters, from Secrets of this namespace. Each top-level key may come from only one
                      source, counting parameters. A change to one of the Secrets counts as an edit of the parameters.
                    items:
                      description: A ParametersSource holds a JSON object of parameters.
                      properties:
                        secretKeyRef:
                          description: The Secret and key that hold a JSON object
                            of parameters.
                          properties:
                            key:
                              description: The key of the Secret that holds the JSON
                                object.
                              maxLength: 253
                              minLength: 1
                              type: string
                            name:
                              description: The name of the Secret, in this namespace.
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
                      Whether to rotate the credentials after a change to the instance's plan or parameters has
                      succeeded. The default is false.
                    type: boolean
                  rotation:
                    description: |-
                      When the provider replaces the credentials with those of a new binding, and how long the old
                      ones stay valid. By default there is no schedule. The annotations appstack.crossplane.io/rotate
                      and appstack.crossplane.io/revoke also replace them.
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
                  secretKey:
                    description: |-
                      One key of the Secret in which to put all credentials, as JSON. The keys that describe the
                      instance stay separate. By default each credential has its own key.
                    maxLength: 253
                    type: string
                    x-kubernetes-validations:
                    - message: a Secret's key consists of letters, digits, dots, dashes
                        and underscores
                      rule: self.matches('^[-._a-zA-Z0-9]+$') && self != '.' && !self.startsWith('..')
                  secretRootKey:
                    description: |-
                      One key of the Secret in which to put everything, as a JSON object of strings. That includes the
                      keys that describe the instance, so the Secret has no other key.
                    maxLength: 253
                    type: string
                    x-kubernetes-validations:
                    - message: a Secret's key consists of letters, digits, dots, dashes
                        and underscores
                      rule: self.matches('^[-._a-zA-Z0-9]+$') && self != '.' && !self.startsWith('..')
                  secretTemplate:
                    description: |-
                      A template that produces the Secret's YAML, for an application that expects other keys. It uses
                      the syntax of Go templates, as Helm does, and can read .credentials and .instance. If it gives
                      data or stringData, that is the Secret's whole content. An edit rewrites the Secret. The limit
                      is 64 KiB.
                    maxLength: 65536
                    type: string
                  secretTemplateDialect:
                    description: |-
                      The functions and YAML rules that secretTemplate follows. The default is Sprig. Use SAPOperator
                      for a template that was written for SAP's operator, to get the values that its version 0.11
                      gives.
                    enum:
                    - Sprig
                    - SAPOperator
                    type: string
                  serviceAccountName:
                    description: |-
                      The ServiceAccount of this namespace that must have access to the instance, if the instance is
                      in another namespace. The default is the ServiceAccount named default.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                  serviceInstanceRef:
                    description: |-
                      The ServiceInstance to get credentials for. Set this or serviceInstanceSelector. The binding
                      uses the instance's provider config, and ignores its own providerConfigRef. It cannot change.
                    properties:
                      name:
                        description: The name of the ServiceInstance.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                      namespace:
                        description: |-
                          The namespace of the ServiceInstance. The default is the binding's own. For another namespace,
                          RBAC must give the ServiceAccount in serviceAccountName the verb "use" on the instance.
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    type: object
                  serviceInstanceSelector:
                    description: |-
                      Labels that select one ServiceInstance of this namespace from which to fill in
                      serviceInstanceRef. While several match, the provider chooses none and names them in the Synced
                      condition.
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
            description: The resource's conditions, and what the provider last observed
              of the binding.
            properties:
              atProvider:
                description: The binding whose credentials the Secret holds.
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
                  id:
                    description: The ID of the credential that the Secret holds.
                    type: string
                  instanceID:
                    description: The ID of the instance that is bound.
                    type: string
                  name:
                    description: The name of the binding in Service Manager.
                    type: string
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
                  subaccountID:
                    description: The ID of the subaccount that holds the binding.
                    type: string
                  warnings:
                    description: The settings of the spec that the provider does not
                      follow, each with the reason.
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
    served: true
    storage: true
    subresources:
      status: {}
