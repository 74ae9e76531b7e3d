# The second step, for the whole network. Give the first step's weights: --set start.checkpoint=FILE.
base: slim-front
objective:
  imitate: features
  labels: 0.4
optimizer:
  rate: 0.0005
  weight_decay: 0
  warmup: 0.01
  clip: 1
run:
  batch: 128
  steps: 12000
