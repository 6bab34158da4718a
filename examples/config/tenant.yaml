# A tenant's own config. It reads Secrets of its own namespace only.
apiVersion: appstack.crossplane.io/v1alpha1
kind: ProviderConfig
metadata:
  name: own-account
  namespace: team-b
spec:
  ownerID: example
  aws:
    credentials:
      source: Secret
      secretRef: {name: aws, key: credentials}
