# Adapts the shipped `concattrk` to your own labelled videos.
start:
  checkpoint: concattrk
data:
  - layout: videos
optimizer:
  rate: 0.0002
  warmup: 0.1
run:
  batch: 32
  steps: 1000
  pool_gb: 4
  pool_steps: 100
  log_steps: 25
