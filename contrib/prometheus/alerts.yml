# Add this file to rule_files in prometheus.yml. Test changes with
#   promtool test rules alerts-test.yml
groups:
  - name: segstat
    rules:
      # The newest day's segments against the whole table. The second half ignores small tables.
      - alert: SegstatCompressionDegraded
        expr: |
          segstat_recent_compression_ratio / segstat_compression_ratio < 0.8
            and segstat_on_disk_bytes > 100 * 2^20
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: >-
            The newest segments of {{ $labels.table }} on {{ $labels.instance }} reach
            {{ $value | humanizePercentage }} of the table's compression ratio
          description: Compare the newest segments in segments.tsv, and their columns in stats.json.

      - alert: SegstatIndexCoverageLost
        expr: segstat_segments - segstat_segments_with_index_stats > 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $value }} segments of {{ $labels.table }} on {{ $labels.instance }}, tier
            {{ $labels.tier }}, have an index of unknown size
          description: The table's sizes are lower bounds. problems.json names the segments.

      # Some tables can never be covered in full, so this compares each with its own best. It stays
      # quiet while the daemon is still working out value sizes.
      - record: segstat:compression_coverage:ratio
        expr: segstat_segments_with_compression_stats / sum without (tier) (segstat_segments)
      - alert: SegstatCompressionCoverageLost
        expr: |
          segstat:compression_coverage:ratio
              < max_over_time(segstat:compression_coverage:ratio[1d]) - 0.1
            unless on (job, instance) segstat_pending_value_sizes > 0
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: >-
            The compression ratio of {{ $labels.table }} on {{ $labels.instance }} covers only
            {{ $value | humanizePercentage }} of its segments
          description: segments.tsv has \N for the raw size of those left out.

      - alert: SegstatDamage
        expr: segstat_problems{severity="critical"} > 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: >-
            {{ $labels.instance }} has {{ $value }} problems of kind {{ $labels.kind }}
            {{- with $labels.table }} in {{ . }}{{ end }}
          description: problems.json has their paths and causes.

      # The bucket includes downloads in progress; a problem means that one was left for an hour.
      - alert: SegstatLeftovers
        expr: |
          segstat_disk_bytes{bucket="leftovers"} > 100 * 2^20
            and ignoring (bucket, kind, severity) segstat_problems{kind="leftover"} > 0
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: >-
            Leftovers hold {{ $value | humanize1024 }}B on {{ $labels.instance }}
            {{- with $labels.table }} in {{ . }}{{ end }}
          description: problems.json has their paths. segstat never deletes anything.

      # A dead mount's cached files may still read, so every other gauge may look well.
      - alert: SegstatHeartbeatStale
        expr: time() - segstat_last_check_timestamp_seconds > 300
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: >-
            The figures from {{ $labels.instance }} were last checked
            {{ $value | humanizeDuration }} ago
          description: The daemon is dead or stopped, or its data directory does not answer.

      # A server that had a heartbeat in the last day, or no heartbeat anywhere.
      - alert: SegstatHeartbeatAbsent
        expr: |
          max_over_time(segstat_last_check_timestamp_seconds[1d])
              unless segstat_last_check_timestamp_seconds
            or absent_over_time(segstat_last_check_timestamp_seconds[1d])
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: No heartbeat from {{ or $labels.instance "any server" }}
          description: The tree is not mounted, or its exporter does not answer.

      - alert: SegstatLedgerNotWritten
        expr: segstat_ledger_writing == 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The ledger on {{ $labels.instance }} is not being written
          description: >-
            A restart would lose the sizes of indexes that have gone remote since. status.json has
            the cause.
