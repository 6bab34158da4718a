# For promtool test rules.
rule_files: [../../../cluster/monitoring/alerts.yaml]
evaluation_interval: 1m
tests:
- name: A dead key silences only the resources that fail on it
  interval: 1m
  input_series:
  - {series: 'appstack_config_failing{config="ClusterProviderConfig/default",section="serviceManager",reason="Invalid",pod="a"}', values: 1+0x90}
  - {series: 'appstack_config_expiry_timestamp_seconds{config="ClusterProviderConfig/default",section="serviceManager",pod="a"}', values: 0+0x90}
  # These two fail on the key, in another shard than the config's.
  - {series: 'appstack_condition_false{condition="Synced",kind="ServiceBinding",resource_namespace="t",resource_name="old",pod="b"}', values: 1+0x90}
  - {series: 'appstack_condition_false{condition="UpToDate",kind="ServiceBinding",resource_namespace="t",resource_name="old",pod="b"}', values: 1+0x90}
  - {series: 'appstack_rotation_due_timestamp_seconds{kind="ServiceBinding",resource_namespace="t",resource_name="old",pod="b"}', values: 0+0x90}
  - {series: 'appstack_config_dependent_failing{config="ClusterProviderConfig/default",section="serviceManager",kind="ServiceBinding",resource_namespace="t",resource_name="old",pod="b"}', values: 1+0x90}
  - {series: 'appstack_condition_false{condition="Ready",kind="ServiceInstance",resource_namespace="t",resource_name="new",pod="b"}', values: 1+0x90}
  - {series: 'appstack_config_dependent_failing{config="ClusterProviderConfig/default",section="serviceManager",kind="ServiceInstance",resource_namespace="t",resource_name="new",pod="b"}', values: 1+0x90}
  # This one is denied by IAM, though its section logs in.
  - {series: 'appstack_condition_false{condition="Synced",kind="FargateProfile",resource_namespace="t",resource_name="denied",pod="b"}', values: 1+0x90}
  - {series: 'appstack_config_dependent_failing{config="ClusterProviderConfig/default",section="aws",kind="FargateProfile",resource_namespace="t",resource_name="denied",pod="b"}', values: 1+0x90}
  promql_expr_test:
  - expr: count by (alertname, resource_name) (ALERTS{alertstate="firing"})
    eval_time: 80m
    exp_samples:
    - {labels: '{alertname="AppStackConfigFailing"}', value: 1}
    - {labels: '{alertname="AppStackNotSynced",resource_name="denied"}', value: 1}
- name: Credentials that are about to expire
  interval: 1m
  input_series:
  - {series: 'appstack_config_expiry_timestamp_seconds{config="ProviderConfig/t/soon",section="kubernetes"}', values: 172800+0x30}
  - {series: 'appstack_config_expiry_timestamp_seconds{config="ProviderConfig/t/later",section="kubernetes"}', values: 604800+0x30}
  promql_expr_test:
  - expr: count by (alertname, config) (ALERTS{alertstate="firing"})
    eval_time: 20m
    exp_samples:
    - {labels: '{alertname="AppStackConfigExpiring",config="ProviderConfig/t/soon"}', value: 1}
- name: Credentials that need a look
  interval: 1m
  input_series:
  - {series: 'appstack_revocation_pending{kind="Association",resource_namespace="t",resource_name="leaked",reason="Outage"}', values: 1+0x200}
  - {series: 'appstack_credential_renewal_due_timestamp_seconds{kind="ServiceBinding",resource_namespace="t",resource_name="expiring"}', values: 60+0x200}
  - {series: 'appstack_credential_renewal_due_timestamp_seconds{kind="ServiceBinding",resource_namespace="t",resource_name="fine"}', values: 86400+0x200}
  - {series: 'appstack_credential_issued_timestamp_seconds{kind="ServiceBinding",resource_namespace="t",resource_name="old"}', values: -31536000+0x200}
  - {series: 'appstack_credential_issued_timestamp_seconds{kind="ServiceBinding",resource_namespace="t",resource_name="fine"}', values: 0+0x200}
  - {series: 'appstack_stale_pods{kind="ServiceBinding",resource_namespace="t",resource_name="stuck"}', values: 2+0x200}
  - {series: 'appstack_stale_pods{kind="ServiceBinding",resource_namespace="t",resource_name="fine"}', values: 2+0x30}
  promql_expr_test:
  - expr: count by (alertname, resource_name) (ALERTS{alertstate="firing"})
    eval_time: 150m
    exp_samples:
    - {labels: '{alertname="AppStackRevocationPending",resource_name="leaked"}', value: 1}
    - {labels: '{alertname="AppStackCredentialExpiring",resource_name="expiring"}', value: 1}
    - {labels: '{alertname="AppStackCredentialOld",resource_name="old"}', value: 1}
    - {labels: '{alertname="AppStackStaleConsumers",resource_name="stuck"}', value: 1}
