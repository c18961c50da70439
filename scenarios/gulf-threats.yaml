extends: gulf-temperature.yaml
description: >-
  For shoal break: can a jammer, two cut links and a fouled thermometer spoil the Gulf's models?
  Data: S. Levitus, Climatological Atlas of the World Ocean, NOAA, 1982.
duration: 20 min
network:
  topology: {radius: 350 km}
  link: {loss: 5%}
sensors:
  problem:
    kernel: {bandwidth: 100}
    center_target: true
  learner: {kind: two_sided, step: 0.01, margin: 0.1}
require:
  - {name: every site is served, metric: sensors.worst_site_mse, at_most: 20, from: 10 min}
threats:
  - {kind: jamming, radius: 150 km, from: 10 min, longest: 4 min}
  - {kind: link_down, count: 2, from: 10 min}
  - {kind: stuck, from: 10 min, longest: 4 min}
