groups:
  - name: takt
    rules:
      - alert: FleetDropsTicks
        expr: >
          rate(takt_fleet_dropped_ticks_total[2m])
          > 0.01 * (rate(takt_fleet_ticks_total[2m]) + rate(takt_fleet_dropped_ticks_total[2m]))
        for: 3m
        labels: {severity: page}
        annotations: {summary: "Over 1% of ticks are dropped, so matches run slow."}
      - alert: FleetTicksLate
        expr: histogram_quantile(0.99, rate(takt_fleet_tick_lateness_seconds_bucket[2m])) > 0.016
        for: 5m
        labels: {severity: ticket}
        annotations: {summary: "Over 1% of ticks start more than 16 ms late."}
      - alert: FleetMatchHung
        expr: takt_fleet_owed_ticks > 0
        for: 1m
        labels: {severity: page}
        annotations: {summary: "A match is stuck in a tick. Its incident in the log has the zone or the stack."}
      - alert: FleetMatchInTrouble
        expr: increase(takt_fleet_incidents_total{kind=~"panicked|failed|costly|saturated"}[5m]) > 0
        labels: {severity: ticket}
        annotations: {summary: "A match has had an incident. The log names it."}
      - alert: ClusterNearlyFull
        expr: >
          sum by (fleet) (takt_fleet_load and takt_fleet_draining == 0)
          > 0.9 * sum by (fleet) (takt_fleet_max_load and takt_fleet_draining == 0)
        for: 5m
        labels: {severity: page}
        annotations: {summary: "Under a tenth of the cluster's room is left."}
  - name: takt-durable
    rules:
      - alert: MatchNotSaved
        expr: takt_durable_oldest_unsaved_seconds > 10 unless takt_durable_store_failing == 1
        for: 1m
        labels: {severity: page}
        annotations: {summary: "A match is not being saved, though the store works. It is hung, or its state cannot be encoded."}
      - alert: StoreDown
        expr: takt_durable_store_failing == 1
        for: 1m
        labels: {severity: page}
        annotations: {summary: "A server cannot reach the store. Its matches play on unsaved, and none can start or move."}
      - alert: StoreErrors
        expr: rate(takt_durable_store_errors_total[2m]) > 0 unless min_over_time(takt_durable_store_failing[2m]) == 1
        for: 5m
        labels: {severity: ticket}
        annotations: {summary: "Calls of the store keep failing or timing out."}
      # A new server may take matches over before its first scrape, which increase() would miss.
      - alert: MatchesTakenOver
        expr: >
          increase(takt_durable_takeovers_total[5m]) > 0
          or (takt_durable_takeovers_total > 0 unless takt_durable_takeovers_total offset 5m)
        labels: {severity: ticket}
        annotations: {summary: "A server died or stalled, and its matches went back to their checkpoints."}
      - alert: MatchesLostToAnother
        expr: increase(takt_durable_lost_total[5m]) > 0
        labels: {severity: ticket}
        annotations: {summary: "A living server was silent for longer than its lease, and others took its matches."}
      # Each server counts the whole store.
      - alert: MatchesWaiting
        expr: max by (fleet) (takt_durable_waiting_matches) > 0
        for: 1m
        labels: {severity: page}
        annotations: {summary: "Matches stand still in the store: no server has room for them, or can read them."}
      - alert: MatchesSetAside
        expr: max by (fleet) (takt_durable_set_aside_matches) > 0
        labels: {severity: ticket}
        annotations: {summary: "A match has been set aside in the store. The log says why."}
      - alert: MatchesUnreadable
        expr: takt_durable_unreadable_matches > 0
        for: 5m
        labels: {severity: ticket}
        annotations: {summary: "A server cannot read some waiting matches. They are damaged, or a newer build saved them."}
