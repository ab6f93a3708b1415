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
      - alert: FleetCannotDrain
        expr: takt_fleet_loops > 0 and takt_fleet_draining == 1
        for: 10m
        labels: {severity: ticket}
        annotations: {summary: "A server has been draining for ten minutes, and still has matches."}
