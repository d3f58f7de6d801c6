# promtool test rules deploy/prometheus/rules.test.yml
# In each test the job "bad" has the fault and the job "good" comes near it.
rule_files: [recording.rules.yml, alerts.rules.yml]
evaluation_interval: 1m
group_eval_order: [labelsieve-recording, labelsieve-delivery, labelsieve-labels]
tests:
  - name: every replica is down
    interval: 1m
    input_series:
      - series: up{job="labelsieve-bad", instance="a"}
        values: 0x20
      - series: up{job="labelsieve-good", instance="a"}
        values: 0x20
      - series: up{job="labelsieve-good", instance="b"}
        values: 1x20
    promql_expr_test:
      - expr: count without (alertname, alertstate, severity) (ALERTS{alertname="LabelsieveDown", alertstate="firing"})
        eval_time: 4m
        exp_samples: []
      - expr: count without (alertname, alertstate, severity) (ALERTS{alertname="LabelsieveDown", alertstate="firing"})
        eval_time: 6m
        exp_samples: [{ labels: '{job="labelsieve-bad"}', value: 1 }]

  - name: the targets have vanished
    interval: 1m
    input_series:
      - series: up{job="other"}
        values: 1x20
    promql_expr_test:
      - expr: count without (alertname, alertstate, severity) (ALERTS{alertname="LabelsieveDown", alertstate="firing"})
        eval_time: 6m
        exp_samples: [{ labels: "{}", value: 1 }]

  - name: no replica holds a partition, unlike with one to spare
    interval: 1m
    input_series:
      - series: labelsieve_partitions{job="bad", instance="a"}
        values: 0x20
      - series: labelsieve_partitions{job="good", instance="a"}
        values: 0x20
      - series: labelsieve_partitions{job="good", instance="b"}
        values: 3x20
    promql_expr_test:
      - expr: count without (alertname, alertstate, severity) (ALERTS{alertname="LabelsieveNoPartitions", alertstate="firing"})
        eval_time: 6m
        exp_samples: [{ labels: '{job="bad"}', value: 1 }]

  - name: records wait and nothing commits, unlike on an idle topic
    interval: 1m
    input_series:
      - series: labelsieve_lag_records{job="bad", partition="0"}
        values: 5+5x40
      - series: labelsieve_records_total{job="bad", outcome="passed"}
        values: 100x40
      - series: labelsieve_lag_records{job="good", partition="0"}
        values: 0x40
      - series: labelsieve_records_total{job="good", outcome="passed"}
        values: 100x40
    promql_expr_test:
      - expr: count without (alertname, alertstate, severity) (ALERTS{alertname="LabelsieveStalled", alertstate="firing"})
        eval_time: 10m
        exp_samples: [{ labels: '{job="bad"}', value: 1 }]
      - expr: count without (alertname, alertstate, severity) (ALERTS{alertname="LabelsieveFallingBehind", alertstate="firing"})
        eval_time: 30m
        exp_samples: []

  - name: the lag grows, unlike in a backfill
    interval: 1m
    input_series:
      - series: labelsieve_lag_records{job="bad", partition="0"}
        values: 10000+100x40
      - series: labelsieve_records_total{job="bad", outcome="passed"}
        values: 0+600x40
      - series: labelsieve_lag_records{job="good", partition="0"}
        values: 90000-600x40
      - series: labelsieve_records_total{job="good", outcome="passed"}
        values: 0+600x40
    promql_expr_test:
      - expr: count without (alertname, alertstate, severity) (ALERTS{alertname="LabelsieveFallingBehind", alertstate="firing"})
        eval_time: 30m
        exp_samples: [{ labels: '{job="bad"}', value: 1 }]
      - expr: count without (alertname, alertstate, severity) (ALERTS{alertname="LabelsieveStalled", alertstate="firing"})
        eval_time: 30m
        exp_samples: []

  - name: transactions fail
    interval: 1m
    input_series:
      - series: labelsieve_transactions_total{job="bad", result="committed"}
        values: 0+80x20
      - series: labelsieve_transactions_total{job="bad", result="failed"}
        values: 0+20x20
      - series: labelsieve_transactions_total{job="good", result="committed"}
        values: 0+95x20
      - series: labelsieve_transactions_total{job="good", result="failed"}
        values: 0+5x20
    promql_expr_test:
      - expr: count without (alertname, alertstate, severity) (ALERTS{alertname="LabelsieveTransactionsFailing", alertstate="firing"})
        eval_time: 15m
        exp_samples: [{ labels: '{job="bad"}', value: 1 }]

  - name: the registry stays away, unlike in a blip
    interval: 1m
    input_series:
      - series: labelsieve_registry_errors_total{job="bad"}
        values: 0+6x20
      - series: labelsieve_registry_errors_total{job="good"}
        values: 0x6 3x13
    promql_expr_test:
      - expr: count without (alertname, alertstate, severity) (ALERTS{alertname="LabelsieveRegistryFailing", alertstate="firing"})
        eval_time: 8m
        exp_samples: [{ labels: '{job="bad"}', value: 1 }]

  - name: records are rejected
    interval: 1m
    input_series:
      - series: labelsieve_records_total{job="bad", outcome="passed"}
        values: 0+750x20
      - series: labelsieve_records_total{job="bad", outcome="rejected"}
        values: 0+250x20
      - series: labelsieve_records_total{job="good", outcome="passed"}
        values: 0+995x20
      - series: labelsieve_records_total{job="good", outcome="rejected"}
        values: 0+5x20
    promql_expr_test:
      - expr: count without (alertname, alertstate, severity) (ALERTS{alertname="LabelsieveRejectingRecords", alertstate="firing"})
        eval_time: 15m
        exp_samples: [{ labels: '{job="bad", outcome="rejected"}', value: 1 }]
      - expr: round(labelsieve:outcome_ratio:rate5m{job="bad", outcome="passed"}, 0.125)
        eval_time: 15m
        exp_samples:
          - { labels: '{job="bad", outcome="passed"}', value: 0.75 }

  - name: a reload is refused and replicas differ, unlike in a rollout
    interval: 1m
    input_series:
      - series: labelsieve_reload_refused{job="bad", instance="b"}
        values: 1x20
      - series: labelsieve_reload_refused{job="good", instance="b"}
        values: 0x20
      - series: labelsieve_pool_info{job="bad", instance="a", pool="new", rule="auto"}
        values: 1x20
      - series: labelsieve_pool_info{job="bad", instance="b", pool="old", rule="auto"}
        values: 1x20
      - series: labelsieve_pool_info{job="good", instance="a", pool="new", rule="auto"}
        values: 1x20
      - series: labelsieve_pool_info{job="good", instance="b", pool="old", rule="auto"}
        values: 1x3 stale
      - series: labelsieve_pool_info{job="good", instance="b", pool="new", rule="auto"}
        values: _x4 1x16
    promql_expr_test:
      - expr: count without (alertname, alertstate, severity) (ALERTS{alertname="LabelsieveReloadRefused", alertstate="firing"})
        eval_time: 3m
        exp_samples: [{ labels: '{job="bad"}', value: 1 }]
      - expr: count without (alertname, alertstate, severity) (ALERTS{alertname="LabelsievePoolsDiffer", alertstate="firing"})
        eval_time: 18m
        exp_samples: [{ labels: '{job="bad"}', value: 1 }]

  - name: drift, a new class and a pool with no skill
    interval: 1m
    input_series:
      - series: labelsieve_drifting_partitions{job="bad"}
        values: 1x20
      - series: labelsieve_drifting_partitions{job="good"}
        values: 0x20
      - series: labelsieve_new_classes{job="bad"}
        values: 1x20
      - series: labelsieve_new_classes{job="good"}
        values: 0x20
      - series: labelsieve_reasons_total{job="bad", reason="no-skill"}
        values: 0+9x20
      - series: labelsieve_reasons_total{job="good", reason="rare-class"}
        values: 0+9x20
    promql_expr_test:
      - expr: count without (alertname, alertstate, severity) (ALERTS{alertname="LabelsieveFeatureDrift", alertstate="firing"})
        eval_time: 3m
        exp_samples: [{ labels: '{job="bad"}', value: 1 }]
      - expr: count without (alertname, alertstate, severity) (ALERTS{alertname="LabelsieveNewClass", alertstate="firing"})
        eval_time: 3m
        exp_samples: [{ labels: '{job="bad"}', value: 1 }]
      - expr: count without (alertname, alertstate, severity) (ALERTS{alertname="LabelsieveNoSkill", alertstate="firing"})
        eval_time: 9m
        exp_samples: [{ labels: '{job="bad"}', value: 1 }]

  - name: unknown categories
    interval: 1m
    input_series:
      - series: labelsieve_unknown_categories_total{job="bad", feature="shop"}
        values: 0+10x20
      - series: labelsieve_unknown_categories_total{job="good", feature="shop"}
        values: 0+4x20
      - series: labelsieve_records_total{job="bad", outcome="passed"}
        values: 0+100x20
      - series: labelsieve_records_total{job="good", outcome="passed"}
        values: 0+100x20
    promql_expr_test:
      - expr: count without (alertname, alertstate, severity) (ALERTS{alertname="LabelsieveUnknownCategories", alertstate="firing"})
        eval_time: 19m
        exp_samples: [{ labels: '{job="bad", feature="shop"}', value: 1 }]

  - name: noise jumps from 5% to 20%, unlike steady noise or a stale pool
    interval: 1m
    input_series:
      - series: labelsieve_estimated_labels_total{job="bad"}
        values: 0+100x160
      - series: labelsieve_estimated_labels_total{job="good"}
        values: 0+100x160
      - series: labelsieve_estimated_labels_total{job="stale"}
        values: 0+100x160
      - series: labelsieve_estimated_errors_total{job="bad"}
        values: 0+5x120 620+20x39
      - series: labelsieve_estimated_errors_total{job="good"}
        values: 0+20x160
      - series: labelsieve_estimated_errors_total{job="stale"}
        values: 0+5x120 620+20x39
      - series: labelsieve_drifting_partitions{job="stale"}
        values: 0x120 1x39
    promql_expr_test:
      - expr: count without (alertname, alertstate, severity) (ALERTS{alertname="LabelsieveNoiseRising", alertstate="firing"})
        eval_time: 115m
        exp_samples: []
      - expr: count without (alertname, alertstate, severity) (ALERTS{alertname="LabelsieveNoiseRising", alertstate="firing"})
        eval_time: 145m
        exp_samples: [{ labels: '{job="bad"}', value: 1 }]

  - name: most of a class is flagged, unlike a few records of a small one
    interval: 1m
    input_series:
      - series: labelsieve_class_records_total{job="bad", class="fraud"}
        values: 0+20x40
      - series: labelsieve_class_flags_total{job="bad", class="fraud"}
        values: 0+15x40
      - series: labelsieve_class_records_total{job="good", class="fraud"}
        values: 0+1x40
      - series: labelsieve_class_flags_total{job="good", class="fraud"}
        values: 0+1x40
    promql_expr_test:
      - expr: count without (alertname, alertstate, severity) (ALERTS{alertname="LabelsieveClassMostlyFlagged", alertstate="firing"})
        eval_time: 25m
        exp_samples: [{ labels: '{job="bad", class="fraud"}', value: 1 }]

  - name: estimates add up over replicas
    interval: 1m
    input_series:
      - series: labelsieve_estimated_labels_total{job="good", instance="a", true_class="ok", given_class="ok"}
        values: 0+40x20
      - series: labelsieve_estimated_labels_total{job="good", instance="a", true_class="ok", given_class="fraud"}
        values: 0+20x20
      - series: labelsieve_estimated_labels_total{job="good", instance="b", true_class="ok", given_class="ok"}
        values: 0+20x20
      - series: labelsieve_annotator_records_total{job="good", instance="a", annotator="x"}
        values: 0+6x20
      - series: labelsieve_annotator_records_total{job="good", instance="b", annotator="x"}
        values: 0+2x20
      - series: labelsieve_annotator_flags_total{job="good", instance="b", annotator="x"}
        values: 0+1x20
    promql_expr_test:
      - expr: round(labelsieve:transition_ratio:rate15m, 0.125)
        eval_time: 20m
        exp_samples:
          - { labels: '{job="good", true_class="ok", given_class="ok"}', value: 0.75 }
          - { labels: '{job="good", true_class="ok", given_class="fraud"}', value: 0.25 }
      - expr: round(labelsieve:annotator_flag_ratio:rate1h, 0.125)
        eval_time: 20m
        exp_samples:
          - { labels: '{job="good", annotator="x"}', value: 0.125 }
