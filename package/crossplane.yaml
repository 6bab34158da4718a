apiVersion: meta.pkg.crossplane.io/v1
kind: Provider
metadata:
  name: provider-appstack
  annotations:
    meta.crossplane.io/maintainer: The provider-appstack authors
    meta.crossplane.io/source: github.com/providerappstack/provider-appstack
    meta.crossplane.io/license: Apache-2.0
    meta.crossplane.io/description: >-
      What an application runs on: EKS Fargate profiles, SAP BTP instances and bindings,
      search clusters and credentials on them, and Istio control planes.
spec:
  crossplane:
    version: ">=v2.0.0"
  capabilities:
  - safe-start
