# Run with: promtool test rules monitoring/*.test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m
tests:
  # 15% of the texts are unfamiliar from the start, and 5% of 500 held-out rows were. The first hundred are too few to tell.
  - interval: 1m
    input_series:
      - series: 'clausewise_confidence_count{job="j",instance="a",model="m"}'
        values: 0+100x10
      - series: 'clausewise_abstentions_total{job="j",instance="a",model="m",reason="unfamiliar"}'
        values: 0+15x10
      - series: 'clausewise_expected_confidence_count{job="j",instance="a",model="m"}'
        values: 500x10
      - series: 'clausewise_expected_abstention_share{job="j",instance="a",model="m",reason="unfamiliar"}'
        values: 0.05x10
    promql_expr_test:
      - eval_time: 1m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: []
      - eval_time: 6m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: [{ labels: '{alertname="ClausewiseDrift"}', value: 1 }]

  # The same traffic raises no alert if only 40 rows were held out.
  - interval: 1m
    input_series:
      - series: 'clausewise_confidence_count{job="j",instance="a",model="m"}'
        values: 0+100x60
      - series: 'clausewise_abstentions_total{job="j",instance="a",model="m",reason="unfamiliar"}'
        values: 0+15x60
      - series: 'clausewise_expected_confidence_count{job="j",instance="a",model="m"}'
        values: 40x60
      - series: 'clausewise_expected_abstention_share{job="j",instance="a",model="m",reason="unfamiliar"}'
        values: 0.05x60
    promql_expr_test:
      - eval_time: 60m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: []

  # A small rise raises none however many texts show it.
  - interval: 1m
    input_series:
      - series: 'clausewise_confidence_count{job="j",instance="a",model="m"}'
        values: 0+100000x10
      - series: 'clausewise_abstentions_total{job="j",instance="a",model="m",reason="unfamiliar"}'
        values: 0+6500x10
      - series: 'clausewise_expected_confidence_count{job="j",instance="a",model="m"}'
        values: 20000x10
      - series: 'clausewise_expected_abstention_share{job="j",instance="a",model="m",reason="unfamiliar"}'
        values: 0.05x10
    promql_expr_test:
      - eval_time: 10m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: []

  # Without held-out rows, earlier traffic shows the rise.
  - interval: 1m
    input_series:
      - series: 'clausewise_confidence_count{job="j",instance="a",model="m"}'
        values: 0+100x30
      - series: 'clausewise_abstentions_total{job="j",instance="a",model="m",reason="unfamiliar"}'
        values: 0+5x20 120+20x9
    promql_expr_test:
      - eval_time: 20m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: []
      - eval_time: 24m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: [{ labels: '{alertname="ClausewiseDrift"}', value: 1 }]

  # At one text a minute, a longer window shows it.
  - interval: 1m
    input_series:
      - series: 'clausewise_confidence_count{job="j",instance="a",model="m"}'
        values: 0+1x400
      - series: 'clausewise_abstentions_total{job="j",instance="a",model="m",reason="unfamiliar"}'
        values: 0+0.05x200 10.25+0.25x199
      - series: 'clausewise_expected_confidence_count{job="j",instance="a",model="m"}'
        values: 500x400
      - series: 'clausewise_expected_abstention_share{job="j",instance="a",model="m",reason="unfamiliar"}'
        values: 0.05x400
    promql_expr_test:
      - eval_time: 200m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: []
      - eval_time: 400m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: [{ labels: '{alertname="ClausewiseDrift"}', value: 1 }]

  # A replica with 100 texts has too few to tell, but two count together. Their held-out rows are the same ones.
  - interval: 1m
    input_series:
      - series: 'clausewise_confidence_count{job="j",instance="a",model="m"}'
        values: 0+100x1
      - series: 'clausewise_abstentions_total{job="j",instance="a",model="m",reason="unfamiliar"}'
        values: 0+18x1
      - series: 'clausewise_expected_confidence_count{job="j",instance="a",model="m"}'
        values: 500x1
      - series: 'clausewise_expected_abstention_share{job="j",instance="a",model="m",reason="unfamiliar"}'
        values: 0.05x1
      - series: 'clausewise_confidence_count{job="j",instance="b",model="m"}'
        values: 0+100x1
      - series: 'clausewise_abstentions_total{job="j",instance="b",model="m",reason="unfamiliar"}'
        values: 0+18x1
      - series: 'clausewise_expected_confidence_count{job="j",instance="b",model="m"}'
        values: 500x1
      - series: 'clausewise_expected_abstention_share{job="j",instance="b",model="m",reason="unfamiliar"}'
        values: 0.05x1
    promql_expr_test:
      - eval_time: 1m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: [{ labels: '{alertname="ClausewiseDrift"}', value: 1 }]
      - eval_time: 1m
        expr: sum(clausewise:held_out_rows{signal="all"})
        exp_samples: [{ labels: '{}', value: 500 }]

  # Neither a restart nor blank texts raise an alert.
  - interval: 1m
    input_series:
      - series: 'clausewise_confidence_count{job="j",instance="a",model="m"}'
        values: 0+100x10 30+100x10
      - series: 'clausewise_abstentions_total{job="j",instance="a",model="m",reason="unfamiliar"}'
        values: 0+5x10 2+5x10
      - series: 'clausewise_expected_confidence_count{job="j",instance="a",model="m"}'
        values: 500x21
      - series: 'clausewise_expected_abstention_share{job="j",instance="a",model="m",reason="unfamiliar"}'
        values: 0.05x21
      - series: 'clausewise_abstentions_total{job="j",instance="a",model="m",reason="blank"}'
        values: 0+90x10 0+90x10
    promql_expr_test:
      - eval_time: 12m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: []
      - eval_time: 21m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: []

  # A restart loses no earlier evidence.
  - interval: 1m
    input_series:
      - series: 'clausewise_confidence_count{job="j",instance="a",model="m"}'
        values: 0+50x2 0+50x2 0+50x2
      - series: 'clausewise_abstentions_total{job="j",instance="a",model="m",reason="unfamiliar"}'
        values: 0+8x2 0+8x2 0+8x2
      - series: 'clausewise_expected_confidence_count{job="j",instance="a",model="m"}'
        values: 500x8
      - series: 'clausewise_expected_abstention_share{job="j",instance="a",model="m",reason="unfamiliar"}'
        values: 0.05x8
    promql_expr_test:
      - eval_time: 2m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: []
      - eval_time: 8m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: [{ labels: '{alertname="ClausewiseDrift"}', value: 1 }]

  # The alert ends after a swap, and the new model is not blamed for the old one's texts.
  - interval: 1m
    input_series:
      - series: 'clausewise_confidence_count{job="j",instance="a",model="m"}'
        values: 0+100x10 stale
      - series: 'clausewise_abstentions_total{job="j",instance="a",model="m",reason="unfamiliar"}'
        values: 0+30x10 stale
      - series: 'clausewise_expected_confidence_count{job="j",instance="a",model="m"}'
        values: 500x10 stale
      - series: 'clausewise_expected_abstention_share{job="j",instance="a",model="m",reason="unfamiliar"}'
        values: 0.05x10 stale
      - series: 'clausewise_confidence_count{job="j",instance="a",model="new"}'
        values: _x11 0+100x30
      - series: 'clausewise_abstentions_total{job="j",instance="a",model="new",reason="unfamiliar"}'
        values: _x11 0+5x30
      - series: 'clausewise_expected_confidence_count{job="j",instance="a",model="new"}'
        values: _x11 500x30
      - series: 'clausewise_expected_abstention_share{job="j",instance="a",model="new",reason="unfamiliar"}'
        values: _x11 0.05x30
    promql_expr_test:
      - eval_time: 10m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: [{ labels: '{alertname="ClausewiseDrift"}', value: 1 }]
      - eval_time: 30m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: []

  # A model that never abstains grows less confident.
  - interval: 1m
    input_series:
      - series: 'clausewise_confidence_count{job="j",instance="a",model="m"}'
        values: 0+100x30
      - series: 'clausewise_confidence_bucket{job="j",instance="a",model="m",le="0.9"}'
        values: 0+20x20 440+40x9
    promql_expr_test:
      - eval_time: 20m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: []
      - eval_time: 25m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: [{ labels: '{alertname="ClausewiseConfidenceFell"}', value: 1 }]

  # A swap has failed for more than two minutes.
  - interval: 1m
    input_series:
      - series: 'clausewise_swap_failed{job="j",instance="a"}'
        values: 0 1 0 1 1 1 0
    promql_expr_test:
      - eval_time: 1m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: []
      - eval_time: 5m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: [{ labels: '{alertname="ClausewiseSwapFailed"}', value: 1 }]
      - eval_time: 6m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: []

  # The log loses texts for a while.
  - interval: 1m
    input_series:
      - series: 'clausewise_texts_not_logged{job="j",instance="a"}'
        values: 0x6 9x10
    promql_expr_test:
      - eval_time: 6m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: []
      - eval_time: 7m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: [{ labels: '{alertname="ClausewiseLogLosesTexts"}', value: 1 }]
      - eval_time: 14m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: []
