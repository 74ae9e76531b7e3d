# Go on from the shipped `cttrack-tiny`, with more of what it finds hard: darkness, blur, cover and look-alikes.
base: cttrack-tiny
start:
  checkpoint: cttrack-tiny
samples:
  dark: 0.1
  blur: 48
  hidden: 0.06
  absent_kin: 0.6
  kin_candidates: 16
objective:
  layer_decay: 0.9
optimizer:
  rate: 7.5e-4
run:
  steps: 8000
