# Refuses to delete a resource that has the annotation appstack.crossplane.io/protected. Without
# this the provider still keeps the external object, but a deletion cannot be taken back.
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
  # Empty policies only pause a resource.
  - name: lettingGo
    expression: size(oldObject.spec.managementPolicies) > 0 && !oldObject.spec.managementPolicies.exists(p, p in ['*', 'Delete'])
  # A refusal would not save the namespace, and would keep the resource from saying what holds it.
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
