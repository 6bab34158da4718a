spec:
  components:
    base: {enabled: false}
    ingressGateways: []
  values:
    istiodRemote: {enabled: true}
