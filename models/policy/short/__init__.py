"""Short policies: few rules, chosen for how they decide together, with conflicts settled and the default given."""
