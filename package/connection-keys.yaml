# The keys of each kind's connection Secret. They go into its ManagedResourceDefinition.
FargateProfile:
- {name: name, description: The profile's name in EKS.}
- {name: arn, description: The profile's ARN.}
- {name: clusterName, description: The EKS cluster's name.}
- {name: region, description: The cluster's region.}
ServiceInstance:
- {name: id, description: The instance's ID in Service Manager.}
- {name: name, description: The instance's name in Service Manager.}
ServiceBinding:
- {name: instance_name, description: "The instance's name. Each of the broker's credentials has a key too, unless secretKey, secretRootKey or secretTemplate gives another shape."}
- {name: instance_guid, description: The instance's ID.}
- {name: plan, description: The plan's name.}
- {name: label, description: The offering's name.}
- {name: type, description: The offering's name.}
- {name: tags, description: "The offering's and the instance's tags, as JSON."}
- {name: .metadata, description: "What SAP's client libraries need to read the other keys, as JSON."}
SearchCluster:
- {name: url, description: The cluster's address.}
- {name: version, description: The lowest version that a node runs.}
- {name: ca.crt, description: The cluster's CA. Absent if its certificate is publicly signed.}
Association:
- {name: url, description: The target's address.}
- {name: version, description: The target's version.}
- {name: ca.crt, description: The target's CA. Absent if its certificate is publicly signed.}
- {name: username, description: "With a User, or a password that is passed through."}
- {name: password, description: "With a User, or a password that is passed through."}
- {name: api-key, description: "With an APIKey, or one that is passed through: its encoded form."}
- {name: token, description: "With a ServiceToken, or an APM Server's token that is passed through."}
- {name: tls.crt, description: With a ClientCertificate.}
- {name: tls.key, description: With a ClientCertificate.}
ControlPlane:
- {name: namespace, description: Istio's namespace.}
- {name: revision, description: "The revision, for the label istio.io/rev."}
