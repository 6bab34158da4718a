---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: controlplanes.mesh.appstack.crossplane.io
spec:
  group: mesh.appstack.crossplane.io
  names:
    categories:
    - crossplane
    - managed
    - appstack
    kind: ControlPlane
    listKind: ControlPlaneList
    plural: controlplanes
    singular: controlplane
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
    - jsonPath: .status.atProvider.version
      name: VERSION
      type: string
    - jsonPath: .status.atProvider.attachedProxies
      name: PROXIES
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
          A ControlPlane installs one revision of Istio from an IstioOperator's spec. The provider
          repairs the installation, upgrades it when you change the version, and removes it when
          you delete the ControlPlane.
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
            description: The mesh that you want, and how the provider manages it.
            properties:
              forProvider:
                description: The Istio release to install, and its settings.
                properties:
                  defaultRevision:
                    description: |-
                      Whether this control plane serves the namespaces and the Istio configuration
                      that name no revision. If another ControlPlane is the default, this one waits until that
                      one releases it. It defaults to true if istioOperator has no revision, and to false otherwise.
                    type: boolean
                  force:
                    description: |-
                      Whether to turn many validation errors in istioOperator into warnings. Errors that would harm
                      istiod stay errors. It also lets the provider remove istiod or ztunnel while pods still
                      use it. The default is false.
                    type: boolean
                  istioOperator:
                    description: |-
                      What to install. It takes the spec of an IstioOperator, as you would
                      give it to istioctl. By default the provider installs Istio's profile "default". You
                      cannot change the revision or Istio's namespace later.
                    properties:
                      revision:
                        anyOf:
                        - type: integer
                        - type: string
                        description: |-
                          The name that tells this control plane from others in the cluster. Namespaces
                          select it with the label istio.io/rev. By default there is no revision. You cannot change
                          it: for a canary upgrade, create a second ControlPlane.
                        x-kubernetes-int-or-string: true
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  releaseSHA256:
                    description: |-
                      The SHA-256 digest that the release's archive must have. The provider
                      refuses any other archive. By default the digest is not checked.
                    maxLength: 64
                    type: string
                    x-kubernetes-validations:
                    - message: must be 64 hexadecimal digits, as sha256sum prints
                        them
                      rule: self.matches('^[0-9a-fA-F]{64}$')
                  version:
                    description: |-
                      The Istio release to install, such as 1.30.3. It must be 1.24 or later.
                      Changing it upgrades the mesh in place.
                    maxLength: 64
                    type: string
                    x-kubernetes-validations:
                    - message: must have three parts and no v, as in 1.30.3
                      rule: self.matches('^[1-9][0-9]{0,3}([.](0|[1-9][0-9]{0,3})){2}(-[0-9A-Za-z][0-9A-Za-z.-]*)?$')
                    - message: is too old; use 1.24 or later
                      rule: '!self.matches(''^1[.](1?[0-9]|2[0-3])[.]'')'
                required:
                - version
                type: object
                x-kubernetes-validations:
                - message: istioOperator.revision is immutable; create a second ControlPlane
                    for another revision
                  rule: 'has(self.istioOperator) && has(self.istioOperator.revision)
                    ? has(oldSelf.istioOperator) && has(oldSelf.istioOperator.revision)
                    && self.istioOperator.revision == oldSelf.istioOperator.revision
                    : !has(oldSelf.istioOperator) || !has(oldSelf.istioOperator.revision)'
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
              of the mesh.
            properties:
              atProvider:
                description: The Istio installation that is running.
                properties:
                  attachedProxies:
                    description: |-
                      The number of running pods that use this control plane, apart from its
                      own. The provider counts them once a poll. VMs and pods in other clusters are not counted.
                    format: int32
                    type: integer
                  components:
                    description: The state of each part of the mesh, in the order
                      that they are applied.
                    items:
                      description: A Component is the state of one part of a mesh.
                      properties:
                        message:
                          description: What is wrong, or which other ControlPlane
                            writes the component.
                          type: string
                        name:
                          description: |-
                            The component: Base, Pilot (which is istiod), Cni, Ztunnel, IngressGateways/<name> or
                            EgressGateways/<name>.
                          type: string
                        status:
                          description: |-
                            The state is Healthy when all objects exist and the pods are ready, and Unready when not.
                            It is Waiting while changes wait for an earlier component, and Updating while the
                            provider writes them.
                          type: string
                      required:
                      - name
                      - status
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  revision:
                    description: The control plane's revision, or "default" if it
                      has none.
                    type: string
                  version:
                    description: The last Istio version that was fully applied and
                      seen healthy.
                    type: string
                  warnings:
                    description: |-
                      Problems in the spec, such as an overlay that matches nothing. Before an
                      adoption, it also names the installed objects that the spec does not render.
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
