# Run with: promtool test rules monitoring/*.test.yml
rule_files: [alerts.yml]
evaluation_interval: 30m
tests:
  # A class grows from a tenth to a quarter of the texts after two days.
  - interval: 30m
    input_series:
      - series: 'clausewise_confidence_count{job="j",instance="a",model="m"}'
        values: 0+20x144
      - series: 'clausewise_predictions_total{job="j",instance="a",model="m",class="a"}'
        values: 0+2x96 197+5x47
      - series: 'clausewise_predictions_total{job="j",instance="a",model="m",class="b"}'
        values: 0+18x96 1743+15x47
    promql_expr_test:
      - eval_time: 2d
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: []
      - eval_time: 3d
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: [{ labels: '{alertname="ClausewiseClassRose"}', value: 1 }]
