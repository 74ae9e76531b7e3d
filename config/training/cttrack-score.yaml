# The second stage of any CTTrack with a corner head. Only the score head learns, so every box stays as it was.
start:
  checkpoint: runs/cttrack-tiny-corner/weights.safetensors  # The first stage's result.
data:
  - layout: packed
samples:  # About half of the samples lack the target.
  absent: 0.4
  hidden: 0.15
objective:
  stage: score
  first_twice: 0.4
  wrong_online: 0.04
optimizer:
  rate: 1.0e-3
run:
  batch: 128
  steps: 2000
