# Refuses to delete a namespace that has a protected SearchCluster or ControlPlane. Their pods and
# volumes can be in that namespace, and Kubernetes would delete those without asking the provider.
# Leave out the policy of a kind that is not active. Needs Kubernetes 1.30.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: provider-appstack-protected-searchclusters
spec:
  # With Fail, no namespace could be deleted while the kind is not installed.
  failurePolicy: Ignore
  paramKind: {apiVersion: search.appstack.crossplane.io/v1alpha1, kind: SearchCluster}
  matchConstraints:
    resourceRules:
    - {apiGroups: [""], apiVersions: [v1], resources: [namespaces], operations: [DELETE]}
  validations:
  - expression: >-
      params.metadata.?annotations[?'appstack.crossplane.io/protected'].orValue('false').trim().lowerAscii() in ['false', 'no', 'off', '0']
    messageExpression: >-
      'the namespace has the SearchCluster ' + params.metadata.name + ', which the annotation appstack.crossplane.io/protected keeps; remove the annotation first'
    reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: provider-appstack-protected-searchclusters
spec:
  policyName: provider-appstack-protected-searchclusters
  # Checks each SearchCluster in the namespace that is being deleted.
  paramRef: {selector: {}, parameterNotFoundAction: Allow}
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: provider-appstack-protected-controlplanes
spec:
  # With Fail, no namespace could be deleted while the kind is not installed.
  failurePolicy: Ignore
  paramKind: {apiVersion: mesh.appstack.crossplane.io/v1alpha1, kind: ControlPlane}
  matchConstraints:
    resourceRules:
    - {apiGroups: [""], apiVersions: [v1], resources: [namespaces], operations: [DELETE]}
  validations:
  - expression: >-
      params.metadata.?annotations[?'appstack.crossplane.io/protected'].orValue('false').trim().lowerAscii() in ['false', 'no', 'off', '0']
    messageExpression: >-
      'the namespace has the ControlPlane ' + params.metadata.name + ', which the annotation appstack.crossplane.io/protected keeps; remove the annotation first'
    reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: provider-appstack-protected-controlplanes
spec:
  policyName: provider-appstack-protected-controlplanes
  # Checks each ControlPlane in the namespace that is being deleted.
  paramRef: {selector: {}, parameterNotFoundAction: Allow}
  validationActions: [Deny]
