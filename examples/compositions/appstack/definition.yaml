apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata:
  name: appstacks.platform.example.org
spec:
  group: platform.example.org
  scope: Namespaced
  names: {kind: AppStack, plural: appstacks}
  versions:
  - name: v1alpha1
    served: true
    referenceable: true
    schema:
      openAPIV3Schema:
        description: An application, somewhere to run it, a BTP service, and a user on the shared search cluster.
        type: object
        required: [spec]
        properties:
          spec:
            type: object
            required: [image, service]
            properties:
              image:
                description: The application. It finds its credentials under /bindings/service and /bindings/search.
                type: string
              replicas: {type: integer, minimum: 0, default: 1}
              rotateEvery:
                description: How often both credentials are replaced. The pods roll each time.
                type: string
                default: 30d
              service:
                type: object
                required: [offering, plan]
                properties:
                  offering: {type: string}
                  plan: {type: string}
              resourceNames:
                description: >-
                  By kind, the name that a composed resource gets when it is created, in place of <name>-appstack.
                  It lets a restore find the objects of a stack whose resources have other names. It renames nothing.
                type: object
                properties:
                  Association: {type: string, minLength: 1}
                  Deployment: {type: string, minLength: 1}
                  FargateProfile: {type: string, minLength: 1}
                  ServiceBinding: {type: string, minLength: 1}
                  ServiceInstance: {type: string, minLength: 1}
          status:
            type: object
            properties:
              serviceSecretHash: {type: string}
              searchSecretHash: {type: string}
              fargateProfile: {type: string}
---
# Crossplane does not add a composite to Kubernetes' own roles.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: appstacks:edit
  labels:
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
- apiGroups: [platform.example.org]
  resources: [appstacks]
  verbs: [get, list, watch, create, update, patch, delete]
