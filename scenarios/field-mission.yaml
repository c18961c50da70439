description: >-
  Parties bring their own data and models to a mission that starts from an earlier policy, and ships decide in the field.
  One party falls silent, another starts to lie, and a ship is cut off.
  Data: S. Levitus, Climatological Atlas of the World Ocean, NOAA, 1982.
seed: 1
duration: 30 min
data:
  # The requests come from the east of the Gulf. All that the parties bring is from the west.
  source: data/zones.csv
  label: zone
  where: {lon: {min: -94}}
  units: {temperature: °C, salinity: ppt}
network:
  link: {preset: satellite, loss: 0.05}
coalition:
  parties:
    - name: survey
      model: random_forest
      data: {source: data/western-survey.csv, label: layer}
      translate:
        columns: {T: temperature, S: salinity}
        labels: {A: surface, B: upper, C: middle, D: deep}
    - {name: thermometer, trained: data/thermometer.py:Thermometer}
    # Once `survey` is silent, only this one knows deep water. To see the agent go on without that label, and say so:
    #   --set "coalition.parties.cruise.labels=[surface, upper, middle]"
    - {name: cruise, model: random_forest}
    - {name: glider, model: logistic, labels: [surface, upper, middle]}
    - name: ferry
      model: naive_bayes
      labels: [surface, upper, middle]
      unreliable: {wrong: 1, overconfidence: 4, at: 8 min}
  deciders:
    - {name: tender, requests: {every: 2 s}}
    - {name: trawler, requests: {every: 2 s}}
  policy:
    features: [temperature, salinity]
    start_from: data/western-policy.json
    max_rules: 8
    aggregation: learned_trust
    dataset: {window: 600}
    retrain: {batch: 1000}
faults:
  - {name: no contact yet, kind: blackout, until: 2 min}
  - {name: trawler out of reach, kind: link_down, around: trawler, at: 5 min, until: 20 min}
  - {name: survey falls silent, kind: crash, party: survey, at: 15 min}
