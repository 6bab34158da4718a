# Refuses to delete a resource that has the annotation appstack.crossplane.io/protected. Without
# this policy the provider still keeps the external resource, but the resource stays in
# Terminating, because Kubernetes cannot undo a deletion. See docs/guides/protection.md.
# Needs Kubernetes 1.30.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: provider-appstack-protected
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - apiGroups: [eks.appstack.crossplane.io, btp.appstack.crossplane.io, search.appstack.crossplane.io, mesh.appstack.crossplane.io]
      apiVersions: ["*"]
      resources: ["*"]
      operations: [DELETE]
  matchConditions:
  - name: protected
    expression: >-
      !(oldObject.metadata.?annotations[?'appstack.crossplane.io/protected'].orValue('false').trim().lowerAscii() in ['false', 'no', 'off', '0'])
  variables:
  # Without Delete, the external resource stays. An empty list does not count: it means paused.
  - name: lettingGo
    expression: size(oldObject.spec.managementPolicies) > 0 && !oldObject.spec.managementPolicies.exists(p, p in ['*', 'Delete'])
  # Refusing cannot save a namespace that is being deleted. Allowing the deletion lets the
  # resource report that its protection holds up the namespace.
  - name: namespaceDeleted
    expression: has(namespaceObject.metadata.deletionTimestamp)
  validations:
  - expression: variables.lettingGo || variables.namespaceDeleted
    message: the annotation appstack.crossplane.io/protected forbids the deletion; to delete the external resource, remove the annotation; to let go of this resource and keep the external one, leave Delete out of managementPolicies
    reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: provider-appstack-protected
spec:
  policyName: provider-appstack-protected
  validationActions: [Deny]
