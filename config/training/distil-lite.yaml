# `distil`, for the light model.
base: distil
start:
  checkpoint: concattrk-lite
run:
  steps: 20000
