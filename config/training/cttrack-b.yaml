# CTTrack-B as published (Section 4.1): the first stage, which learns the box. cttrack-score is the second.
network:
  family: cttrack
  width: 768
  depth: 12
  heads: 12
  template_size: 128
  search_size: 320
  context: area
  streams: [1, 3, 4]
  relative_bias: false  # True for the paper's Table 6.
  head: corner
start:
  backbone: facebook/vit-mae-base
data:
  - layout: coco
  - layout: lasot
  - layout: got10k
  - layout: trackingnet
samples:  # The paper only flips and jitters the brightness. `light` is the nearest setting, and also changes colour.
  frame_gap: 200
  light: 0.5
  warp: 0
  backdrop: 0
  occlusion: 0
  blur: 0
  absent: 0
  decoys: 0
objective:
  mask_ratio: 0.75
  decoder_weight: 0.3
  layer_decay: 0.75
optimizer:
  rate: 1.0e-4
  warmup: 0.01  # 5 epochs of 500.
  warmup_from: 0.2
  decay: cosine
  decay_to: 0.1
run:
  batch: 128
  steps: 234375  # 500 epochs of 60,000 samples.
