# Adapts the shipped `concattrk-lite` to your own labelled videos.
base: finetune
start:
  checkpoint: concattrk-lite
