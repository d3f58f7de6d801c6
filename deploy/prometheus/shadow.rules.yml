# Written by `npx tsx scripts/shadow-rules.ts`. Edit that, not this.
groups:
  - name: labelsieve-shadow
    rules:
      - record: labelsieve:shadow_given
        expr: sum by (job, test, class) (labelsieve_shadow_anchors_total{part="given"})
      - record: labelsieve:shadow_records
        expr: clamp_min(sum by (job, test) (labelsieve:shadow_given), 1)
      - record: labelsieve:shadow_trials
        expr: sum by (job, test, scenario, class, kind) (labelsieve_shadow_trials_total{role="production"})
      - record: labelsieve:shadow_flags
        expr: sum by (job, test, scenario, arm, role) (labelsieve_shadow_trials_total{kind!="probe", flagged_by=~"arm|both"})
      - record: labelsieve:shadow_injected_precision
        expr: sum by (job, scenario, arm) (labelsieve_shadow_total{result="tp"}) / (sum by (job, scenario, arm)
          (labelsieve_shadow_total{result="tp"}) + sum by (job, scenario, arm) (labelsieve_shadow_total{result="fp"}))
      - record: labelsieve:shadow_injected_recall
        expr: sum by (job, scenario, arm) (labelsieve_shadow_total{result="tp"}) / (sum by (job, scenario, arm)
          (labelsieve_shadow_total{result="tp"}) + sum by (job, scenario, arm) (labelsieve_shadow_total{result="fn"}))
      - record: labelsieve:shadow_injected_f1
        expr:
          2 * sum by (job, scenario, arm) (labelsieve_shadow_total{result="tp"}) / clamp_min(2 * sum by (job, scenario, arm)
          (labelsieve_shadow_total{result="tp"}) + sum by (job, scenario, arm) (labelsieve_shadow_total{result="fp"}) +
          sum by (job, scenario, arm) (labelsieve_shadow_total{result="fn"}), 1)
      - record: labelsieve:shadow_untouched_flag_rate
        expr: sum by (job, scenario, arm) (labelsieve_shadow_total{result="fp"}) / (sum by (job, scenario, arm)
          (labelsieve_shadow_total{result="fp"}) + sum by (job, scenario, arm) (labelsieve_shadow_total{result="tn"}))
      - record: labelsieve:shadow_class_injected_precision
        expr: sum by (job, test, scenario, arm, role, class) (labelsieve_shadow_trials_total{kind="injected",
          flagged_by=~"arm|both"}) / (sum by (job, test, scenario, arm, role, class)
          (labelsieve_shadow_trials_total{kind="injected", flagged_by=~"arm|both"}) + sum by (job, test, scenario, arm,
          role, class) (labelsieve_shadow_trials_total{kind="untouched", flagged_by=~"arm|both"}))
      - record: labelsieve:shadow_class_injected_recall
        expr: sum by (job, test, scenario, arm, role, class) (labelsieve_shadow_trials_total{kind="injected",
          flagged_by=~"arm|both"}) / (sum by (job, test, scenario, arm, role, class)
          (labelsieve_shadow_trials_total{kind="injected", flagged_by=~"arm|both"}) + sum by (job, test, scenario, arm,
          role, class) (labelsieve_shadow_trials_total{kind="injected", flagged_by=~"neither|production"}))
      - record: labelsieve:shadow_class_injected_f1
        expr: 2 * sum by (job, test, scenario, arm, role, class) (labelsieve_shadow_trials_total{kind="injected",
          flagged_by=~"arm|both"}) / clamp_min(2 * sum by (job, test, scenario, arm, role, class)
          (labelsieve_shadow_trials_total{kind="injected", flagged_by=~"arm|both"}) + sum by (job, test, scenario, arm,
          role, class) (labelsieve_shadow_trials_total{kind="untouched", flagged_by=~"arm|both"}) + sum by (job, test,
          scenario, arm, role, class) (labelsieve_shadow_trials_total{kind="injected",
          flagged_by=~"neither|production"}), 1)
      - record: labelsieve:shadow_leak:estimate
        expr:
          ((clamp_min((sum by (job, test, class) (labelsieve_shadow_anchors_total{part="ruled_out_given"}) - sum by (job,
          test, class) (labelsieve_shadow_anchors_total{part="ruled_out_expected"})) + 0 * (0.25 * clamp_min((sum by
          (job, test, class) (labelsieve_shadow_anchors_total{part="ruled_out_given"}) - sum by (job, test, class)
          (labelsieve_shadow_anchors_total{part="ruled_out_expected"})), 0) + 2 * sqrt((sum by (job, test, class)
          (labelsieve_shadow_anchors_total{part="ruled_out_given"}) + 1) / on (job, test) group_left () count by (job,
          test) (labelsieve:shadow_given))), 0) / (sum by (job, test, class)
          (labelsieve_shadow_anchors_total{part="ruled_out"}) - sum by (job, test, class)
          (labelsieve_shadow_anchors_total{part="ruled_out_expected"}) + 20)) < (labelsieve:shadow_given / on (job,
          test) group_left () labelsieve:shadow_records) or (labelsieve:shadow_given / on (job, test) group_left ()
          labelsieve:shadow_records))
      - record: labelsieve:shadow_true_share:estimate
        expr: clamp((labelsieve:shadow_given / on (job, test) group_left () labelsieve:shadow_records -
          labelsieve:shadow_leak:estimate) / on (job, test) group_left () clamp_min(1 - sum by (job, test)
          (labelsieve:shadow_leak:estimate), 0.2), 0, 1)
      - record: labelsieve:shadow_wrong:estimate
        expr:
          labelsieve:shadow_leak:estimate * (1 - labelsieve:shadow_true_share:estimate) * on (job, test) group_left ()
          labelsieve:shadow_records / clamp_min(labelsieve:shadow_given, 1)
      - record: labelsieve:shadow_real_noise:estimate
        expr: sum by (job, test) (labelsieve:shadow_wrong:estimate * labelsieve:shadow_given) / labelsieve:shadow_records
      - record: labelsieve:shadow_strayed:estimate
        expr: (-labelsieve:shadow_leak:estimate + on (job, test) group_left () sum by (job, test)
          (labelsieve:shadow_leak:estimate)) * labelsieve:shadow_true_share:estimate * on (job, test) group_left ()
          labelsieve:shadow_records / clamp_min(-labelsieve:shadow_given + on (job, test) group_left ()
          labelsieve:shadow_records, 1)
      - record: labelsieve:shadow_weight:estimate
        expr: sum by (job, test, scenario, class) (labelsieve:shadow_trials{kind="injected"}) * 0 + 1
        labels:
          kind: injected
      - record: labelsieve:shadow_weight:estimate
        expr: -(sum by (job, test, scenario, class) (labelsieve:shadow_trials{kind="injected"}) * on (job, test, class)
          group_left () (labelsieve:shadow_strayed:estimate * (1 - labelsieve:shadow_strayed:estimate)) + sum by (job,
          test, scenario, class) (labelsieve:shadow_trials{kind="untouched"}) * on (job, test, class) group_left ()
          (labelsieve:shadow_wrong:estimate * labelsieve:shadow_strayed:estimate)) / on (job, test, class) group_left ()
          clamp_min(1 - labelsieve:shadow_wrong:estimate - labelsieve:shadow_strayed:estimate, 0.2) / clamp_min(sum by
          (job, test, scenario, class) (labelsieve:shadow_trials{kind="untouched"}), 1)
        labels:
          kind: untouched
      - record: labelsieve:shadow_weight:estimate
        expr: (sum by (job, test, scenario, class) (labelsieve:shadow_trials{kind="injected"}) * on (job, test, class)
          group_left () (labelsieve:shadow_wrong:estimate * labelsieve:shadow_strayed:estimate) + sum by (job, test,
          scenario, class) (labelsieve:shadow_trials{kind="untouched"}) * on (job, test, class) group_left ()
          (labelsieve:shadow_wrong:estimate * (1 - labelsieve:shadow_wrong:estimate))) / on (job, test, class)
          group_left () clamp_min(1 - labelsieve:shadow_wrong:estimate - labelsieve:shadow_strayed:estimate, 0.2) /
          clamp_min(sum by (job, test, scenario, class) (labelsieve:shadow_trials{kind="probe"}), 1)
        labels:
          kind: probe
      - record: labelsieve:shadow_errors:estimate
        expr: sum by (job, test, scenario) (labelsieve:shadow_weight:estimate * labelsieve:shadow_trials)
      - record: labelsieve:shadow_caught:estimate
        expr:
          sum by (job, test, scenario, arm, role) (labelsieve_shadow_trials_total{flagged_by=~"arm|both"} * on (job, test,
          scenario, class, kind) group_left () labelsieve:shadow_weight:estimate)
      - record: labelsieve:shadow_size:estimate
        expr: clamp_min(labelsieve:shadow_flags + on (job, test, scenario) group_left () labelsieve:shadow_errors:estimate, 1)
      - record: labelsieve:shadow_f1:estimate
        expr: 2 * labelsieve:shadow_caught:estimate / labelsieve:shadow_size:estimate
      - record: labelsieve:shadow_difference:estimate
        expr:
          labelsieve:shadow_f1:estimate{role="challenger"} - on (job, test, scenario) group_left () sum by (job, test,
          scenario) (labelsieve:shadow_f1:estimate{role="production"})
      - record: labelsieve:shadow_leak:least
        expr:
          ((clamp_min((sum by (job, test, class) (labelsieve_shadow_anchors_total{part="ruled_out_given"}) - sum by (job,
          test, class) (labelsieve_shadow_anchors_total{part="ruled_out_expected"})) + -1 * (0.25 * clamp_min((sum by
          (job, test, class) (labelsieve_shadow_anchors_total{part="ruled_out_given"}) - sum by (job, test, class)
          (labelsieve_shadow_anchors_total{part="ruled_out_expected"})), 0) + 2 * sqrt((sum by (job, test, class)
          (labelsieve_shadow_anchors_total{part="ruled_out_given"}) + 1) / on (job, test) group_left () count by (job,
          test) (labelsieve:shadow_given))), 0) / (sum by (job, test, class)
          (labelsieve_shadow_anchors_total{part="ruled_out"}) - sum by (job, test, class)
          (labelsieve_shadow_anchors_total{part="ruled_out_expected"}) + 20)) < (labelsieve:shadow_given / on (job,
          test) group_left () labelsieve:shadow_records) or (labelsieve:shadow_given / on (job, test) group_left ()
          labelsieve:shadow_records))
      - record: labelsieve:shadow_true_share:least
        expr: clamp((labelsieve:shadow_given / on (job, test) group_left () labelsieve:shadow_records -
          labelsieve:shadow_leak:least) / on (job, test) group_left () clamp_min(1 - sum by (job, test)
          (labelsieve:shadow_leak:least), 0.2), 0, 1)
      - record: labelsieve:shadow_wrong:least
        expr: labelsieve:shadow_leak:least * (1 - labelsieve:shadow_true_share:least) * on (job, test) group_left ()
          labelsieve:shadow_records / clamp_min(labelsieve:shadow_given, 1)
      - record: labelsieve:shadow_real_noise:least
        expr: sum by (job, test) (labelsieve:shadow_wrong:least * labelsieve:shadow_given) / labelsieve:shadow_records
      - record: labelsieve:shadow_strayed:least
        expr:
          (-labelsieve:shadow_leak:least + on (job, test) group_left () sum by (job, test) (labelsieve:shadow_leak:least)) *
          labelsieve:shadow_true_share:least * on (job, test) group_left () labelsieve:shadow_records /
          clamp_min(-labelsieve:shadow_given + on (job, test) group_left () labelsieve:shadow_records, 1)
      - record: labelsieve:shadow_weight:least
        expr: sum by (job, test, scenario, class) (labelsieve:shadow_trials{kind="injected"}) * 0 + 1
        labels:
          kind: injected
      - record: labelsieve:shadow_weight:least
        expr: -(sum by (job, test, scenario, class) (labelsieve:shadow_trials{kind="injected"}) * on (job, test, class)
          group_left () (labelsieve:shadow_strayed:least * (1 - labelsieve:shadow_strayed:least)) + sum by (job, test,
          scenario, class) (labelsieve:shadow_trials{kind="untouched"}) * on (job, test, class) group_left ()
          (labelsieve:shadow_wrong:least * labelsieve:shadow_strayed:least)) / on (job, test, class) group_left ()
          clamp_min(1 - labelsieve:shadow_wrong:least - labelsieve:shadow_strayed:least, 0.2) / clamp_min(sum by (job,
          test, scenario, class) (labelsieve:shadow_trials{kind="untouched"}), 1)
        labels:
          kind: untouched
      - record: labelsieve:shadow_weight:least
        expr: (sum by (job, test, scenario, class) (labelsieve:shadow_trials{kind="injected"}) * on (job, test, class)
          group_left () (labelsieve:shadow_wrong:least * labelsieve:shadow_strayed:least) + sum by (job, test, scenario,
          class) (labelsieve:shadow_trials{kind="untouched"}) * on (job, test, class) group_left ()
          (labelsieve:shadow_wrong:least * (1 - labelsieve:shadow_wrong:least))) / on (job, test, class) group_left ()
          clamp_min(1 - labelsieve:shadow_wrong:least - labelsieve:shadow_strayed:least, 0.2) / clamp_min(sum by (job,
          test, scenario, class) (labelsieve:shadow_trials{kind="probe"}), 1)
        labels:
          kind: probe
      - record: labelsieve:shadow_errors:least
        expr: sum by (job, test, scenario) (labelsieve:shadow_weight:least * labelsieve:shadow_trials)
      - record: labelsieve:shadow_caught:least
        expr:
          sum by (job, test, scenario, arm, role) (labelsieve_shadow_trials_total{flagged_by=~"arm|both"} * on (job, test,
          scenario, class, kind) group_left () labelsieve:shadow_weight:least)
      - record: labelsieve:shadow_size:least
        expr: clamp_min(labelsieve:shadow_flags + on (job, test, scenario) group_left () labelsieve:shadow_errors:least, 1)
      - record: labelsieve:shadow_f1:least
        expr: 2 * labelsieve:shadow_caught:least / labelsieve:shadow_size:least
      - record: labelsieve:shadow_difference:least
        expr: labelsieve:shadow_f1:least{role="challenger"} - on (job, test, scenario) group_left () sum by (job, test,
          scenario) (labelsieve:shadow_f1:least{role="production"})
      - record: labelsieve:shadow_leak:most
        expr:
          ((clamp_min((sum by (job, test, class) (labelsieve_shadow_anchors_total{part="ruled_out_given"}) - sum by (job,
          test, class) (labelsieve_shadow_anchors_total{part="ruled_out_expected"})) + 1 * (0.25 * clamp_min((sum by
          (job, test, class) (labelsieve_shadow_anchors_total{part="ruled_out_given"}) - sum by (job, test, class)
          (labelsieve_shadow_anchors_total{part="ruled_out_expected"})), 0) + 2 * sqrt((sum by (job, test, class)
          (labelsieve_shadow_anchors_total{part="ruled_out_given"}) + 1) / on (job, test) group_left () count by (job,
          test) (labelsieve:shadow_given))), 0) / (sum by (job, test, class)
          (labelsieve_shadow_anchors_total{part="ruled_out"}) - sum by (job, test, class)
          (labelsieve_shadow_anchors_total{part="ruled_out_expected"}) + 20)) < (labelsieve:shadow_given / on (job,
          test) group_left () labelsieve:shadow_records) or (labelsieve:shadow_given / on (job, test) group_left ()
          labelsieve:shadow_records))
      - record: labelsieve:shadow_true_share:most
        expr: clamp((labelsieve:shadow_given / on (job, test) group_left () labelsieve:shadow_records -
          labelsieve:shadow_leak:most) / on (job, test) group_left () clamp_min(1 - sum by (job, test)
          (labelsieve:shadow_leak:most), 0.2), 0, 1)
      - record: labelsieve:shadow_wrong:most
        expr: labelsieve:shadow_leak:most * (1 - labelsieve:shadow_true_share:most) * on (job, test) group_left ()
          labelsieve:shadow_records / clamp_min(labelsieve:shadow_given, 1)
      - record: labelsieve:shadow_real_noise:most
        expr: sum by (job, test) (labelsieve:shadow_wrong:most * labelsieve:shadow_given) / labelsieve:shadow_records
      - record: labelsieve:shadow_strayed:most
        expr:
          (-labelsieve:shadow_leak:most + on (job, test) group_left () sum by (job, test) (labelsieve:shadow_leak:most)) *
          labelsieve:shadow_true_share:most * on (job, test) group_left () labelsieve:shadow_records /
          clamp_min(-labelsieve:shadow_given + on (job, test) group_left () labelsieve:shadow_records, 1)
      - record: labelsieve:shadow_weight:most
        expr: sum by (job, test, scenario, class) (labelsieve:shadow_trials{kind="injected"}) * 0 + 1
        labels:
          kind: injected
      - record: labelsieve:shadow_weight:most
        expr: -(sum by (job, test, scenario, class) (labelsieve:shadow_trials{kind="injected"}) * on (job, test, class)
          group_left () (labelsieve:shadow_strayed:most * (1 - labelsieve:shadow_strayed:most)) + sum by (job, test,
          scenario, class) (labelsieve:shadow_trials{kind="untouched"}) * on (job, test, class) group_left ()
          (labelsieve:shadow_wrong:most * labelsieve:shadow_strayed:most)) / on (job, test, class) group_left ()
          clamp_min(1 - labelsieve:shadow_wrong:most - labelsieve:shadow_strayed:most, 0.2) / clamp_min(sum by (job,
          test, scenario, class) (labelsieve:shadow_trials{kind="untouched"}), 1)
        labels:
          kind: untouched
      - record: labelsieve:shadow_weight:most
        expr: (sum by (job, test, scenario, class) (labelsieve:shadow_trials{kind="injected"}) * on (job, test, class)
          group_left () (labelsieve:shadow_wrong:most * labelsieve:shadow_strayed:most) + sum by (job, test, scenario,
          class) (labelsieve:shadow_trials{kind="untouched"}) * on (job, test, class) group_left ()
          (labelsieve:shadow_wrong:most * (1 - labelsieve:shadow_wrong:most))) / on (job, test, class) group_left ()
          clamp_min(1 - labelsieve:shadow_wrong:most - labelsieve:shadow_strayed:most, 0.2) / clamp_min(sum by (job,
          test, scenario, class) (labelsieve:shadow_trials{kind="probe"}), 1)
        labels:
          kind: probe
      - record: labelsieve:shadow_errors:most
        expr: sum by (job, test, scenario) (labelsieve:shadow_weight:most * labelsieve:shadow_trials)
      - record: labelsieve:shadow_caught:most
        expr:
          sum by (job, test, scenario, arm, role) (labelsieve_shadow_trials_total{flagged_by=~"arm|both"} * on (job, test,
          scenario, class, kind) group_left () labelsieve:shadow_weight:most)
      - record: labelsieve:shadow_size:most
        expr: clamp_min(labelsieve:shadow_flags + on (job, test, scenario) group_left () labelsieve:shadow_errors:most, 1)
      - record: labelsieve:shadow_f1:most
        expr: 2 * labelsieve:shadow_caught:most / labelsieve:shadow_size:most
      - record: labelsieve:shadow_difference:most
        expr:
          labelsieve:shadow_f1:most{role="challenger"} - on (job, test, scenario) group_left () sum by (job, test, scenario)
          (labelsieve:shadow_f1:most{role="production"})
      - record: labelsieve:shadow_estimated_precision
        expr: clamp(labelsieve:shadow_caught:estimate / (labelsieve:shadow_flags > 0), 0, 1)
      - record: labelsieve:shadow_estimated_recall
        expr: clamp(labelsieve:shadow_caught:estimate / on (job, test, scenario) group_left ()
          (labelsieve:shadow_errors:estimate > 0), 0, 1)
      - record: labelsieve:shadow_estimated_f1
        expr: clamp(labelsieve:shadow_f1:estimate, 0, 1)
      - record: labelsieve:shadow_f1_difference
        expr: clamp(labelsieve:shadow_difference:estimate, -1, 1)
      - record: labelsieve:shadow_slope
        expr: (0 - labelsieve:shadow_f1:estimate{role="challenger"}) / labelsieve:shadow_size:estimate - on (job, test,
          scenario) group_left () ((0 - sum by (job, test, scenario) (labelsieve:shadow_f1:estimate{role="production"}))
          / sum by (job, test, scenario) (labelsieve:shadow_size:estimate{role="production"}))
        labels:
          flagged_by: neither
      - record: labelsieve:shadow_offset
        expr: (0 * labelsieve:shadow_f1:estimate{role="challenger"}) / labelsieve:shadow_size:estimate - on (job, test,
          scenario) group_left () ((0 * sum by (job, test, scenario) (labelsieve:shadow_f1:estimate{role="production"}))
          / sum by (job, test, scenario) (labelsieve:shadow_size:estimate{role="production"}))
        labels:
          flagged_by: neither
      - record: labelsieve:shadow_slope
        expr: (2 - labelsieve:shadow_f1:estimate{role="challenger"}) / labelsieve:shadow_size:estimate - on (job, test,
          scenario) group_left () ((0 - sum by (job, test, scenario) (labelsieve:shadow_f1:estimate{role="production"}))
          / sum by (job, test, scenario) (labelsieve:shadow_size:estimate{role="production"}))
        labels:
          flagged_by: arm
      - record: labelsieve:shadow_offset
        expr: (-1 * labelsieve:shadow_f1:estimate{role="challenger"}) / labelsieve:shadow_size:estimate - on (job, test,
          scenario) group_left () ((0 * sum by (job, test, scenario) (labelsieve:shadow_f1:estimate{role="production"}))
          / sum by (job, test, scenario) (labelsieve:shadow_size:estimate{role="production"}))
        labels:
          flagged_by: arm
      - record: labelsieve:shadow_slope
        expr: (0 - labelsieve:shadow_f1:estimate{role="challenger"}) / labelsieve:shadow_size:estimate - on (job, test,
          scenario) group_left () ((2 - sum by (job, test, scenario) (labelsieve:shadow_f1:estimate{role="production"}))
          / sum by (job, test, scenario) (labelsieve:shadow_size:estimate{role="production"}))
        labels:
          flagged_by: production
      - record: labelsieve:shadow_offset
        expr: (0 * labelsieve:shadow_f1:estimate{role="challenger"}) / labelsieve:shadow_size:estimate - on (job, test,
          scenario) group_left () ((-1 * sum by (job, test, scenario)
          (labelsieve:shadow_f1:estimate{role="production"})) / sum by (job, test, scenario)
          (labelsieve:shadow_size:estimate{role="production"}))
        labels:
          flagged_by: production
      - record: labelsieve:shadow_slope
        expr: (2 - labelsieve:shadow_f1:estimate{role="challenger"}) / labelsieve:shadow_size:estimate - on (job, test,
          scenario) group_left () ((2 - sum by (job, test, scenario) (labelsieve:shadow_f1:estimate{role="production"}))
          / sum by (job, test, scenario) (labelsieve:shadow_size:estimate{role="production"}))
        labels:
          flagged_by: both
      - record: labelsieve:shadow_offset
        expr: (-1 * labelsieve:shadow_f1:estimate{role="challenger"}) / labelsieve:shadow_size:estimate - on (job, test,
          scenario) group_left () ((-1 * sum by (job, test, scenario)
          (labelsieve:shadow_f1:estimate{role="production"})) / sum by (job, test, scenario)
          (labelsieve:shadow_size:estimate{role="production"}))
        labels:
          flagged_by: both
      - record: labelsieve:shadow_prior
        expr:
          50 / (labelsieve:shadow_size:estimate{role="challenger"} * on (job, test, scenario) group_left () sum by (job,
          test, scenario) (labelsieve:shadow_size:estimate{role="production"}))
      - record: labelsieve:shadow_variance
        expr:
          labelsieve:shadow_prior + (sqrt(clamp_min(sum by (job, test, scenario, arm, role) (labelsieve:shadow_slope ^ 2 *
          sum by (job, test, scenario, arm, role, flagged_by) (labelsieve_shadow_trials_total{kind!="probe"} * on (job,
          test, scenario, class, kind) group_left () labelsieve:shadow_weight:estimate ^ 2) + 2 *
          labelsieve:shadow_slope * labelsieve:shadow_offset * sum by (job, test, scenario, arm, role, flagged_by)
          (labelsieve_shadow_trials_total{kind!="probe"} * on (job, test, scenario, class, kind) group_left ()
          labelsieve:shadow_weight:estimate ^ 1) + labelsieve:shadow_offset ^ 2 * sum by (job, test, scenario, arm,
          role, flagged_by) (labelsieve_shadow_trials_total{kind!="probe"} * on (job, test, scenario, class, kind)
          group_left () labelsieve:shadow_weight:estimate ^ 0)), 0)) + sqrt(sum by (job, test, scenario, arm, role)
          (labelsieve:shadow_slope ^ 2 * sum by (job, test, scenario, arm, role, flagged_by)
          (labelsieve_shadow_trials_total{kind="probe"} * on (job, test, scenario, class, kind) group_left ()
          labelsieve:shadow_weight:estimate ^ 2)))) ^ 2
      - record: labelsieve:shadow_radius
        expr: sqrt(labelsieve:shadow_variance * ln(labelsieve:shadow_variance / labelsieve:shadow_prior / on (job, test)
          group_left () (0.05 / count by (job, test) (labelsieve:shadow_difference:estimate)) ^ 2))
      - record: labelsieve:shadow_f1_difference_low
        expr: clamp(((((labelsieve:shadow_difference:estimate) < (labelsieve:shadow_difference:least) or
          (labelsieve:shadow_difference:least))) < (labelsieve:shadow_difference:most) or
          (labelsieve:shadow_difference:most)) - labelsieve:shadow_radius, -1, 1)
      - record: labelsieve:shadow_f1_difference_high
        expr: clamp(((((labelsieve:shadow_difference:estimate) > (labelsieve:shadow_difference:least) or
          (labelsieve:shadow_difference:least))) > (labelsieve:shadow_difference:most) or
          (labelsieve:shadow_difference:most)) + labelsieve:shadow_radius, -1, 1)
      - record: labelsieve:shadow_verdict
        expr: (labelsieve:shadow_f1_difference_low > bool 0) - (labelsieve:shadow_f1_difference_high < bool 0)
