# Every file that Shoal writes in a result folder, with its columns or keys. tests/test_catalogue.py holds it to that.
# Names that share a meaning are parted by spaces. A dot leads into a mapping, or into each mapping of a list.
A run's folder:
  report.html: The report, as one file that works offline.
  summary.json: >-
    Each metric's final value, nested at the dots of its name; null where it is not known. It is written last, so a
    folder that has it is whole.
  scenario.yaml: >-
    Every key of the scenario, with the values that Shoal chose from the data; null stands for the rule in the scenario
    reference. It runs again as it is. Its paths are absolute, but for those in `inputs/`; a report shows only files' names.
  inputs/FILE: A copy of each DataFrame and graph that the scenario held.
  policies/NNN.las: >-
    The task that this version's votes make, which `learn` and FastLAS read. It knows no `max_rules`. It uses
    made-up names such as
    `f0_above(2)`, explained in its opening comments, so that no label or column name can break it.
  about.json:
    holds: What a report needs besides the numbers.
    has:
      format name description duration window warnings: The format, the scenario's own facts, and the run's warnings.
      metrics: For each metric, its `label`, `unit`, `meaning`, `better` and `role`.
      baselines: What guessing scores on some of the metrics.
      custom_metrics: The names of your own.
      accounts.file accounts.purpose accounts.format accounts.rows_read accounts.rows_used accounts.notes: >-
        For each file that was read, its account.
      accounts.lines: >-
        `total`, which is the sum of `data`, `header`, `note`, `empty` and `left_out`; null in a format with no lines.
      accounts.left_out: For each `reason`, its `rows` and `first_line`.
      accounts.columns: >-
        For each that is used, its `name`, `role`, `unit` and `missing`; and `min` and `max`, or the number of `labels`.
      verdicts.requirement verdicts.found: For each requirement, it and what was found, in words.
      verdicts.metric verdicts.at_least verdicts.at_most verdicts.share: As asked.
      verdicts.held verdicts.certain: Whether it held; and false if the run could not show that.
      verdicts.value verdicts.failed_at: The worst value, and when it first failed.
      verdicts.caution verdicts.omits: What a pass hides, and the part of that which is about failures in this run.
      verdicts.slack verdicts.mean_slack: The least and the mean distance inside the bounds.
      sensors.count sensors.sites sensors.test_rows: The numbers of sensors, of sites, and of rows that are scored on.
      sensors.learner: Its kind.
      sensors.inputs sensors.outputs sensors.classifies sensors.units: The columns; outputs are labels if it classifies.
      sensors.held_out sensors.shared: Whether the test rows were held out, and whether all sensors share them.
      sensors.score sensors.site_score: The names of the metrics that score running sensors and sites.
      sensors.trivial_score: The score of always guessing the overall mean, or the commonest label.
      sensors.default_tolerance: The tolerance, if Shoal chose it.
      sensors.roles: For each role, its `sensors` and whether it is `honest`.
      sensors.diverged: When each sensor diverged, by name.
      sensors.hub: >-
        The sink or the server: its `role`, `name` and `node`; any `stranded` sensors; and `down_since`, if it ends down.
      radio.summary radio.range radio.cycle radio.slot radio.guard: The radio in words, its range, and its times.
      trace.packets trace.start trace.end: The packets that were traced, and the time for which the trace is whole.
      coalition.decides coalition.labels coalition.features coalition.abstains: As the policy has them.
      coalition.background coalition.max_rules: As in the scenario.
      coalition.start_from: The rules of the policy that it started from.
      coalition.parties: For each, its `name`, the `key` in its metrics' names, and a summary of its settings.
      coalition.drifts: For each, its `label`, `at` and `over`.
      deciders: For each, its `name`, the `prefix` of its metrics, and the requests that came while it was `down`.
  provenance.json:
    holds: Where the result came from.
    has:
      format started wall_seconds cpu_seconds versions: The format, the run's times, and the libraries' versions.
      fingerprint: A digest of the settings, the data, and the code of Shoal and its plug-ins.
      files: The SHA-256 of each other file but the report.
  sensors.models.json:
    holds: The final models, which `models.kernel.load_models` reads.
    has:
      format learner inputs outputs classifies: As in `about.json`.
      kernel scaling form: The problem's kernel, the scaling of inputs and targets, and how to read the arrays.
      sensors: Each sensor's arrays, by its name.
  policies/NNN.json:
    holds: One version of a coalition's policy, such as `policies/003.json`.
    has:
      format version: The format, and the policy's number in its run.
      decides labels default: The label's column, its values, and the answer where no rule fires.
      features.name features.kind features.unit features.categories: >-
        The kind is `number`, `category`, or `date` in days since 1970.
      rules.label rules.precision rules.support: Conflicts go by precision, then support, then order.
      rules.conditions.name rules.conditions.test rules.conditions.value: >-
        The test is `>`, `<=`, `is` or `is not` for a feature; `holds` or `fails` for a concept.
      concepts: Each has `name` and `cases`, and holds where all the conditions of any one case do.
      abstains optimal: Whether it abstains where unsure, and whether its rules were proved optimal.
      gap: If they were not, the share of their score by which the optimum may be lower.
  series.parquet:
    holds: A row for each measurement of a metric.
    has:
      time metric value: When, its dotted name, and its value.
  faults.parquet:
    holds: A row for each fault that starts within the run.
    has:
      kind label start end: The end is at most the duration.
  nodes.parquet:
    holds: A row for each node.
    has:
      node name role group: Its number, its name, what it does, and what it belongs to.
      lat lon x y: Its first position, in one pair or the other; NaN if that is unknown.
      up test_mse test_accuracy model_order: At the end.
      send_energy receive_energy: Joules by use.
      listen_energy sleep_energy idle_energy sensing_energy computing_energy: The same, with a radio, a battery or traffic.
      air_time frames collisions slot: With a radio. Only `tdma` has slots.
      capacity harvested life charge: With a battery.
  links.parquet:
    holds: A row for each directed link.
    has:
      link source target length: Its number, its ends, and its first length.
      sent delivered bytes_sent: Totals.
  node_frames.parquet:
    holds: A row for each node, in each of up to 60 snapshots.
    has:
      time node up lat lon x y test_mse test_accuracy model_order charge: As in `nodes`, at that time.
  links_down.parquet:
    holds: A row for each link that cannot carry a packet, in each snapshot.
    has:
      time link: The snapshot and the link.
  node_outages.parquet:
    holds: A row for each spell in which a node is down.
    has: &spell
      node start end: The node and the spell.
  empty_batteries.parquet:
    holds: A row for each spell in which a node's battery is empty.
    has: *spell
  packets.parquet:
    holds: With `record.trace`, a row for each packet. Retries are not rows.
    has:
      sent ended: When it was handed over, and when it arrived or was lost.
      source target bytes: >-
        The names of the hop's ends, and its size with the header. With `no_route`, the target is the destination.
      kind: A `query` or `reply`; a shared `row`; a `message` that was sent or broadcast; or plain `traffic`.
      fate: Either `delivered`, `in_flight` at the end, or a cause as in `network.lost_by_cause`.
      topic: A message's. It is `learner` for a learner's own.
      origin destination: The ends of its whole route; not known for traffic.
  sensors.edges.parquet:
    holds: A row for each directed constraint, if they are measured.
    has:
      node neighbour tolerance violation: Its ends, γ, and its violation over the whole run.
  sensors.rows.parquet:
    holds: A row for each sampled data row and output, of at most 200 sensors, and 200 rows of each in each split.
    has:
      node output input target prediction: The first input, and the final prediction. Labels are indices into `outputs`.
      split: Either `train` or `test`.
  sensors.profiles.parquet:
    holds: With one input and a numeric target, a row for each grid point and output, of at most 200 sensors.
    has:
      node output input prediction: The prediction is the final one.
  coalition.requests.parquet:
    holds: A row for each request to the agent.
    has:
      request time row truth: Its number, its time, its row of the data, and its true label.
      answer basis version: The answer, what it rested on, and the version of the policy; 0 with none.
      vote replies made_examples: The vote, the replies that counted, and whether the vote was learned from.
      seen: Whether that policy was learned from this row.
  coalition.replies.parquet:
    holds: A row for each label of each reply.
    has:
      request party label confidence: A party's confidence in that label.
  coalition.retrains.parquet:
    holds: A row for each attempt to learn a policy, and one for a policy from `start_from`.
    has:
      start end cause points: When it ran, its trigger or `start_from`, and the voted points that it had.
      error version: Why it failed, if it did; and the policy's version, which is then 0.
      rules default: The policy's number of rules, and its default label.
      optimal score lower_bound gap steps: As in `models.fastlas.Result`.
      search: Either `fastlas`, or `short` for the search of `max_rules`.
      accuracy changed: On up to 1,000 of the requests' rows, the shares that it gets right and that it decides anew.
  coalition.rules.parquet:
    holds: A row for each rule of each version.
    has:
      version label text precision support: The rule, as in the policy's file and in words.
      form: The same for rules that differ only in their cut points.
  coalition.sizes.parquet:
    holds: A row for each limit on rules, with what it would have made of the last policy's votes.
    has:
      max_rules rules conditions: The limit, which is null for the run's own last policy; and the policy's size.
      accuracy rows: By the true labels of rows that it was not learned from, and their effective number.
      set_aside: The votes that were left out, to have enough such rows.
  coalition.absences.parquet:
    holds: A row for each spell in which a party is no member.
    has:
      party start end: The party and the spell.
  deciders.DECIDER.requests.parquet:
    holds: A row for each request to a decider.
    has:
      time row truth answer version: As for the agent.
      staleness fresh_answer offline: How long it had been behind, the newest policy's answer, and whether it was offline.

A study's folder:
  report.html: The report.
  provenance.json: A fingerprint of all the runs, the versions, and the digest of `study.json`.
  runs/FOLDER/: >-
    A run's folder, less its report, which `report` writes on demand. If the run has no result, it has only
    `scenario.yaml` and `provenance.json`.
  runs.csv:
    holds: >-
      A row for each run. It exists only once every run has ended. It also has a column for each varied key, and for each
      metric by its dotted name. A varied key with the name of a metric is headed `KEY (varied)`.
    has:
      variant replication: With no `variants`, the one variant is called `default`.
      status folder message: As in `outcome.json`, and where the run is.
  study.json:
    holds: The design.
    has:
      format name description variants metrics target margin cheapest: As in the scenario and its sweep.
      axes.key axes.label axes.values: Each varied key.
      axes.positions axes.unit: Its values as numbers in that unit, if they are numbers.
      runs.variant runs.choices runs.replication runs.folder runs.fingerprint: Each run. `choices` is its index on each axis.
  runs/FOLDER/outcome.json:
    holds: How a run ended.
    has:
      format fingerprint status message: The status is `done`, `diverged` or `failed`.

A search's folder:
  report.html: What broke, and both runs on the timeline and the map.
  counterexample.yaml: >-
    If anything broke, the whole scenario, with the added `faults` after its own, and no `threats`. It fails `test` by
    itself. Its paths are absolute.
  unharmed/: The folder of the run with no added fault, if it came to a result.
  counterexample/: The same for the counterexample.
  trials.json: The search's fingerprint, and each finished run's verdicts under that run's fingerprint.
  provenance.json: A fingerprint of the search, the versions, and the digests of the files.
  break.json:
    holds: The answer, which is written last.
    has:
      format name duration seed threats: What was searched.
      broken faults: Whether anything broke, and the added faults.
      runs allowed_runs: The runs that were made, and `--runs`.
      unharmed_passes unharmed: Whether the run with no added fault passes, and its verdicts.
      tried: After a search, the runs of each strategy.
      attacks refused unproven: The attacks within the threats' counts, and those of them that gave no verdict.
      targets: For each threat, `all` its targets and those `struck`.
      verdicts minimal found_after replays: >-
        With a break: its verdicts, whether it is minimal, the run that found it, and its replays on other seeds.
      cut_off cut_off_nodes: How many nodes it cuts off, and which.
      struck: For each added fault, its `label`, its `nodes`, and whether it is an `instant`.
      nearest: With no break, the attack that came nearest, if any did harm.
      hollow: With no break, the number of `attacks` in which a pass hid a failure, and the first such `verdict`.
