spec:
  components:
    ingressGateways: []
