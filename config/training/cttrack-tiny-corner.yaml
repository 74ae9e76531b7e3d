# The shipped encoder under the paper's corner head. Run it from a checkout's root, and follow it with cttrack-score.
base: cttrack-tiny
network:
  head: corner
  corner_width: 96
start:
  backbone: models/cttrack-tiny/weights.safetensors
samples:
  absent: 0  # The box has nothing to learn from those.
objective:
  layer_decay: 0.9
run:
  steps: 6000
