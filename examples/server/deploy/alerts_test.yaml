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
    alert_rule_test:
      - {eval_time: 10m, alertname: ClusterNearlyFull}
      - eval_time: 20m
        alertname: ClusterNearlyFull
        exp_alerts:
          - exp_labels: {fleet: matches, severity: page}
            exp_annotations: {summary: "Under a tenth of the cluster's room is left."}
  # Server a has a match that is not saved, b has lost the store, c has errors now and then, and d had one short outage.
  - interval: 1m
    input_series:
      - {series: 'takt_durable_oldest_unsaved_seconds{fleet="matches",instance="a"}', values: 0+60x10}
      - {series: 'takt_durable_oldest_unsaved_seconds{fleet="matches",instance="b"}', values: 0+60x10}
      - {series: 'takt_durable_oldest_unsaved_seconds{fleet="matches",instance="c"}', values: 0.9x10}
      - {series: 'takt_durable_oldest_unsaved_seconds{fleet="matches",instance="d"}', values: 0.9x8 20 0.9}
      - {series: 'takt_durable_store_failing{fleet="matches",instance="a"}', values: 0x10}
      - {series: 'takt_durable_store_failing{fleet="matches",instance="b"}', values: 1x10}
      - {series: 'takt_durable_store_failing{fleet="matches",instance="c"}', values: 0x10}
      - {series: 'takt_durable_store_failing{fleet="matches",instance="d"}', values: 0x8 1 0}
      - {series: 'takt_durable_store_errors_total{fleet="matches",instance="b"}', values: 0+240x10}
      - {series: 'takt_durable_store_errors_total{fleet="matches",instance="c"}', values: 0+2x10}
      - {series: 'takt_durable_store_errors_total{fleet="matches",instance="d"}', values: 0x8 80 90}
    alert_rule_test:
      - eval_time: 10m
        alertname: MatchNotSaved
        exp_alerts:
          - exp_labels: {fleet: matches, instance: a, severity: page}
            exp_annotations: {summary: "A match is not being saved, though the store works. It is hung, or its state cannot be encoded."}
      - eval_time: 10m
        alertname: StoreDown
        exp_alerts:
          - exp_labels: {fleet: matches, instance: b, severity: page}
            exp_annotations: {summary: "A server cannot reach the store. Its matches play on unsaved, and none can start or move."}
      - eval_time: 10m
        alertname: StoreErrors
        exp_alerts:
          - exp_labels: {fleet: matches, instance: c, severity: ticket}
            exp_annotations: {summary: "Calls of the store keep failing or timing out."}
  # Server a stalls. Its matches go to b, and to c, which is new.
  - interval: 1m
    input_series:
      - {series: 'takt_durable_lost_total{fleet="matches",instance="a"}', values: 0x8 40x12}
      - {series: 'takt_durable_lost_total{fleet="matches",instance="b"}', values: 0x20}
      - {series: 'takt_durable_takeovers_total{fleet="matches",instance="a"}', values: 0x20}
      - {series: 'takt_durable_takeovers_total{fleet="matches",instance="b"}', values: 0x8 30x12}
      - {series: 'takt_durable_takeovers_total{fleet="matches",instance="c"}', values: _x9 10x12}
    alert_rule_test:
      - eval_time: 10m
        alertname: MatchesTakenOver
        exp_alerts:
          - exp_labels: {fleet: matches, instance: b, severity: ticket}
            exp_annotations: {summary: "A server died or stalled, and its matches went back to their checkpoints."}
          - exp_labels: {fleet: matches, instance: c, severity: ticket}
            exp_annotations: {summary: "A server died or stalled, and its matches went back to their checkpoints."}
      - eval_time: 10m
        alertname: MatchesLostToAnother
        exp_alerts:
          - exp_labels: {fleet: matches, instance: a, severity: ticket}
            exp_annotations: {summary: "A living server was silent for longer than its lease, and others took its matches."}
      - {eval_time: 20m, alertname: MatchesTakenOver}
  # A scrape falls in a hand-over. Later, a match waits that b cannot read, and one is set aside.
  - interval: 1m
    input_series:
      - {series: 'takt_durable_waiting_matches{fleet="matches",instance="a"}', values: 0 128 0x2 1x10}
      - {series: 'takt_durable_waiting_matches{fleet="matches",instance="b"}', values: 0 128 0x2 1x10}
      - {series: 'takt_durable_set_aside_matches{fleet="matches",instance="a"}', values: 0x4 1x10}
      - {series: 'takt_durable_set_aside_matches{fleet="matches",instance="b"}', values: 0x4 1x10}
      - {series: 'takt_durable_unreadable_matches{fleet="matches",instance="a"}', values: 0x15}
      - {series: 'takt_durable_unreadable_matches{fleet="matches",instance="b"}', values: 0x4 1x10}
    alert_rule_test:
      - {eval_time: 1m, alertname: MatchesWaiting}
      - {eval_time: 1m, alertname: MatchesSetAside}
      - eval_time: 12m
        alertname: MatchesWaiting
        exp_alerts:
          - exp_labels: {fleet: matches, severity: page}
            exp_annotations: {summary: "Matches stand still in the store: no server has room for them, or can read them."}
      - eval_time: 12m
        alertname: MatchesSetAside
        exp_alerts:
          - exp_labels: {fleet: matches, severity: ticket}
            exp_annotations: {summary: "A match has been set aside in the store. The log says why."}
      - eval_time: 12m
        alertname: MatchesUnreadable
        exp_alerts:
          - exp_labels: {fleet: matches, instance: b, severity: ticket}
            exp_annotations: {summary: "A server cannot read some waiting matches. They are damaged, or a newer build saved them."}
