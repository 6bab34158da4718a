# A valid spec with many of the values that istiod reads, so that mutations reach those.
apiVersion: install.istio.io/v1alpha1
kind: IstioOperator
spec:
  values:
    global:
      imagePullPolicy: Always
      imagePullSecrets: [registry]
      meshID: mesh1
      network: east
      multiCluster: {clusterName: east}
      logAsJson: true
      defaultResources: {requests: {cpu: "1"}}
      defaultTolerations: [{key: mesh, operator: Exists, tolerationSeconds: 30}]
      meshNetworks:
        east:
          endpoints: [{fromRegistry: east}, {fromCidr: 10.0.0.0/8}]
          gateways: [{address: 192.0.2.1, port: 15443}]
      tracer: {zipkin: {address: zipkin.obs:9411}}
      proxy:
        autoInject: enabled
        excludeInboundPorts: "8081"
        includeIPRanges: 10.0.0.0/8
        lifecycle: {preStop: {exec: {command: [sleep, "5"]}}}
        resources: {limits: {cpu: "2", memory: 1Gi}}
        startupProbe: {enabled: true, failureThreshold: 60}
        statusPort: 15020
        tracer: zipkin
    pilot:
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - {weight: 1, preference: {matchExpressions: [{key: pool, operator: In, values: [mesh]}]}}
      env: {PILOT_PUSH_THROTTLE: "50"}
    sidecarInjectorWebhook:
      defaultTemplates: [sidecar, team]
      injectedAnnotations: {example.org/mesh: "yes"}
      neverInjectSelector: [{matchExpressions: [{key: batch, operator: Exists}]}]
      templates:
        team: |
          metadata:
            labels: {team: {{ annotation .ObjectMeta "team" "none" | quote }}}
