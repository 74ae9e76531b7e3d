# Section 4.1 of the ConcatTrk paper. What it leaves open is taken from SiamBAN, whose labels it uses:
# the share of absent targets, the backbone's lower rate and the shape of the decay.
base: concattrk
network:
  matching: concatenation
data:
  - layout: vid
  - layout: coco
samples:
  frame_gap: 100
  shift: 0.25
  scale: 0.1
  warp: 0
  light: 0.5
  mirror: 0
  backdrop: 0
  occlusion: 0
  blur: 0
  decoys: 0
  absent: 0.2
  absent_kin: 0
objective:
  loss: siamban
  backbone_rate: 0.1
optimizer:
  kind: sgd
  momentum: 0.9
  weight_decay: 0.0001
  rate: 0.005
  warmup: 0.25       # 5 of 20 epochs,
  warmup_from: 0.2   # from 0.001,
  decay: exponential
  decay_to: 0.01     # and then down to 0.00005.
  clip: 10
run:
  batch: 32
  steps: 375000      # The paper gives no epoch length; this is 20 epochs of 600,000 pairs.
