# For `promtool test rules`: a plant where line c rejects 2%, line d is stopped, and line e is off.
rule_files: [../../config/prometheus/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - { series: 'canvision_cans_total{station="a",verdict="pass"}', values: 0+998x30 }
      - { series: 'canvision_cans_total{station="a",verdict="reject"}', values: 0+2x30 }
      - { series: 'canvision_cans_total{station="b",verdict="pass"}', values: 0+997x30 }
      - { series: 'canvision_cans_total{station="b",verdict="reject"}', values: 0+3x30 }
      - { series: 'canvision_cans_total{station="c",verdict="pass"}', values: 0+980x30 }
      - { series: 'canvision_cans_total{station="c",verdict="reject"}', values: 0+20x30 }
      - { series: 'canvision_cans_total{station="d",verdict="pass"}', values: 5+0x30 }
      - { series: 'canvision_cans_total{station="d",verdict="reject"}', values: 5+0x30 }
      - { series: 'up{job="canvision",instance="e"}', values: 0+0x30 }
    promql_expr_test:
      - expr: ALERTS{alertstate="firing"}
        eval_time: 30m
        exp_samples:
          - labels: ALERTS{alertname="CanvisionRejectRateUnlikeThePlant",alertstate="firing",severity="warning",station="c"}
            value: 1
          - labels: ALERTS{alertname="CanvisionStationDown",alertstate="firing",severity="critical",job="canvision",instance="e"}
            value: 1
