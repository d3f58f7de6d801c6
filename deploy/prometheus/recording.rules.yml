# Each rule keeps the job label and adds up the rest, so give each filtered topic a job of its own.
groups:
  - name: labelsieve-recording
    rules:
      - record: labelsieve:records:rate5m
        expr: sum by (job, outcome) (rate(labelsieve_records_total[5m]))
      - record: labelsieve:outcome_ratio:rate5m
        expr: labelsieve:records:rate5m / on (job) group_left () (sum by (job) (labelsieve:records:rate5m) > 0)
      - record: labelsieve:class_flag_ratio:rate15m
        expr: |
          sum by (job, class) (rate(labelsieve_class_flags_total[15m]))
          / (sum by (job, class) (rate(labelsieve_class_records_total[15m])) > 0)
      - record: labelsieve:annotator_flag_ratio:rate1h
        expr: |
          sum by (job, annotator) (rate(labelsieve_annotator_flags_total[1h]))
          / (sum by (job, annotator) (rate(labelsieve_annotator_records_total[1h])) > 0)
      - record: labelsieve:noise_ratio:rate15m
        expr: |
          sum by (job) (rate(labelsieve_estimated_errors_total[15m]))
          / (sum by (job) (rate(labelsieve_estimated_labels_total[15m])) > 0)
      - record: labelsieve:transition_ratio:rate15m
        expr: |
          sum by (job, true_class, given_class) (rate(labelsieve_estimated_labels_total[15m]))
          / on (job, true_class) group_left ()
          (sum by (job, true_class) (rate(labelsieve_estimated_labels_total[15m])) > 0)
      - record: labelsieve:unknown_category_ratio:rate15m
        expr: |
          sum by (job, feature) (rate(labelsieve_unknown_categories_total[15m]))
          / on (job) group_left () (sum by (job) (rate(labelsieve_records_total{outcome!="rejected"}[15m])) > 0)
      - record: labelsieve:lag_records:sum
        expr: sum by (job) (max by (job, partition) (labelsieve_lag_records))
