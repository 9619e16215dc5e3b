# Unit tests of the alert rules, for `promtool test rules`.
rule_files: [../deploy/chart/files/alerts.yaml]
evaluation_interval: 1m

tests:
  - name: a handover is quiet, and standbys alone are not
    interval: 1m
    input_series:
      - series: rco_leader{job="runtime-component-operator", pod="a"}
        values: 1x9 0x30
      - series: rco_leader{job="runtime-component-operator", pod="b"}
        values: 0x11 1x8 0x20
      - series: rco_leader{job="another-install"}
        values: 1x40
    alert_rule_test:
      - { eval_time: 11m, alertname: RuntimeComponentOperatorHasNoLeader }
      - { eval_time: 20m, alertname: RuntimeComponentOperatorHasNoLeader }
      - eval_time: 30m
        alertname: RuntimeComponentOperatorHasNoLeader
        exp_alerts: &no-leader
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: No replica of the operator is leading.
              description: Apps keep running, but edits and renewed certificates do not reach them. Check the operator's pods and its Lease.

  - name: an operator that is gone has no leader
    interval: 1m
    input_series:
      - series: rco_leader{job="runtime-component-operator"}
        values: 1 1 stale
    alert_rule_test:
      - { eval_time: 10m, alertname: RuntimeComponentOperatorHasNoLeader, exp_alerts: *no-leader }

  - name: only a lasting fault raises an alert
    interval: 1m
    input_series:
      - series: rco_watches_failing{job="runtime-component-operator"}
        values: 2x3 0x5 2x30
      - series: rco_queue_depth{job="runtime-component-operator"}
        values: 900x3 0x5 80x30
      - series: rco_children_held{job="runtime-component-operator"}
        values: 1x3 0x5 3x30
    alert_rule_test:
      - { eval_time: 3m, alertname: RuntimeComponentOperatorWatchesFailing }
      - { eval_time: 3m, alertname: RuntimeComponentOperatorBacklog }
      - { eval_time: 3m, alertname: RuntimeComponentChildContested }
      - eval_time: 30m
        alertname: RuntimeComponentOperatorWatchesFailing
        exp_alerts:
          - exp_labels: &warning { severity: warning, job: runtime-component-operator }
            exp_annotations:
              summary: The operator cannot watch some kinds of object.
              description: 2 watches are failing. The operator's log names each kind and the server's answer.
      - eval_time: 30m
        alertname: RuntimeComponentOperatorBacklog
        exp_alerts:
          - exp_labels: *warning
            exp_annotations:
              summary: The operator is not keeping up.
              description: 80 components are queued. Check the API server's latency, --api-rate-limit and --max-concurrent-reconciles.
      - eval_time: 30m
        alertname: RuntimeComponentChildContested
        exp_alerts:
          - exp_labels: *warning
            exp_annotations:
              summary: Something keeps undoing the operator's changes.
              description: The operator has paused repairs of 3 objects. Their components' status names the other writer.

  - name: conflicts are not errors, and a 500 is
    interval: 1m
    input_series:
      - series: rco_api_requests_total{job="runtime-component-operator", verb="patch", code="200"}
        values: 0+10x70
      - series: rco_api_requests_total{job="runtime-component-operator", verb="patch", code="409"}
        values: 0+20x70
      - series: rco_api_requests_total{job="runtime-component-operator", verb="patch", code="500"}
        values: 0x30 10+10x39
    alert_rule_test:
      - { eval_time: 30m, alertname: RuntimeComponentOperatorApiErrors }
      - eval_time: 60m
        alertname: RuntimeComponentOperatorApiErrors
        exp_alerts:
          - exp_labels: *warning
            exp_annotations:
              summary: The operator's requests to the API server are failing.
              description: 25% of them fail. Break rco_api_requests_total down by code.

  - name: components are stuck across a change of state, and suspended ones never are
    interval: 1m
    input_series:
      - series: rco_components{job="runtime-component-operator", state="suspended"}
        values: 4x60
      - series: rco_components{job="runtime-component-operator", state="waiting"}
        values: 0x19 2x9 0x30
      - series: rco_components{job="runtime-component-operator", state="failed"}
        values: 0x29 2x30
    alert_rule_test:
      - { eval_time: 25m, alertname: RuntimeComponentsStuck }
      - eval_time: 36m
        alertname: RuntimeComponentsStuck
        exp_alerts:
          - exp_labels: *warning
            exp_annotations:
              summary: Some components cannot be reconciled.
              description: 2 components are waiting, failed or stalled. `runtime-component-operator diagnose NAME` says what blocks one.

  - name: expiry warns at a week and pages at a day
    interval: 1m
    input_series:
      - series: rco_certificate_expiry_timestamp_seconds{job="runtime-component-operator", namespace="healthy"}
        values: 2592000x180
      # A day and two hours after the start.
      - series: rco_certificate_expiry_timestamp_seconds{job="runtime-component-operator", namespace="shop"}
        values: 93600x180
    alert_rule_test:
      - { eval_time: 30m, alertname: RuntimeComponentCertificateExpiring }
      - eval_time: 90m
        alertname: RuntimeComponentCertificateExpiring
        exp_alerts:
          - exp_labels: { severity: warning, job: runtime-component-operator, namespace: shop }
            exp_annotations:
              summary: A certificate expires within a week.
              description: A component in shop has a certificate that was not renewed. Its status.certificate shows the expiry.
      - { eval_time: 90m, alertname: RuntimeComponentCertificateAboutToExpire }
      - eval_time: 130m
        alertname: RuntimeComponentCertificateAboutToExpire
        exp_alerts:
          - exp_labels: { severity: critical, job: runtime-component-operator, namespace: shop }
            exp_annotations:
              summary: A certificate expires within a day, or has expired.
              description: Clients will refuse a component in shop. `runtime-component-operator diagnose NAME` says what blocks the renewal.
