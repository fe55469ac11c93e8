# Alerts for `clausewise serve`, for Prometheus 2.42 or later. Scrape the server at least once a minute.
# The replicas of one job are counted together. docs/how-it-works/drift.md explains the method.
groups:
  - name: clausewise-drift
    interval: 1m # The minutes below must neither overlap nor leave gaps.
    rules:
      # The texts of the last minute. Unlike increase(), a difference is not extrapolated, which would overstate the
      # evidence. A replica adds nothing in a minute in which it restarted or swapped its model.
      - record: clausewise:texts:1m
        labels: { signal: all }
        expr: sum by (job, model) (clamp_min(clausewise_confidence_count - clausewise_confidence_count offset 1m, 0))
      - record: clausewise:texts:1m
        labels: { signal: abstained }
        expr: |
          sum by (job, model) (
            clamp_min(clausewise_abstentions_total{reason!="blank"} - clausewise_abstentions_total offset 1m, 0)
          )
      - record: clausewise:texts:1m
        labels: { signal: unfamiliar }
        expr: |
          sum by (job, model) (
            clamp_min(clausewise_abstentions_total{reason="unfamiliar"} - clausewise_abstentions_total offset 1m, 0)
          )
      - record: clausewise:texts:1m
        labels: { signal: confidence }
        expr: |
          sum by (job, model, le) (
            clamp_min(clausewise_confidence_bucket{le=~"0.5|0.9"} - clausewise_confidence_bucket offset 1m, 0)
          )

      # Windows of many lengths, so that one of them holds a few hundred texts at any rate of traffic.
      - { record: "clausewise:texts", labels: { of: recent, window: 1m }, expr: "clausewise:texts:1m" }
      - { record: "clausewise:texts", labels: { of: recent, window: 3m }, expr: "sum_over_time(clausewise:texts:1m[3m])" }
      - { record: "clausewise:texts", labels: { of: recent, window: 10m }, expr: "sum_over_time(clausewise:texts:1m[10m])" }
      - { record: "clausewise:texts", labels: { of: recent, window: 30m }, expr: "sum_over_time(clausewise:texts:1m[30m])" }
      - { record: "clausewise:texts", labels: { of: recent, window: 2h }, expr: "sum_over_time(clausewise:texts:1m[2h])" }
      - { record: "clausewise:texts", labels: { of: recent, window: 6h }, expr: "sum_over_time(clausewise:texts:1m[6h])" }
      - { record: "clausewise:texts", labels: { of: recent, window: 1d }, expr: "sum_over_time(clausewise:texts:1m[1d])" }
      - { record: "clausewise:texts", labels: { of: recent, window: 7d }, expr: "sum_over_time(clausewise:texts:1m[7d])" }

      # Each window is compared with the rest of the week, and with the held-out rows.
      - record: clausewise:texts
        labels: { of: earlier }
        expr: clausewise:texts{of="recent", window="7d"} - ignoring (window) group_right clausewise:texts{of="recent"}
      - record: clausewise:held_out_rows
        expr: |
          max by (job, model, signal, le) (
            label_replace(clausewise_expected_confidence_count, "signal", "all", "", "")
            or label_replace(clausewise_expected_confidence_bucket, "signal", "confidence", "", "")
            or label_replace(
              sum without (reason) (clausewise_expected_abstention_share) * clausewise_expected_confidence_count,
              "signal", "abstained", "", ""
            )
            or label_replace(
              clausewise_expected_abstention_share{reason="unfamiliar"}
                * ignoring (reason) clausewise_expected_confidence_count,
              "signal", "unfamiliar", "", ""
            )
          )
      - record: clausewise:texts
        labels: { of: held-out }
        expr: clausewise:held_out_rows + ignoring (of, window) group_right 0 * clausewise:texts{of="recent"}

      # On this scale, a share of n texts varies by 1 / sqrt(n), however small the share is.
      - record: clausewise:share:arcsine
        expr: |
          2 * asin(sqrt(clamp_max(
            (clausewise:texts{signal!="all"} + 1) / ignoring (signal, le) group_left () (clausewise:texts{signal="all"} + 2),
            1
          )))

      # By how many standard errors the share has risen. Both sides are samples, so few held-out rows widen the error.
      # Their variance counts 0.4 times, because they are drawn once, and the threshold allows for thousands of draws.
      # The error is at least 0.035, so that a rise of a point or two raises no alert however busy the server is.
      - record: clausewise:rise:z
        expr: |
          (clausewise:share:arcsine{of="recent"} - ignoring (of) group_right clausewise:share:arcsine{of!="recent"})
          / ignoring (signal, le) group_left
          clamp_min(sqrt(
            1 / (clausewise:texts{of="recent", signal="all"} >= 20)
            + ignoring (of) group_right ()
            (1 / clausewise:texts{of="earlier", signal="all"} or 0.4 / clausewise:texts{of="held-out", signal="all"})
          ), 0.035)
          and on (job, model) clausewise_confidence_count

      - alert: ClausewiseDrift
        expr: max by (job, model) (clausewise:rise:z{signal=~"abstained|unfamiliar"} > 4.25)
        keep_firing_for: 15m
        labels: { severity: warning }
        annotations:
          summary: The model {{ $labels.model }} of {{ $labels.job }} abstains more often than it should.
          description: Its texts may be about something new. Run `clausewise discover LOG --model MODEL` on the request log.

      - alert: ClausewiseConfidenceFell
        expr: max by (job, model) (clausewise:rise:z{signal="confidence"} > 5)
        keep_firing_for: 15m
        labels: { severity: warning }
        annotations:
          summary: The model {{ $labels.model }} of {{ $labels.job }} is less confident than it should be.
          description: Its accuracy has probably fallen too. Label a sample of the request log, and evaluate the model on it.

      - alert: ClausewiseSwapFailed
        expr: clausewise_swap_failed == 1
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} could not swap its model, and answers with the old one."
          description: The server's log names the cause. Mend the model's folder before the server restarts.

      - alert: ClausewiseLogLosesTexts
        expr: clausewise_texts_not_logged > clausewise_texts_not_logged offset 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} cannot write its request log."
          description: The server's log names the cause, which is usually a full disk.

  # The mix of classes changes with the hour, and is often evened out for training. So this compares a whole day with
  # the rest of the week, and not with the held-out rows. The score is that of clausewise:rise:z.
  - name: clausewise-classes
    interval: 30m
    rules:
      - record: clausewise:predictions
        labels: { of: recent }
        expr: sum by (job, model, class) (increase(clausewise_predictions_total[1d]))
      - record: clausewise:predictions
        labels: { of: earlier }
        expr: sum by (job, model, class) (increase(clausewise_predictions_total[6d] offset 1d))
      - record: clausewise:predicted_texts
        labels: { of: recent }
        expr: sum by (job, model) (increase(clausewise_confidence_count[1d]))
      - record: clausewise:predicted_texts
        labels: { of: earlier }
        expr: sum by (job, model) (increase(clausewise_confidence_count[6d] offset 1d))
      - record: clausewise:predictions:arcsine
        expr: |
          2 * asin(sqrt(clamp_max(
            (clausewise:predictions + 1) / ignoring (class) group_left () (clausewise:predicted_texts + 2), 1
          )))

      - alert: ClausewiseClassRose
        expr: |
          (clausewise:predictions:arcsine{of="recent"} - ignoring (of) clausewise:predictions:arcsine{of="earlier"})
          / ignoring (class) group_left
          clamp_min(sqrt(
            1 / (clausewise:predicted_texts{of="recent"} >= 20) + ignoring (of) 1 / clausewise:predicted_texts{of="earlier"}
          ), 0.035)
          > 5
          and on (job, model) clausewise_confidence_count
        labels: { severity: info }
        annotations:
          summary: The model {{ $labels.model }} of {{ $labels.job }} predicts {{ $labels.class }} more often than before.
          description: Either the class has grown, or a new topic resembles it. Run `clausewise summarize` on the request log.
