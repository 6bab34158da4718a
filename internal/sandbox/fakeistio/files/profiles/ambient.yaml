spec:
  components:
    cni: {enabled: true}
    ztunnel: {enabled: true}
    ingressGateways: []
