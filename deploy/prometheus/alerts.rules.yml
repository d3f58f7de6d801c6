groups:
  - name: labelsieve-delivery
    rules:
      - alert: LabelsieveDown
        expr: max by (job) (up{job=~".*labelsieve.*"}) == 0 or absent(up{job=~".*labelsieve.*"})
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No replica answers.
          action: Read the last log lines. The service stops by itself when it would reject every record.
      - alert: LabelsieveNoPartitions
        expr: sum by (job) (labelsieve_partitions) == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: The service runs but holds no partition, so it cannot even see its lag.
          action: Check the brokers, the login, and that nothing else uses its consumer group.
      - alert: LabelsieveStalled
        expr: labelsieve:lag_records:sum > 0 and on (job) sum by (job) (labelsieve:records:rate5m) == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Records are waiting and none is being committed.
          action: Check the brokers, the schema registry and the log.
      - alert: LabelsieveFallingBehind
        expr: |
          labelsieve:lag_records:sum > 300 * sum by (job) (labelsieve:records:rate5m)
          and deriv(labelsieve:lag_records:sum[15m]) > 0
          and sum by (job) (labelsieve:records:rate5m) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: The lag is over five minutes of work, and growing.
          action: Add workers or replicas, up to the number of partitions.
      - alert: LabelsieveTransactionsFailing
        expr: |
          sum by (job) (rate(labelsieve_transactions_total{result="failed"}[5m]))
          > 0.1 * sum by (job) (rate(labelsieve_transactions_total[5m]))
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Over a tenth of the transactions fail and are done again.
          action: Check the brokers, and look for frequent rebalances.
      - alert: LabelsieveRegistryFailing
        expr: sum by (job) (rate(labelsieve_registry_errors_total[2m])) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Requests to the schema registry fail, so records with a new schema wait.
          action: Check the registry and its credentials. No record is rejected meanwhile.
      - alert: LabelsieveRejectingRecords
        expr: labelsieve:outcome_ratio:rate5m{outcome="rejected"} > 0.01
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Over 1% of records are rejected.
          action: Read the reason headers in the dead-letter topic.
      - alert: LabelsieveReloadRefused
        expr: max by (job) (labelsieve_reload_refused) == 1
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: A new pool or rule was refused, and the old one is still in use.
          action: The log says why.
      - alert: LabelsievePoolsDiffer
        expr: count by (job) (count by (job, pool, rule) (labelsieve_pool_info)) > 1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Replicas use different pools or rules.
          action: All replicas follow the pool in the state topic, so one cannot read or load it. Read its log.

  - name: labelsieve-labels
    rules:
      - alert: LabelsieveFeatureDrift
        expr: sum by (job) (labelsieve_drifting_partitions) > 0
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: Features have drifted from the pool's training data, so suspects go unjudged.
          action: Find the feature in labelsieve_feature_drift. Mend its producer, or train a new pool.
      - alert: LabelsieveNewClass
        expr: max by (job) (labelsieve_new_classes) > 0
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: A label that the pool never saw keeps arriving, and goes unjudged.
          action: Find it in labelsieve_new_class_records. Mend its spelling, or train a pool that has it.
      - alert: LabelsieveUnknownCategories
        expr: labelsieve:unknown_category_ratio:rate15m > 0.05
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Over 5% of a feature's values are categories that the pool never saw.
          action: Check that feature's producer, or train a new pool.
      - alert: LabelsieveNoSkill
        expr: sum by (job) (rate(labelsieve_reasons_total{reason="no-skill"}[5m])) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The pool does no better than guessing, so nothing is judged.
          action: Train on more rows or better features.
      - alert: LabelsieveNoiseRising
        expr: |
          labelsieve:noise_ratio:rate15m > 1.5 * avg_over_time(labelsieve:noise_ratio:rate15m[1d] offset 1h) + 0.02
          and sum by (job) (increase(labelsieve_estimated_labels_total[15m])) > 500
          unless sum by (job) (labelsieve_drifting_partitions) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: The estimated share of wrong labels is well above the past day's, with no feature drift.
          action: Look at the flag rate by annotator and by class.
      - alert: LabelsieveClassMostlyFlagged
        expr: |
          labelsieve:class_flag_ratio:rate15m > 0.5
          and sum by (job, class) (increase(labelsieve_class_records_total[15m])) > 50
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Most records of one class are flagged.
          action: Review some of them. If their labels are right, use the auto rule or a higher threshold for that class.
