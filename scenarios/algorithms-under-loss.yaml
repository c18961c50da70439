description: >-
  Which decentralised algorithm still learns when packets are lost?
  Each of 32 nodes holds about two of the ten handwritten digits, trains a small neural network, and is scored on all ten.
  Data: E. Alpaydin and C. Kaynak, Optical Recognition of Handwritten Digits, UCI, 1998, CC BY 4.0.
seed: 1
duration: 300 s
data:
  source: data/digits.csv.gz
  inputs: "p*"
  label: digit
  stations: 32
  split: {kind: shards, per_station: 2}
  test: 0.2
  score_on: shared
network:
  topology: {kind: networkx, generator: random_regular_graph, arguments: {d: 4}}
  link: {latency: 20 ms}
sensors:
  learner: {kind: dsgd, model: {kind: mlp, hidden: 32}, batch: 16, step: 0.1}
record:
  every: 20 s
sweep:
  replications: 5
  variants:
    dsgd: {}
    gradient_tracking: {sensors.learner.kind: gradient_tracking, sensors.learner.step: 0.03}  # unsteady at 0.1
    choco: {sensors.learner.kind: choco, sensors.learner.consensus_step: 0.4}  # sends a tenth of each difference
    fedavg: {sensors.learner.kind: fedavg}
  vary:
    network.link.loss: [0, 10%, 30%, 60%]
  labels:
    network.link.loss: Packet loss
  metrics: [sensors.site_accuracy, sensors.consensus_distance, network.bytes]
