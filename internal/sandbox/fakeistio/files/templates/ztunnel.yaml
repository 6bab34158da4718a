{{ include "serviceAccount" (list $ "ztunnel" dict) }}
---
{{ include "daemonSet" (list $ "ztunnel" "istio-proxy" "ztunnel") }}
