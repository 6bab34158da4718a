# Alert rules for Prometheus, as a file for rule_files. With prometheus-operator, these
# groups are the spec of a PrometheusRule.
groups:
- name: provider-appstack
  rules:
  # The resources that fail because their config does. The config's alert stands in for theirs.
  - record: appstack:configfault:resources
    expr: appstack_config_dependent_failing and on (config, section) appstack_config_failing
  - alert: AppStackConfigFailing
    expr: max by (config, section) (appstack_config_failing)
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: "The section {{ $labels.section }} of {{ $labels.config }} cannot log in."
      description: Its condition Ready names the Secret, and says whether that is Invalid or the system is Unreachable.
  # Three days, because SAP's certificates last only seven by default.
  - alert: AppStackConfigExpiring
    expr: |
      max by (config, section) (appstack_config_expiry_timestamp_seconds) - time() < 3 * 86400
      unless max by (config, section) (appstack_config_failing)
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: "The credentials in the section {{ $labels.section }} of {{ $labels.config }} expire within three days."
      description: Put new ones in the Secret that the config's status names.
  - alert: AppStackNotReady
    expr: |
      max by (kind, resource_namespace, resource_name) (appstack_condition_false{condition="Ready"})
      unless on (kind, resource_namespace, resource_name) appstack:configfault:resources
    for: 30m
    labels: {severity: warning}
    annotations:
      summary: "{{ $labels.kind }} {{ $labels.resource_namespace }}/{{ $labels.resource_name }} is not Ready."
      description: Its condition Ready says what it waits for, and Synced what has failed.
  # Ready stays True while the external system is only unreachable, or refuses the provider's credentials.
  - alert: AppStackNotSynced
    expr: |
      max by (kind, resource_namespace, resource_name) (appstack_condition_false{condition="Synced"})
      unless max by (kind, resource_namespace, resource_name) (appstack_condition_false{condition="Ready"})
      unless on (kind, resource_namespace, resource_name) appstack:configfault:resources
    for: 30m
    labels: {severity: warning}
    annotations:
      summary: "{{ $labels.kind }} {{ $labels.resource_namespace }}/{{ $labels.resource_name }} is failing, or is paused."
      description: Its condition Synced says why.
  - alert: AppStackDrift
    expr: |
      max by (kind, resource_namespace, resource_name) (appstack_condition_false{condition="UpToDate"})
      unless max by (kind, resource_namespace, resource_name) (appstack_condition_false{condition="Ready"})
      unless on (kind, resource_namespace, resource_name) appstack:configfault:resources
    for: 30m
    labels: {severity: warning}
    annotations:
      summary: "{{ $labels.kind }} {{ $labels.resource_namespace }}/{{ $labels.resource_name }} differs from its spec."
      description: Its condition UpToDate names the fields, and Synced says why they stay so.
  - alert: AppStackRotationOverdue
    expr: |
      time() - max by (kind, resource_namespace, resource_name) (appstack_rotation_due_timestamp_seconds) > 3600
      unless on (kind, resource_namespace, resource_name) appstack:configfault:resources
    labels: {severity: warning}
    annotations:
      summary: "{{ $labels.kind }} {{ $labels.resource_namespace }}/{{ $labels.resource_name }} is over an hour late to rotate."
      description: Its Secret still holds the old credential. Its condition Synced says why.
  # A failing config silences none of the next two, since each credential needs a decision of its own.
  - alert: AppStackRevocationPending
    expr: max by (kind, resource_namespace, resource_name) (appstack_revocation_pending)
    for: 5m
    labels: {severity: critical}
    annotations:
      summary: "A credential of {{ $labels.kind }} {{ $labels.resource_namespace }}/{{ $labels.resource_name }} is to be revoked, and may still work."
      description: Its condition RevocationPending says why.
  - alert: AppStackCredentialExpiring
    expr: max by (kind, resource_namespace, resource_name) (appstack_credential_renewal_due_timestamp_seconds) < time()
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: "The credential of {{ $labels.kind }} {{ $labels.resource_namespace }}/{{ $labels.resource_name }} expires, and has not been renewed."
      description: Its condition Expiring says when, and what to do.
  # Change the age to suit your policy.
  - alert: AppStackCredentialOld
    expr: time() - max by (kind, resource_namespace, resource_name) (appstack_credential_issued_timestamp_seconds) > 365 * 86400
    labels: {severity: info}
    annotations:
      summary: "The credential of {{ $labels.kind }} {{ $labels.resource_namespace }}/{{ $labels.resource_name }} is over a year old."
      description: Give it a rotation, or give its config a rotation.maxAge.
  - alert: AppStackStaleConsumers
    expr: max by (kind, resource_namespace, resource_name) (appstack_stale_pods)
    for: 2h
    labels: {severity: warning}
    annotations:
      summary: "Pods still hold an old credential of {{ $labels.kind }} {{ $labels.resource_namespace }}/{{ $labels.resource_name }}."
      description: Its condition Delivered names them. They lose access when consumers.maxWait ends.
  - alert: AppStackThrottled
    expr: sum by (gvk) (rate(appstack_reconcile_faults_total{reason="Throttled"}[15m])) > 0
    for: 30m
    labels: {severity: warning}
    annotations:
      summary: "The system behind {{ $labels.gvk }} keeps asking for fewer calls."
      description: Lengthen --poll, or give the provider credentials that nothing else uses.
