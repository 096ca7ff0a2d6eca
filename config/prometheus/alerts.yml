# Example rules for a plant with many stations. docs/metrics.md describes the metrics.
groups:
  - name: canvision
    rules:
      - record: station:canvision_cans:rate10m
        expr: sum without (verdict) (rate(canvision_cans_total[10m]))

      - record: station:canvision_rejects:ratio10m
        expr: >
          sum without (verdict) (rate(canvision_cans_total{verdict="reject"}[10m]))
          / sum without (verdict) (rate(canvision_cans_total[10m]))

      - alert: CanvisionStationDown
        expr: up{job="canvision"} == 0 or canvision_up == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "The station at {{ $labels.instance }} is silent."

      - alert: CanvisionNotInspecting
        expr: canvision_state{state=~"fault|not_ready"} == 1
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.station }} is in the state {{ $labels.state }}, and rejects its cans."

      - alert: CanvisionAlarm
        expr: canvision_alarm{kind!~"drift_.*"} == 1
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.station }} has the alarm {{ $labels.kind }}. Its page gives the remedy."

      - alert: CanvisionDrift
        expr: canvision_alarm{kind=~"drift_.*"} == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.station }} warns of {{ $labels.kind }}. Its page gives the remedy."

      # Judged only at 30 cans a minute or more, so that a stopped line raises nothing.
      - alert: CanvisionRejectRateHigh
        expr: station:canvision_rejects:ratio10m > 0.03 and station:canvision_cans:rate10m > 0.5
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.station }} rejects {{ $value | humanizePercentage }} of its cans."

      - alert: CanvisionRejectRateUnlikeThePlant
        expr: >
          station:canvision_rejects:ratio10m > 0.01
          and station:canvision_rejects:ratio10m > 3 * scalar(quantile(0.5, station:canvision_rejects:ratio10m >= 0))
          and station:canvision_cans:rate10m > 0.5
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.station }} rejects three times the plant's median. Look upstream of it."

      - alert: CanvisionCansUnjudged
        expr: sum without (reason) (increase(canvision_rejects_total{reason!~"defect|not_ready"}[10m])) > 20
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.station }} rejects cans that it could not judge. Its Trends say why."

      - alert: CanvisionNearDeadline
        expr: histogram_quantile(0.99, rate(canvision_latency_seconds_bucket[10m])) > 0.8 * canvision_deadline_seconds
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.station }} takes over 80% of its deadline. Check its temperature."

      - alert: CanvisionHistoryIncomplete
        expr: increase(canvision_history_lost_verdicts_total[10m]) > 0
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.station }} has verdicts that it could not store. Check its disk."

      - alert: CanvisionClockUnsynchronised
        expr: canvision_clock_synchronised == 0
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.station }} has no time server, so its stored times may be wrong."
