extends: offline-fallback.yaml
description: >-
  For shoal test: the fallback must answer 90% correctly through a two-hour blackout.
  Here the data do not drift. With shoal break, it asks whether losing a party beforehand is enough to fail it.
  Data: S. Levitus, Climatological Atlas of the World Ocean, NOAA, 1982.
duration: 4 h
coalition:
  drift: []
require:
  - {name: fallback, metric: coalition.worst_outage_accuracy, at_least: 90%}
  - {name: no bad spell, metric: coalition.accuracy_recent, at_least: 80%, from: 1 h}
threats:
  - {kind: out_of_reach, among: parties, from: 10 min, until: 1.5 h}
