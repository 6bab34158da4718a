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
          A ServiceInstance is an instance of an SAP BTP service. Its external name is its
          ID in Service Manager, and its connection Secret has the keys id and name.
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
            description: ServiceInstanceSpec is the desired state of a ServiceInstance.
            properties:
              forProvider:
                description: ForProvider is the desired instance.
                properties:
                  customTags:
                    description: CustomTags follow the offering's own in the key tags
                      of each binding's Secret.
                    items:
                      maxLength: 255
                      type: string
                    maxItems: 64
                    type: array
                  dataCenter:
                    description: |-
                      DataCenter picks the offering when several data centres have it. It cannot
                      change once the instance exists.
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
                    description: Labels on the instance. One removed here is removed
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
                      Name of the instance in Service Manager. The default is derived from the
                      resource's namespace and name.
                    maxLength: 100
                    pattern: ^[^\r\n]+$
                    type: string
                  onExternalLoss:
                    default: Report
                    description: |-
                      OnExternalLoss says what happens when an instance that was ready is deleted externally.
                      Report reports it and waits for a person. Recreate creates a new, empty one.
                    enum:
                    - Report
                    - Recreate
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
                  serviceOfferingName:
                    description: |-
                      ServiceOfferingName is the service's technical name, such as xsuaa. It cannot
                      change once the instance exists.
                    maxLength: 255
                    minLength: 1
                    type: string
                  servicePlanID:
                    description: ServicePlanID picks the plan when the names match
                      several.
                    maxLength: 100
                    minLength: 1
                    type: string
                  servicePlanName:
                    description: |-
                      ServicePlanName is the plan's technical name, such as application. An edit
                      changes the instance's plan, where the service allows that.
                    maxLength: 255
                    minLength: 1
                    type: string
                  shared:
                    description: |-
                      Shared says whether other environments may refer to the instance. The plan
                      must support that. Omitted, the setting is left as it is.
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
            description: ServiceInstanceStatus is the observed state of a ServiceInstance.
            properties:
              atProvider:
                description: AtProvider is the instance as Service Manager describes
                  it.
                properties:
                  adoption:
                    description: |-
                      Adoption shows that the namespace was trusted when this resource adopted the
                      instance. It replaces the owner mark until the first update sets that.
                    type: string
                  bindings:
                    description: Bindings are the ServiceBindings that hold a credential
                      on the instance.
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
                  confirmed:
                    description: Confirmed is the provider's copy of the annotation
                      btp.appstack.crossplane.io/confirmed.
                    type: string
                  dashboardURL:
                    description: DashboardURL is the service's own page for the instance,
                      if it has one.
                    type: string
                  id:
                    description: ID of the instance.
                    type: string
                  labels:
                    additionalProperties:
                      items:
                        type: string
                      type: array
                    description: Labels are the instance's labels, without the provider's
                      own.
                    type: object
                  lastOperation:
                    description: LastOperation is the latest change. If it failed,
                      the Synced condition says why.
                    properties:
                      id:
                        description: ID of the operation.
                        type: string
                      state:
                        description: State is in progress, pending, succeeded or failed.
                        type: string
                      type:
                        description: Type is create, update or delete.
                        type: string
                    type: object
                  lostID:
                    description: LostID is the ID of the instance that was deleted
                      externally, until another exists.
                    type: string
                  name:
                    description: Name of the instance in Service Manager.
                    type: string
                  offeringTags:
                    description: OfferingTags are the service's own tags.
                    items:
                      type: string
                    type: array
                  serviceOfferingName:
                    description: ServiceOfferingName is the instance's service.
                    type: string
                  servicePlanID:
                    description: ServicePlanID is that plan's ID.
                    type: string
                  servicePlanName:
                    description: |-
                      ServicePlanName is the plan that the instance runs. An update changes it only
                      once it has succeeded.
                    type: string
                  shared:
                    description: Shared says whether other environments may refer
                      to the instance.
                    type: boolean
                  subaccountID:
                    description: SubaccountID is the subaccount that holds the instance.
                    type: string
                  warnings:
                    description: Warnings say which limits of the config the instance
                      is exempt from.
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
                  Exemption is a digest of the plan that ran before a limit of the config forbade that.
                  By it the provider tells a repair from a new request.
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
                  SecretChecksum is an HMAC of the connection Secret as it was last published. By it the
                  provider notices an edit while the external system is unreachable.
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
