# Prometheus rules for a manager with HTTPPORT that is scraped as the job "trailspan".
groups:
  - name: trailspan
    rules:
      - alert: TrailspanManagerDown
        expr: up{job="trailspan"} == 0
        for: 2m
        annotations:
          summary: The manager at {{ $labels.instance }} does not answer.
      - alert: TrailspanGroupAbended
        expr: trailspan_group_state{state="abended"} == 1
        for: 3m
        annotations:
          summary: '{{ $labels.group }} has abended. INFO {{ $labels.group }} gives the remedy.'
      - alert: TrailspanLagging
        expr: trailspan_lag_seconds > 300
        for: 5m
        annotations:
          summary: '{{ $labels.group }} is {{ $value | humanizeDuration }} behind.'
      - alert: TrailspanRestarting
        expr: increase(trailspan_restarts_total[30m]) > 2
        annotations:
          summary: '{{ $labels.group }} keeps being restarted.'
      - alert: TrailspanDiscarding
        expr: increase(trailspan_discards_total[10m]) > 0
        annotations:
          summary: '{{ $labels.group }} has set changes to {{ $labels.target }} aside.'
      - alert: TrailspanLogRetained
        expr: trailspan_retained_log_bytes > 10 * 2^30
        for: 10m
        annotations:
          summary: The source keeps {{ $value | humanize1024 }}B of log for {{ $labels.group }}.
      - alert: TrailspanTrailLarge
        expr: trailspan_trail_bytes > 50 * 2^30
        annotations:
          summary: Trail {{ $labels.trail }} takes {{ $value | humanize1024 }}B. Is a reader stopped?
