{{ include "serviceAccount" (list $ "istio-cni" dict) }}
---
{{ include "daemonSet" (list $ "istio-cni-node" "install-cni" "install-cni") }}
