# The last step of `concattrk-slim`: on frozen features, the head learns to match against the templates' cells.
network:
  recall: 64
start:
  checkpoint: concattrk-slim
data:
  - layout: packed
samples:
  backdrop: 0.4
  blur: 16
  dark: 0.05
  distant: 0.15
  turned: 0.04
  absent: 0.13
  absent_kin: 0.5
  hidden: 0.05
  kin_candidates: 8
objective:
  features: false
  hard_negatives: 0.1
optimizer:
  rate: 0.0007
run:
  batch: 32
  steps: 5000
