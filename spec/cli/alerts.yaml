# For `promtool test rules`. Replica a leads; b stands by with stale figures.
rule_files: [../../deploy/alerts.yaml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - {series: 'neap_build_info{job="neap",instance="a"}', values: 1+0x60}
      - {series: 'neap_build_info{job="neap",instance="b"}', values: 1+0x60}
      - {series: 'leader_election_master_status{job="neap",instance="a",name="neap"}', values: 1+0x45 0+0x15}
      - {series: 'leader_election_master_status{job="neap",instance="b",name="neap"}', values: 0+0x60}
      - {series: 'neap_parents_moving{job="neap",instance="a",policy="stuck"}', values: 2+0x60}
      - {series: 'neap_parents_updated{job="neap",instance="a",policy="stuck"}', values: 2+0x60}
      - {series: 'neap_parents_moving{job="neap",instance="b",policy="stuck"}', values: 2+0x60}
      - {series: 'neap_parents_updated{job="neap",instance="b",policy="stuck"}', values: 2+0x60}
      - {series: 'neap_parents_moving{job="neap",instance="a",policy="busy"}', values: 2+0x60}
      - {series: 'neap_parents_updated{job="neap",instance="a",policy="busy"}', values: 2+1x60}
      - {series: 'neap_parents_moving{job="neap",instance="a",policy="waiting"}', values: 1+0x60}
      - {series: 'neap_parents_updated{job="neap",instance="a",policy="waiting"}', values: 1+0x60}
      - {series: 'neap_parents_ready{job="neap",instance="a",policy="waiting"}', values: 3+0x60}
      - {series: 'neap_parents{job="neap",instance="a",policy="waiting"}', values: 3+0x60}
      - series: 'neap_parent_waiting{job="neap",instance="a",policy="waiting",parent="shop/db",reason="InvalidWindow"}'
        values: 1+0x60
      - series: 'neap_parent_waiting{job="neap",instance="a",policy="waiting",parent="shop/zk",reason="AwaitingWindow"}'
        values: 1+0x60
    alert_rule_test:
      - alertname: NeapWindowInvalid
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning, job: neap, instance: a, policy: waiting, parent: shop/db, reason: InvalidWindow}
            exp_annotations: {summary: "The window of shop/db (waiting) cannot be read, so its changes wait."}
      - {alertname: NeapHasNoLeader, eval_time: 40m, exp_alerts: []}
      - alertname: NeapHasNoLeader
        eval_time: 55m
        exp_alerts:
          - exp_labels: {severity: critical, job: neap, name: neap}
            exp_annotations: {summary: "No replica holds the Lease neap, so nothing is repaired or rolled out."}
      - alertname: NeapPolicyRolloutStuck
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning, job: neap, instance: a, policy: stuck}
            exp_annotations: {summary: The newest revision of policy stuck has left 2 parents unready.}
  - interval: 1m
    input_series:
      - {series: 'leader_election_master_status{job="neap",instance="a",name="neap"}', values: 1+0x20}
      - {series: 'leader_election_master_status{job="neap",instance="b",name="neap"}', values: 0+0x20}
      - series: 'neap_parent_unavailable{job="neap",instance="a",policy="postgres",parent="shop/db",reason="NoPrimary"}'
        values: 1+0x10 stale
      - series: 'neap_parent_unavailable{job="neap",instance="b",policy="postgres",parent="shop/db",reason="NoPrimary"}'
        values: 1+0x20
      - series: 'neap_parent_unavailable{job="neap",instance="a",policy="postgres",parent="shop/failover",reason="NoPrimary"}'
        values: _x9 1 1 stale
      - series: 'neap_parent_unavailable{job="neap",instance="a",policy="zookeeper",parent="shop/zk",reason="NoQuorum"}'
        values: 1+0x10 stale
      - {series: 'neap_members{job="neap",instance="a",policy="kafka",condition="stranded"}', values: 1+0x10 0+0x9}
      - {series: 'neap_members{job="neap",instance="b",policy="kafka",condition="stranded"}', values: 1+0x20}
      - {series: 'neap_members{job="neap",instance="a",policy="kafka",condition="serving"}', values: 2+0x20}
      - series: 'neap_parent_degraded{job="neap",instance="a",policy="postgres",parent="shop/one",reason="DrainBlocked"}'
        values: 1+0x10 stale
      - series: 'neap_parent_degraded{job="neap",instance="a",policy="postgres",parent="shop/two",reason="InvalidSpec"}'
        values: 1+0x20
    alert_rule_test:
      - alertname: NeapNoPrimary
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, job: neap, instance: a, policy: postgres, parent: shop/db, reason: NoPrimary}
            exp_annotations: {summary: "shop/db (postgres) has no primary, and takes no writes."}
      - alertname: NeapNoQuorum
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, job: neap, instance: a, policy: zookeeper, parent: shop/zk, reason: NoQuorum}
            exp_annotations: {summary: shop/zk (zookeeper) has lost its quorum.}
      - alertname: NeapMemberStranded
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, job: neap, instance: a, policy: kafka, condition: stranded}
            exp_annotations: {summary: "Policy kafka has members on nodes that do not answer: 1."}
      - alertname: NeapDrainBlocked
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, job: neap, instance: a, policy: postgres, parent: shop/one, reason: DrainBlocked}
            exp_annotations: {summary: A drain cannot finish until someone helps shop/one (postgres).}
      - {alertname: NeapNoPrimary, eval_time: 12m, exp_alerts: []}
      - {alertname: NeapNoQuorum, eval_time: 12m, exp_alerts: []}
      - {alertname: NeapMemberStranded, eval_time: 12m, exp_alerts: []}
      - {alertname: NeapDrainBlocked, eval_time: 12m, exp_alerts: []}
  - interval: 1m
    input_series:
      - series: 'neap_app_certificate_expiry_timestamp_seconds{job="neap",instance="a",policy="postgres",parent="shop/db"}'
        values: 500000+0x20 9000000+0x10
    alert_rule_test:
      - alertname: NeapCertificateExpiring
        eval_time: 18m
        exp_alerts:
          - exp_labels: {severity: warning, job: neap, instance: a, policy: postgres, parent: shop/db}
            exp_annotations: {summary: A certificate of shop/db (postgres) expires within a week.}
      - {alertname: NeapCertificateExpiring, eval_time: 25m, exp_alerts: []}
  - name: backups fail for a while
    interval: 1m
    input_series:
      - {series: 'neap_app_archive_failing{job="neap",instance="a",policy="postgres",parent="shop/db"}', values: 1x15 0x10}
      - {series: 'neap_app_backup_overdue{job="neap",instance="a",policy="postgres",parent="shop/db"}', values: 1x15 0x10}
      - {series: 'neap_app_backup_verification_failing{job="neap",instance="a",policy="postgres",parent="shop/db"}', values: 1x15 0x10}
    alert_rule_test:
      - alertname: NeapArchiveFailing
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: critical, job: neap, instance: a, policy: postgres, parent: shop/db}
            exp_annotations: {summary: shop/db cannot archive its WAL.}
      - {alertname: NeapArchiveFailing, eval_time: 20m, exp_alerts: []}
      - alertname: NeapBackupOverdue
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, job: neap, instance: a, policy: postgres, parent: shop/db}
            exp_annotations: {summary: A backup of shop/db is overdue.}
      - {alertname: NeapBackupOverdue, eval_time: 20m, exp_alerts: []}
      - alertname: NeapBackupUnproven
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, job: neap, instance: a, policy: postgres, parent: shop/db}
            exp_annotations: {summary: The last backup of shop/db has failed its verification.}
      - {alertname: NeapBackupUnproven, eval_time: 20m, exp_alerts: []}
  - name: an operation fails, and others succeed
    interval: 1m
    input_series:
      - {series: 'neap_operations_total{job="neap",instance="a",policy="postgres",operation="promote",outcome="failed"}', values: 0x5 1x90}
      - {series: 'neap_operations_total{job="neap",instance="a",policy="postgres",operation="restart",outcome="succeeded"}', values: 0+1x95}
    alert_rule_test:
      - {alertname: NeapOperationFailed, eval_time: 5m, exp_alerts: []}
      - alertname: NeapOperationFailed
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, job: neap, instance: a, policy: postgres, operation: promote, outcome: failed}
            exp_annotations: {summary: The operation promote of policy postgres has failed.}
      - {alertname: NeapOperationFailed, eval_time: 80m, exp_alerts: []}
