# Example alerts; docs/on-call.md says what to do. Only the leader's figures about parents are current, hence the joins.
groups:
  - name: neap
    rules:
      - alert: NeapAbsent
        expr: absent(neap_build_info)
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: No neap controller is being scraped.
      - alert: NeapHasNoLeader
        expr: max by (job, name) (leader_election_master_status and on (job, instance) neap_build_info) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "No replica holds the Lease {{ $labels.name }}, so nothing is repaired or rolled out."
      - alert: NeapPolicyDoesNotLoad
        expr: min by (job, policy) (neap_policy_loaded) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The latest source of policy {{ $labels.policy }} does not load."
      - alert: NeapPolicyCannotWatch
        expr: min by (job, policy) (neap_policy_synced) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Policy {{ $labels.policy }} lacks a permission, a CRD or its connection to the API server."
      - alert: NeapNoPrimary
        expr: neap_parent_unavailable{reason="NoPrimary"} unless on (job, instance) leader_election_master_status == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.parent }} ({{ $labels.policy }}) has no primary, and takes no writes."
      - alert: NeapNoQuorum
        expr: neap_parent_unavailable{reason="NoQuorum"} unless on (job, instance) leader_election_master_status == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.parent }} ({{ $labels.policy }}) has lost its quorum."
      # By member, since a parent shows only one reason for being degraded.
      - alert: NeapMemberStranded
        expr: neap_members{condition="stranded"} > 0 unless on (job, instance) leader_election_master_status == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Policy {{ $labels.policy }} has members on nodes that do not answer: {{ $value }}."
      - alert: NeapDrainBlocked
        expr: neap_parent_degraded{reason="DrainBlocked"} unless on (job, instance) leader_election_master_status == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A drain cannot finish until someone helps {{ $labels.parent }} ({{ $labels.policy }})."
      - alert: NeapCertificateExpiring
        expr: >-
          neap_app_certificate_expiry_timestamp_seconds - time() < 7 * 86400
          unless on (job, instance) leader_election_master_status == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "A certificate of {{ $labels.parent }} ({{ $labels.policy }}) expires within a week."
      - alert: NeapArchiveFailing
        expr: neap_app_archive_failing == 1 unless on (job, instance) leader_election_master_status == 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.parent }} cannot archive its WAL."
      - alert: NeapBackupOverdue
        expr: neap_app_backup_overdue == 1 unless on (job, instance) leader_election_master_status == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "A backup of {{ $labels.parent }} is overdue."
      - alert: NeapBackupUnproven
        expr: neap_app_backup_verification_failing == 1 unless on (job, instance) leader_election_master_status == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The last backup of {{ $labels.parent }} has failed its verification."
      - alert: NeapOperationFailed
        expr: increase(neap_operations_total{outcome="failed"}[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: "The operation {{ $labels.operation }} of policy {{ $labels.policy }} has failed."
      - alert: NeapWindowInvalid
        expr: neap_parent_waiting{reason="InvalidWindow"} unless on (job, instance) leader_election_master_status == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The window of {{ $labels.parent }} ({{ $labels.policy }}) cannot be read, so its changes wait."
      - alert: NeapApprovalOverdue
        expr: neap_parent_waiting{reason="AwaitingApproval"} unless on (job, instance) leader_election_master_status == 0
        for: 7d
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.parent }} ({{ $labels.policy }}) has waited a week for an approval."
      - alert: NeapParentsDegraded
        expr: neap_parents_degraded > 0 unless on (job, instance) leader_election_master_status == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} parents of policy {{ $labels.policy }} need a person."
      - alert: NeapParentsNotReady
        expr: neap_parents - neap_parents_ready > 0 unless on (job, instance) leader_election_master_status == 0
        for: 2h
        labels: {severity: warning}
        annotations:
          summary: "Policy {{ $labels.policy }} has had parents that are not ready for two hours."
      - alert: NeapPolicyRolloutStuck
        expr: >-
          neap_parents_moving > 0 and changes(neap_parents_updated[30m]) == 0
          unless neap_parents_ready == neap_parents
          unless on (job, instance) leader_election_master_status == 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The newest revision of policy {{ $labels.policy }} has left {{ $value }} parents unready."
      - alert: NeapRequestsFailing
        expr: >-
          sum by (job, instance) (rate(rest_client_requests_total{code=~"5..|401|403|<error>"}[10m]))
          / sum by (job, instance) (rate(rest_client_requests_total[10m])) > 0.2
          and on (job, instance) neap_build_info
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over a fifth of neap's requests to the API server fail.
