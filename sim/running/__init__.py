"""The whole scenario, its plan, and running a plan into a result folder."""
