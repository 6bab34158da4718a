# All that a team writes.
apiVersion: platform.example.org/v1alpha1
kind: AppStack
metadata:
  name: shop
  namespace: team-c
spec:
  image: registry.example.org/shop:1.0
  service: {offering: xsuaa, plan: application}
