rule_files: [alerts.yml]
evaluation_interval: 5m

tests:
  - name: a bad day fires, unless the table is small
    interval: 5m
    input_series:
      - {series: 'segstat_compression_ratio{instance="a",table="bad"}', values: 4x24}
      - {series: 'segstat_recent_compression_ratio{instance="a",table="bad"}', values: 2x24}
      - {series: 'segstat_on_disk_bytes{instance="a",table="bad"}', values: 1e9x24}
      - {series: 'segstat_compression_ratio{instance="a",table="good"}', values: 4x24}
      - {series: 'segstat_recent_compression_ratio{instance="a",table="good"}', values: 3.5x24}
      - {series: 'segstat_on_disk_bytes{instance="a",table="good"}', values: 1e9x24}
      - {series: 'segstat_compression_ratio{instance="a",table="small"}', values: 4x24}
      - {series: 'segstat_recent_compression_ratio{instance="a",table="small"}', values: 1x24}
      - {series: 'segstat_on_disk_bytes{instance="a",table="small"}', values: 1e6x24}
    alert_rule_test:
      - {alertname: SegstatCompressionDegraded, eval_time: 30m}
      - alertname: SegstatCompressionDegraded
        eval_time: 65m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, table: bad}
            exp_annotations:
              summary: The newest segments of bad on a reach 50% of the table's compression ratio
              description: Compare the newest segments in segments.tsv, and their columns in stats.json.

  - name: unknown index sizes fire on their tier
    interval: 5m
    input_series:
      - {series: 'segstat_segments{instance="a",table="t",tier="hot"}', values: 5x12}
      - {series: 'segstat_segments_with_index_stats{instance="a",table="t",tier="hot"}', values: 5x12}
      - {series: 'segstat_segments{instance="a",table="t",tier="cold"}', values: 9x12}
      - {series: 'segstat_segments_with_index_stats{instance="a",table="t",tier="cold"}', values: 7x12}
    alert_rule_test:
      - alertname: SegstatIndexCoverageLost
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, table: t, tier: cold}
            exp_annotations:
              summary: 2 segments of t on a, tier cold, have an index of unknown size
              description: The table's sizes are lower bounds. problems.json names the segments.

  - name: coverage that falls fires; coverage that was always partial, or is being worked on, does not
    interval: 5m
    input_series:
      - {series: 'segstat_segments{instance="a",table="fell",tier="hot"}', values: 4x24}
      - {series: 'segstat_segments{instance="a",table="fell",tier="cold"}', values: 6x24}
      - {series: 'segstat_segments_with_compression_stats{instance="a",table="fell"}', values: 10 6x23}
      - {series: 'segstat_segments{instance="a",table="partial",tier="hot"}', values: 10x24}
      - {series: 'segstat_segments_with_compression_stats{instance="a",table="partial"}', values: 3x24}
      - {series: 'segstat_pending_value_sizes{instance="a"}', values: 0x24}
      - {series: 'segstat_segments{instance="busy",table="fell",tier="hot"}', values: 10x24}
      - {series: 'segstat_segments_with_compression_stats{instance="busy",table="fell"}', values: 10 6x23}
      - {series: 'segstat_pending_value_sizes{instance="busy"}', values: 4x24}
    alert_rule_test:
      - alertname: SegstatCompressionCoverageLost
        eval_time: 90m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, table: fell}
            exp_annotations:
              summary: The compression ratio of fell on a covers only 60% of its segments
              description: segments.tsv has \N for the raw size of those left out.

  - name: only critical problems are damage, and only old leftovers fire
    interval: 5m
    input_series:
      - {series: 'segstat_problems{instance="a",kind="damaged",severity="critical"}', values: 0x24}
      - {series: 'segstat_problems{instance="a",kind="damaged",severity="critical",table="t"}', values: 2x24}
      - {series: 'segstat_problems{instance="a",kind="leftover",severity="warning",table="t"}', values: 1x24}
      - {series: 'segstat_disk_bytes{instance="a",bucket="leftovers",table="t"}', values: 2147483648x24}
      - {series: 'segstat_disk_bytes{instance="a",bucket="leftovers",table="downloading"}', values: 1e10x24}
    alert_rule_test:
      - alertname: SegstatDamage
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, kind: damaged, table: t}
            exp_annotations:
              summary: a has 2 problems of kind damaged in t
              description: problems.json has their paths and causes.
      - alertname: SegstatLeftovers
        eval_time: 65m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, bucket: leftovers, table: t}
            exp_annotations:
              summary: Leftovers hold 2GiB on a in t
              description: problems.json has their paths. segstat never deletes anything.

  - name: a frozen heartbeat is stale, and one that goes is absent
    interval: 5m
    input_series:
      - {series: 'segstat_last_check_timestamp_seconds{instance="alive"}', values: 0+300x12}
      - {series: 'segstat_last_check_timestamp_seconds{instance="frozen"}', values: 0x12}
      - {series: 'segstat_last_check_timestamp_seconds{instance="gone"}', values: 0 300 stale}
      - {series: 'segstat_ledger_writing{instance="alive"}', values: 0x12}
      - {series: 'segstat_ledger_writing{instance="frozen"}', values: 1x12}
    alert_rule_test:
      - alertname: SegstatHeartbeatStale
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: critical, instance: frozen}
            exp_annotations:
              summary: The figures from frozen were last checked 30m 0s ago
              description: The daemon is dead or stopped, or its data directory does not answer.
      - alertname: SegstatHeartbeatAbsent
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: critical, instance: gone}
            exp_annotations:
              summary: No heartbeat from gone
              description: The tree is not mounted, or its exporter does not answer.
      - alertname: SegstatLedgerNotWritten
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, instance: alive}
            exp_annotations:
              summary: The ledger on alive is not being written
              description: >-
                A restart would lose the sizes of indexes that have gone remote since. status.json
                has the cause.

  - name: a heartbeat that never came is absent
    interval: 5m
    input_series:
      - {series: 'up{instance="a"}', values: 1x6}
    alert_rule_test:
      - alertname: SegstatHeartbeatAbsent
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No heartbeat from any server
              description: The tree is not mounted, or its exporter does not answer.
