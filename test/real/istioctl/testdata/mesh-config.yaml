# A valid spec with a field for each of istiod's rules, so that mutations reach those.
apiVersion: install.istio.io/v1alpha1
kind: IstioOperator
spec:
  profile: minimal
  meshConfig:
    accessLogEncoding: JSON
    accessLogFormat: '{"path": "%REQ(:PATH)%", "code": "%RESPONSE_CODE%", "upstream": "%UPSTREAM_HOST% in %UPSTREAM_CLUSTER%"}'
    connectTimeout: 1m
    protocolDetectionTimeout: 100ms
    proxyListenPort: 15001
    trustDomain: example.org
    trustDomainAliases: [old.example.org]
    defaultServiceExportTo: ["*"]
    meshMTLS: {minProtocolVersion: TLSV1_3}
    outboundTrafficPolicy: {mode: REGISTRY_ONLY}
    serviceSettings: [{settings: {clusterLocal: true}, hosts: ["*.local.svc.cluster.local"]}]
    discoverySelectors:
    - matchLabels: {mesh: "true"}
    - matchExpressions: [{key: team, operator: In, values: [a, b]}]
    localityLbSetting:
      distribute:
      - {from: east/a/*, to: {east/a/*: 80, east/b/*: 20}}
      - {from: west/*, to: {west/*: 100}}
    extensionProviders:
    - {name: otel, opentelemetry: {service: otel.obs.svc.cluster.local, port: 4317}}
    - {name: authz, envoyExtAuthzHttp: {service: auth/authz.example.org, port: 80, pathPrefix: /check, statusOnError: "503"}}
    defaultConfig:
      concurrency: 2
      controlPlaneAuthPolicy: MUTUAL_TLS
      discoveryAddress: istiod.istio-system.svc:15012
      drainDuration: 30s
      proxyAdminPort: 15000
      statusPort: 15020
      statsdUdpAddress: 192.0.2.1:8125
      envoyAccessLogService: {address: logs.example.org:443}
      privateKeyProvider: {cryptomb: {pollDelay: 10ms}}
      proxyMetadata: {ISTIO_META_DNS_CAPTURE: "true"}
      tracing:
        sampling: 0.5
        zipkin: {address: zipkin.obs:9411}
        tlsSettings: {mode: MUTUAL, clientCertificate: /cert.pem, privateKey: /key.pem}
