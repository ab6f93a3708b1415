# promtool test rules alerts_test.yaml
rule_files: [alerts.yaml]
tests:
  # Server a is in trouble, and b is not.
  - interval: 1m
    input_series:
      - {series: 'takt_fleet_ticks_total{instance="a"}', values: 0+9800x20}
      - {series: 'takt_fleet_dropped_ticks_total{instance="a"}', values: 0+200x20}
      - {series: 'takt_fleet_ticks_total{instance="b"}', values: 0+10000x20}
      - {series: 'takt_fleet_dropped_ticks_total{instance="b"}', values: 0x7 9000x13} # one stall
      - {series: 'takt_fleet_tick_lateness_seconds_bucket{instance="a",le="0.016"}', values: 0+980x20}
      - {series: 'takt_fleet_tick_lateness_seconds_bucket{instance="a",le="0.032"}', values: 0+1000x20}
      - {series: 'takt_fleet_tick_lateness_seconds_bucket{instance="a",le="+Inf"}', values: 0+1000x20}
      - {series: 'takt_fleet_tick_lateness_seconds_bucket{instance="b",le="0.016"}', values: 0+995x20}
      - {series: 'takt_fleet_tick_lateness_seconds_bucket{instance="b",le="0.032"}', values: 0+1000x20}
      - {series: 'takt_fleet_tick_lateness_seconds_bucket{instance="b",le="+Inf"}', values: 0+1000x20}
      - {series: 'takt_fleet_owed_ticks{instance="a"}', values: 0+3600x20}
      - {series: 'takt_fleet_owed_ticks{instance="b"}', values: 0x9 20 0x10}
      - {series: 'takt_fleet_incidents_total{instance="a",kind="panicked"}', values: 0x8 1x12}
      - {series: 'takt_fleet_incidents_total{instance="b",kind="slow"}', values: 0+1x20}
    alert_rule_test:
      - eval_time: 10m
        alertname: FleetDropsTicks
        exp_alerts:
          - exp_labels: {instance: a, severity: page}
            exp_annotations: {summary: "Over 1% of ticks are dropped, so matches run slow."}
      - eval_time: 10m
        alertname: FleetTicksLate
        exp_alerts:
          - exp_labels: {instance: a, severity: ticket}
            exp_annotations: {summary: "Over 1% of ticks start more than 16 ms late."}
      - eval_time: 10m
        alertname: FleetMatchHung
        exp_alerts:
          - exp_labels: {instance: a, severity: page}
            exp_annotations: {summary: "A match is stuck in a tick. Its incident in the log has the zone or the stack."}
      - eval_time: 10m
        alertname: FleetMatchInTrouble
        exp_alerts:
          - exp_labels: {instance: a, kind: panicked, severity: ticket}
            exp_annotations: {summary: "A match has had an incident. The log names it."}
  # Server a is nearly full, and b's room stops counting when it begins to drain.
  - interval: 1m
    input_series:
      - {series: 'takt_fleet_load{fleet="matches",instance="a"}', values: 0.75x30}
      - {series: 'takt_fleet_load{fleet="matches",instance="b"}', values: 0.1x30}
      - {series: 'takt_fleet_max_load{fleet="matches",instance="a"}', values: 0.8x30}
      - {series: 'takt_fleet_max_load{fleet="matches",instance="b"}', values: 0.8x30}
      - {series: 'takt_fleet_draining{fleet="matches",instance="a"}', values: 0x30}
      - {series: 'takt_fleet_draining{fleet="matches",instance="b"}', values: 0x10 1x20}
      - {series: 'takt_fleet_loops{fleet="matches",instance="a"}', values: 400x30}
      - {series: 'takt_fleet_loops{fleet="matches",instance="b"}', values: 50x30}
    alert_rule_test:
      - {eval_time: 10m, alertname: ClusterNearlyFull}
      - {eval_time: 20m, alertname: FleetCannotDrain}
      - eval_time: 20m
        alertname: ClusterNearlyFull
        exp_alerts:
          - exp_labels: {fleet: matches, severity: page}
            exp_annotations: {summary: "Under a tenth of the cluster's room is left."}
      - eval_time: 25m
        alertname: FleetCannotDrain
        exp_alerts:
          - exp_labels: {fleet: matches, instance: b, severity: ticket}
            exp_annotations: {summary: "A server has been draining for ten minutes, and still has matches."}
