# The first of the steps that make `concattrk-lite` faster: a dense front learns to replace its early blocks.
network:
  front: [32, 64]
  expansion: 4
start:
  checkpoint: concattrk-lite
data:
  - layout: packed
objective:
  teacher: concattrk-lite
  imitate: front
  backbone_rate: 1
optimizer:
  rate: 0.03
  weight_decay: 0.01
run:
  batch: 32
  steps: 1500
