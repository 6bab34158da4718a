# Keeps credentials that cross namespaces revocable. The provider revokes a credential through
# its ServiceBinding or Association. If that resource points to another namespace, this policy
# stops a tenant from removing it while keeping the credential. See docs/concepts/tenancy.md.
# Needs Kubernetes 1.30.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: provider-appstack-guests
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - apiGroups: [btp.appstack.crossplane.io]
      apiVersions: ["*"]
      resources: [servicebindings]
      operations: [CREATE, UPDATE]
    - apiGroups: [search.appstack.crossplane.io]
      apiVersions: ["*"]
      resources: [associations]
      operations: [CREATE, UPDATE]
  matchConditions:
  # Every Kibana counts, because its Elasticsearch can be in another namespace.
  - name: guest
    expression: >-
      [object.spec.forProvider.?serviceInstanceRef, object.spec.forProvider.?targetRef].exists(ref, ref.hasValue() &&
        (ref.value()[?'namespace'].orValue(request.namespace) != request.namespace || ref.value().?kind.orValue('') == 'Kibana'))
  # A tenant is anyone who may not write the status. That exempts the provider, Crossplane
  # and administrators.
  - name: tenant
    expression: >-
      !authorizer.group(request.resource.group).resource(request.resource.resource).subresource('status')
        .namespace(request.namespace).check('update').allowed()
  variables:
  - name: finalizer
    expression: "'finalizer.managedresource.crossplane.io'"
  - name: finalized
    expression: oldObject != null && variables.finalizer in oldObject.metadata.?finalizers.orValue([])
  - name: wasGuest
    expression: oldObject != null && (has(oldObject.spec.forProvider.serviceInstanceRef) || has(oldObject.spec.forProvider.targetRef))
  - name: policies
    expression: object.spec.managementPolicies
  - name: former
    expression: "variables.wasGuest ? oldObject.spec.managementPolicies : []"
  validations:
  - expression: "!variables.finalized || variables.finalizer in object.metadata.?finalizers.orValue([])"
    message: a resource that can reach into another namespace keeps its finalizer until its credentials are revoked; delete it, or ask an administrator
    reason: Forbidden
  - expression: >-
      variables.policies.exists(p, p in ['*', 'Delete']) || variables.policies == variables.former ||
      !variables.policies.exists(p, p in ['Create', 'Update']) && !variables.former.exists(p, p in ['*', 'Delete'])
    message: a resource that can reach into another namespace needs Delete in managementPolicies, unless it has only ever observed; to pause it, use the annotation crossplane.io/paused
    reason: Forbidden
  # The CRD has a similar rule, but it depends on the status, which the provider writes only
  # after it has issued the credential.
  - expression: >-
      !variables.finalized || object.spec.forProvider.?targetRef.kind.orValue('SearchCluster') == 'SearchCluster' ||
      object.spec.providerConfigRef == oldObject.spec.providerConfigRef
    message: an Association that can reach into another namespace keeps its config, since only that can revoke its credentials; create another Association
    reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: provider-appstack-guests
spec:
  policyName: provider-appstack-guests
  validationActions: [Deny]
