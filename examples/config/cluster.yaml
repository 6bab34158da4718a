# The config that resources use unless they name another. Create its Secret with:
#   kubectl -n crossplane-system create secret generic aws --from-file=credentials=$HOME/.aws/credentials
# The sandbox creates the Secret itself, and adds its simulator as aws.endpoint.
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
