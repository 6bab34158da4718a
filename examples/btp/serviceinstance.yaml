apiVersion: btp.appstack.crossplane.io/v1alpha1
kind: ServiceInstance
metadata:
  name: auth
  namespace: team-a
spec:
  forProvider:
    serviceOfferingName: xsuaa
    servicePlanName: application
    parameters: {xsappname: shop}
    customTags: [prod]
    labels: {team: [a]}
