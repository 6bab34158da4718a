package importer

import (
	"strings"
	"testing"
)

const (
	eckHead  = "apiVersion: elasticsearch.k8s.elastic.co/v1\nkind: Elasticsearch\nmetadata: {name: logs, namespace: a}\n"
	smallECK = eckHead + "spec: {version: 9.1.0, nodeSets: [{name: hot, count: 3}]}\n"
	fullECK  = eckHead + `spec:
  version: 9.1.0
  volumeClaimDeletePolicy: DeleteOnScaledownOnly
  auth: {}
  http: {service: {metadata: {creationTimestamp: null}, spec: {}}, tls: {certificate: {}}}
  podDisruptionBudget: {metadata: {}, spec: {}}
  nodeSets:
  - name: hot
    count: 3
    config: {node.roles: [master, data], node.store.allow_mmap: false}
    podTemplate:
      metadata: {creationTimestamp: null}
      spec:
        affinity: {}
        containers: [{name: elasticsearch, resources: {requests: {cpu: 0.5}, limits: {memory: 2Gi, example.org/gpu: 1}}}]
    volumeClaimTemplates:
    - metadata: {name: elasticsearch-data}
      spec: {accessModes: [ReadWriteOnce], storageClassName: fast, resources: {requests: {storage: 10Gi}}}
      status: {}
`
	openSearchHead = "apiVersion: opensearch.org/v1\nkind: OpenSearchCluster\nmetadata: {name: logs, namespace: a}\n"
	fullOpenSearch = openSearchHead + `spec:
  general: {serviceName: search, version: 3.2.0}
  bootstrap: {resources: {}}
  security: {tls: {http: {secret: {}}}}
  nodePools:
  - component: hot
    replicas: 3
    roles: [cluster_manager, data]
    diskSize: 10Gi
    jvm: -Xmx1g
    additionalConfig: {node.attr.temp: hot}
    persistence: {pvc: {storageClass: fast, accessModes: [ReadWriteOnce]}}
  - {component: edge, replicas: 1, roles: [], diskSize: "0", persistence: {emptyDir: {}}}
`
	openShiftHead = "apiVersion: logging.openshift.io/v1\nkind: Elasticsearch\nmetadata: {name: elasticsearch, namespace: a, labels: {app.kubernetes.io/part-of: jaeger}, annotations: {a: b}}\n"
	fullOpenShift = openShiftHead + `spec:
  managementState: Unmanaged
  redundancyPolicy: SingleRedundancy
  nodes:
  - {roles: [master, data], nodeCount: 1, genUUID: ab12cd34, storage: {size: 20G, storageClassName: fast}, resources: {limits: {memory: 1Gi}}}
  - {roles: [data, master], nodeCount: 2, genUUID: ef56gh78, storage: {}, proxyResources: {}}
`
	jaegerHead = "apiVersion: jaegertracing.io/v1\nkind: Jaeger\nmetadata: {name: simple-prod, namespace: a}\n"
	fullJaeger = jaegerHead + `spec:
  strategy: production
  collector: {replicas: 2}
  storage:
    type: elasticsearch
    elasticsearch:
      name: spans
      nodeCount: 5
      redundancyPolicy: FullRedundancy
      useCertManagement: true
      image: example.org/es
      resources: {limits: {memory: 1Gi}}
      proxyResources: {limits: {memory: 64Mi}}
      nodeSelector: {disk: ssd}
      tolerations: [{key: k}]
      storage: {size: 5Gi, storageClassName: fast}
`
)

func TestECK(t *testing.T) {
	pool := func(fields string) string {
		return eckHead + "spec:\n  version: 9.1.0\n  nodeSets:\n  - {name: hot, count: 3, " + fields + "}"
	}
	const first = "spec.forProvider.nodePools[0]"
	checkAll(t, map[string]conversion{
		"Everything": {file: fullECK, fields: fields{"spec.forProvider": `{operator: ECK, version: 9.1.0, volumePolicy: Retain, overrides: {podDisruptionBudget: {}}, nodePools: [{
			name: hot, count: 3, roles: [master, data], config: {node.store.allow_mmap: false}, storage: {size: 10Gi, className: fast},
			resources: {requests: {cpu: "0.5"}, limits: {memory: 2Gi}},
			overrides: {podTemplate: {spec: {affinity: {}, containers: [{name: elasticsearch, resources: {limits: {example.org/gpu: 1}}}]}}}}]}`}},
		"NestedRoles": {file: pool("config: {node: {roles: [master]}}"), fields: fields{first: "{name: hot, count: 3, config: {node: {roles: [master]}}}"}},
		"NoAccessModes": {
			file:   pool("volumeClaimTemplates: [{metadata: {name: elasticsearch-data}, spec: {resources: {requests: {storage: 1Gi}}}}]"),
			fields: fields{first + ".storage": "null", first + ".overrides.volumeClaimTemplates[0].spec.resources.requests.storage": "1Gi"},
		},
		"OtherAccessMode": {
			file:   pool("volumeClaimTemplates: [{metadata: {name: elasticsearch-data}, spec: {accessModes: [ReadWriteOncePod], resources: {requests: {storage: 1Gi}}}}]"),
			fields: fields{first + ".storage.size": "1Gi", first + ".overrides.volumeClaimTemplates[0].spec": "{accessModes: [ReadWriteOncePod]}"},
		},
		"NoMaster":   {file: pool("config: {node.roles: []}"), fields: fields{first + ".roles": "[]"}, warnings: list("no node is a master")},
		"NoCount":    {file: strings.Replace(smallECK, "}]", "}, {name: idle}]", 1), warnings: list("managing it changes the operator's object: spec.nodeSets[idle].count")},
		"Ours":       {file: strings.Replace(smallECK, "namespace: a", "annotations: {appstack.crossplane.io/owner: x/a/logs}", 1), made: list(), notes: list("x/a/logs already")},
		"NoPools":    {file: eckHead + "spec: {version: 9.1.0}", err: list("yaml:4:", "needs at least one pool")},
		"TwoParts":   {file: strings.Replace(pool(""), "9.1.0", `"9.1"`, 1), err: list("yaml:5:", "must have three parts")},
		"PoolsName":  {file: strings.Replace(pool(""), "hot", "Hot", 1), err: list("yaml:7:", "nodePools[0].name")},
		"CountsType": {file: strings.Replace(pool(""), "3", "three", 1), err: list("yaml:7:", "spec.nodeSets[0].count: must be a whole number")},
	})
}

func TestOpenSearch(t *testing.T) {
	general := func(fields string) string {
		return openSearchHead + "spec: {general: {" + fields + "}, nodePools: [{component: hot, replicas: 3, roles: [master, data], diskSize: 1Gi, persistence: {pvc: {storageClass: fast}}}]}\n"
	}
	checkAll(t, map[string]conversion{
		"Everything": {file: fullOpenSearch, fields: fields{"spec.forProvider": `{operator: OpenSearch, version: 3.2.0,
			overrides: {general: {serviceName: search}, security: {tls: {http: {}}}}, nodePools: [
			{name: hot, count: 3, roles: [cluster_manager, data], storage: {size: 10Gi, className: fast}, config: {node.attr.temp: hot}, overrides: {jvm: -Xmx1g}},
			{name: edge, count: 1, roles: [], overrides: {persistence: {emptyDir: {}}}}]}`}},
		"NoAccessModes": {file: general("version: 3.2.0"), fields: fields{"spec.forProvider.nodePools[0].overrides": "{persistence: {pvc: {storageClass: fast}}}"}},
		"InBothGroups":  {file: strings.Replace(general("version: 3.1.0"), ".org", ".opster.io", 1) + "---\n" + fullOpenSearch, fields: fields{"spec.forProvider.version": "3.2.0"}, notes: list("moved it")},
		"ShortVersion": {
			file: general("version: 3"), warnings: list("3.0.0 stands for it", "may refuse to edit"),
			fields: fields{"spec.forProvider.version": "3.0.0", "spec.forProvider.overrides": `{general: {version: "3"}}`},
		},
		"OwnHost": {
			file:   strings.Replace(fullOpenSearch, "serviceName: search", "operatorClusterURL: search.example.org, httpPort: 443", 1),
			fields: fields{"spec.forProvider.url": "https://search.example.org:443", "spec.forProvider.overrides.general": "{operatorClusterURL: search.example.org, httpPort: 443}"},
		},
		"OwnHostWithoutTLS": {file: general("version: 3.2.0, operatorClusterURL: search.example.org"), fields: fields{"spec.forProvider.url": "http://search.example.org:9200"}},
		"OneManager":        {file: strings.Replace(general("version: 3.2.0"), "replicas: 3", "replicas: 1", 1), warnings: list("one manager")},
		"OnlyAnImage":       {file: general("image: example.org:5000/os:2.19.1"), fields: fields{"spec.forProvider.version": "2.19.1"}, warnings: list("stands for it", "changes the operator's object")},
		"Latest":            {file: general("version: latest"), err: list("yaml:4:", "must have three parts")},
	})
}

func TestOpenShift(t *testing.T) {
	checkAll(t, map[string]conversion{
		"Everything": {file: fullOpenShift, fields: fields{"spec.forProvider": `{operator: OpenShift, redundancy: Single, overrides: {managementState: Unmanaged},
			objectMetadata: {labels: {app.kubernetes.io/part-of: jaeger}, annotations: {a: b}}, nodePools: [
			{name: data-master, count: 1, roles: [master, data], storage: {size: 20G, className: fast}, resources: {limits: {memory: 1Gi}}, overrides: {genUUID: ab12cd34}},
			{name: data-master-2, count: 2, roles: [data, master], overrides: {genUUID: ef56gh78}}]}`}},
		"NoID": {file: strings.Replace(fullOpenShift, "genUUID: ef56gh78, ", "", 1), warnings: list("yaml:9: Elasticsearch a/elasticsearch: spec.nodes[1]: has no genUUID"), fields: fields{"spec.forProvider.nodePools[1].overrides": "null"}},
	})
}

func TestJaeger(t *testing.T) {
	storage := func(fields string) string {
		return jaegerHead + "spec: {strategy: production, storage: {type: elasticsearch, " + fields + "}}\n"
	}
	const itself = "not Jaeger itself"
	const certificates = "no one renews them"
	checkAll(t, map[string]conversion{
		"Everything": {
			file: fullJaeger, made: list("SearchCluster a/spans"), warnings: list("spec.collector, spec.strategy, spec.storage.type"),
			fields: fields{"spec.forProvider": `{operator: OpenShift, redundancy: Full,
				objectMetadata: {annotations: {logging.openshift.io/elasticsearch-cert-management: "true",
					logging.openshift.io/elasticsearch-cert.jaeger-spans: user.jaeger, logging.openshift.io/elasticsearch-cert.curator-spans: system.logging.curator}},
				overrides: {nodeSpec: {image: example.org/es, resources: {limits: {memory: 1Gi}}, tolerations: [{key: k}]}}, nodePools: [
				{name: client-data-master, count: 3, roles: [master, client, data], storage: {size: 5Gi, className: fast}, overrides: {genUUID: asimpleprodmaster, nodeSelector: {disk: ssd}, proxyResources: {limits: {memory: 64Mi}}}},
				{name: client-data, count: 2, roles: [client, data], storage: {size: 5Gi, className: fast}, overrides: {genUUID: asimpleprod, nodeSelector: {disk: ssd}, proxyResources: {limits: {memory: 64Mi}}}}]}`},
			steps: list("Stop jaeger-operator", "-n a delete jaegers.jaegertracing.io simple-prod --cascade=orphan"),
		},
		"Defaults": {
			file: storage(""), made: list("SearchCluster a/elasticsearch"), warnings: list(itself, certificates),
			fields: fields{"spec.forProvider": `{operator: OpenShift, redundancy: Single, overrides: {nodeSpec: {resources: {limits: {memory: 16Gi}, requests: {memory: 16Gi, cpu: "1"}}}},
				nodePools: [{name: client-data-master, count: 3, roles: [master, client, data], overrides: {genUUID: asimpleprod}}]}`},
		},
		"OneNode":        {file: storage("elasticsearch: {nodeCount: 1}"), warnings: list(itself, certificates), fields: fields{"spec.forProvider.redundancy": "Zero"}},
		"NoNamespace":    {file: strings.Replace(storage(""), ", namespace: a", "", 1), warnings: list(itself, certificates, "give the real one as --namespace")},
		"WithItsCluster": {file: storage("") + "---\n" + fullOpenShift, warnings: list(itself, certificates), fields: fields{"spec.forProvider.nodePools[0].overrides.genUUID": "ab12cd34"}, steps: list("Stop jaeger-operator")},
		"External":       {file: storage("options: {es: {server-urls: x}}"), made: list(), notes: list("provisions no Elasticsearch")},
		"ExternalFlat":   {file: storage("options: {es.server-urls: x}"), made: list()},
		"Shared":         {file: storage("elasticsearch: {doNotProvision: true}"), made: list()},
		"InMemory":       {file: jaegerHead, made: list()},
	})
}
