# The config that resources use unless they name another. Create its Secrets with:
#   kubectl -n crossplane-system create secret generic aws --from-file=credentials=$HOME/.aws/credentials
#   kubectl -n crossplane-system create secret generic service-manager --from-file=service-key.json
# The sandbox creates the Secrets itself, and adds its simulator as aws.endpoint.
apiVersion: appstack.crossplane.io/v1alpha1
kind: ClusterProviderConfig
metadata:
  name: default
spec:
  ownerID: example
  allowedNamespaces: [platform, "team-*"]
  trustedNamespaces: [platform]
  aws:
    credentials:
      source: Secret
      secretRef: {namespace: crossplane-system, name: aws, key: credentials}
    defaultTags:
      cost-center: platform
  serviceManager:
    credentials:
      source: Secret
      secretRef: {namespace: crossplane-system, name: service-manager}
  # Search clusters and meshes go in the provider's own cluster. This needs
  # cluster/rbac-search.yaml and cluster/rbac-mesh.yaml.
  kubernetes:
    credentials:
      source: InjectedIdentity
