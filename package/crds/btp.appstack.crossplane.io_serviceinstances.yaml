---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: serviceinstances.btp.appstack.crossplane.io
spec:
  group: btp.appstack.crossplane.io
  names:
    categories:
    - crossplane
    - managed
    - appstack
    kind: ServiceInstance
    listKind: ServiceInstanceList
    plural: serviceinstances
    singular: serviceinstance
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
    - jsonPath: .status.atProvider.serviceOfferingName
      name: OFFERING
      type: string
    - jsonPath: .status.atProvider.servicePlanName
      name: PLAN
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
          A ServiceInstance manages an instance of an SAP BTP service, through SAP's Service Manager. To
          get credentials for it, create a ServiceBinding. Its external name is its ID in Service Manager,
          and its optional connection Secret has the keys id and name.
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
            description: The instance that you want, and how the provider manages
              it.
            properties:
              forProvider:
                description: The service, the plan and the settings of the instance.
                properties:
                  customTags:
                    description: |-
                      Extra tags for the Secret of each ServiceBinding to this instance. The Secret's key tags lists
                      them after the service's own.
                    items:
                      maxLength: 255
                      type: string
                    maxItems: 64
                    type: array
                  dataCenter:
                    description: |-
                      The data centre whose offering to use, if several offer the service. It cannot change once the
                      instance exists.
                    maxLength: 100
                    pattern: ^[A-Za-z0-9._-]*$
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
                      Labels for the instance in Service Manager, each with a list of values. If you remove a label
                      here, the provider removes it there. Labels that other tools added stay.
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
                      The name of the instance in Service Manager. The default is <namespace>-<name>-<hash>. An edit
                      renames the instance.
                    maxLength: 100
                    pattern: ^[^\r\n]+$
                    type: string
                  onExternalLoss:
                    default: Report
                    description: |-
                      What happens if someone deletes the instance in Service Manager after it was ready. Report, the
                      default, marks the resource as not Ready and waits for you. Recreate creates a new, empty
                      instance.
                    enum:
                    - Report
                    - Recreate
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
                  serviceOfferingName:
                    description: |-
                      The technical name of the service, such as xsuaa. The command appstack catalog lists the
                      services. To create an instance, set this and servicePlanName, or servicePlanID. It cannot
                      change once the instance exists.
                    maxLength: 255
                    minLength: 1
                    type: string
                  servicePlanID:
                    description: The ID of the plan. Set it in place of the names,
                      or when they match several plans.
                    maxLength: 100
                    minLength: 1
                    type: string
                  servicePlanName:
                    description: |-
                      The technical name of the plan, such as application. An edit changes the instance's plan, if the
                      service allows that.
                    maxLength: 255
                    minLength: 1
                    type: string
                  shared:
                    description: |-
                      Whether other BTP environments may refer to the instance. The plan must support sharing. By
                      default the provider leaves the setting as it is. A ServiceBinding in another namespace does not
                      need this.
                    type: boolean
                type: object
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
            - message: set forProvider.serviceOfferingName and servicePlanName, or
                servicePlanID, to create an instance
              rule: '!(''*'' in self.managementPolicies || ''Create'' in self.managementPolicies)
                || has(self.forProvider.servicePlanID) || has(self.forProvider.serviceOfferingName)
                && has(self.forProvider.servicePlanName)'
          status:
            default:
              observedGeneration: -1
            description: The resource's conditions, and what the provider last observed
              of the instance.
            properties:
              atProvider:
                description: The instance as Service Manager describes it.
                properties:
                  adoption:
                    description: |-
                      The provider's record that the namespace was trusted when this resource adopted the instance. It
                      stands in for the owner mark, which the first update sets.
                    type: string
                  bindings:
                    description: |-
                      The ServiceBindings that hold a credential on the instance. Bindings that other tools made are
                      not included.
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
                  confirmed:
                    description: |-
                      The provider's record of the settings that the instance is known to have. It is a copy of the
                      annotation btp.appstack.crossplane.io/confirmed.
                    type: string
                  dashboardURL:
                    description: The address of the service's own page for the instance,
                      if it has one.
                    type: string
                  id:
                    description: The ID of the instance in Service Manager.
                    type: string
                  labels:
                    additionalProperties:
                      items:
                        type: string
                      type: array
                    description: The instance's labels in Service Manager, without
                      the provider's own.
                    type: object
                  lastOperation:
                    description: |-
                      The latest change to the instance. If the provider sent it and it failed, the Synced condition
                      says why.
                    properties:
                      id:
                        description: The ID of the operation.
                        type: string
                      state:
                        description: 'The state of the operation: in progress, pending,
                          succeeded or failed.'
                        type: string
                      type:
                        description: 'The kind of change: create, update or delete.'
                        type: string
                    type: object
                  lostID:
                    description: |-
                      The ID of the instance that someone deleted in Service Manager. It is present until another
                      instance exists.
                    type: string
                  name:
                    description: The name of the instance in Service Manager.
                    type: string
                  offeringTags:
                    description: The service's own tags.
                    items:
                      type: string
                    type: array
                  serviceOfferingName:
                    description: The name of the instance's service.
                    type: string
                  servicePlanID:
                    description: The ID of the plan that the instance runs.
                    type: string
                  servicePlanName:
                    description: The name of the plan that the instance runs. It changes
                      only once an update has succeeded.
                    type: string
                  shared:
                    description: Whether other BTP environments may refer to the instance.
                    type: boolean
                  subaccountID:
                    description: The ID of the subaccount that holds the instance.
                    type: string
                  warnings:
                    description: |-
                      The limits of the provider config that this instance is outside of. It keeps running because it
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
                  A digest of the plan with which the instance ran before a limit of the provider config forbade
                  it. The provider uses it to tell a repair from a new request.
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
        - fieldPath: .spec.forProvider.dataCenter
          message: cannot change once the instance exists; create another ServiceInstance
          rule: '!oldSelf.?status.atProvider.servicePlanName.hasValue() || (has(self.spec.forProvider.dataCenter)
            ? has(oldSelf.spec.forProvider.dataCenter) && self.spec.forProvider.dataCenter
            == oldSelf.spec.forProvider.dataCenter : !has(oldSelf.spec.forProvider.dataCenter))'
    served: true
    storage: true
    subresources:
      status: {}
