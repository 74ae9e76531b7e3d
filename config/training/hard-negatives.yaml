# Goes on from the shipped `concattrk`, so that its score means "this target" and holds in the dark and in blur.
start:
  checkpoint: concattrk
data:
  - layout: packed
samples:
  absent: 0.18
  absent_kin: 0.7
  hidden: 0.06
  decoys: 0.7
  kin_candidates: 32
  dark: 0.06
  blur: 64
objective:
  hard_negatives: 0.25
optimizer:
  rate: 0.001
run:
  steps: 10000
