spec:
  components:
    base: {enabled: false}
    pilot: {enabled: false}
    ingressGateways: []
