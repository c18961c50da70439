description: >-
  At what loss does each learner stop converging?
  The paper's learner learns only where a buoy samples: here one band of depths, and on its own setting all.
  Twenty-five buoys each sample 250 m of the Gulf of Mexico's water column, and are scored on the whole of it, so the
  rest must come over the links.
  Data: derived from S. Levitus, Climatological Atlas of the World Ocean, NOAA, 1982.
seed: 1
duration: 800 s
data:
  # anomaly is the temperature less 12 °C, interpolated in depth. The training rows add noise of 0.5 °C.
  source: data/bands-train.csv
  test: data/bands-test.csv
  inputs: [depth]
  target: anomaly
  units: {depth: m, anomaly: °C}
network:
  topology: {kind: range, radius: 350 km}
  link:
    latency: 20 ms
    loss: {kind: independent, rate: 0}
sensors:
  period: 1 s
  reference: if_installed  # the optimum needs CVXPY, from the extra `optimum`
  problem:
    kernel: {kind: gaussian, bandwidth: 100}
    regularization: 1e-5
    tolerance: {kind: decay, scale: 1000 km}
  learner:
    kind: two_sided
    step: 0.03
    dual_regularization: 1e-5
    margin: 0.1
    parsimony: 0.4
record:
  every: 10 s
sweep:
  replications: 3
  variants:
    two-sided: {}
    bursts:  # two-sided, with links down for the same share of the time
      network.link.loss: {kind: bursty, mean_outage: 60 s}
    churn:  # two-sided, with each buoy also down for a fifth of the time
      faults: [{kind: churn, mean_up: 200 s, mean_down: 50 s}]
    paper: {sensors.learner.kind: conservative}
    paper on its own setting:  # as in gulf-temperature: 50 buoys, each scored on the depths that it samples
      duration: 2430 s
      data.source: data/gulf.csv
      data.test: null
      data.stations: 50
      data.target: temperature
      data.units: {depth: m, temperature: °C}
      network.topology.radius: 1000 km
      sensors.reference: false
      sensors.problem.kernel.bandwidth: 50
      sensors.learner.kind: conservative
      sensors.learner.step: 0.01
      sensors.learner.margin: 0.2
      record.every: 30 s
    gossip: {sensors.learner.kind: gossip}
    local: {sensors.learner.kind: local}
  vary:
    network.link.loss.rate: [0, 0.3, 0.6, 0.8, 0.95]
  labels:
    network.link.loss.rate: Packet loss
  metrics: [sensors.site_mse, sensors.violation_max, sensors.optimality_gap, sensors.violation_recent]
  target: 2
