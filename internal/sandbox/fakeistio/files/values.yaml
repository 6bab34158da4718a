# Every chart gets this file. The provider reads the names and types of values from the
# first key, and the merge at the end gives the same values to Helm as defaults.
_internal_defaults_do_not_set: &defaults
  revision: ""
  revisionTags: []
  defaultRevision: ""
  meshConfig: {}
  global:
    hub: ""
    tag: ""
    istioNamespace: ""
    network: ""
    imagePullSecrets: []
    proxy: {logLevel: warning}
  istiodRemote: {enabled: false}
  pilot: {autoscaleEnabled: true, autoscaleMin: 1, autoscaleMax: 5, env: {}}
  gateways:
    istio-ingressgateway: &gateway
      name: ""
      labels: {app: istio-ingressgateway, istio: ingressgateway}
      type: LoadBalancer
      ports: [{name: web, port: 80, targetPort: 8080}]
      injectionTemplate: ""
      autoscaleEnabled: true
      autoscaleMin: 1
      autoscaleMax: 5
    istio-egressgateway:
      <<: *gateway
      labels: {app: istio-egressgateway, istio: egressgateway}
      type: ClusterIP
<<: *defaults
