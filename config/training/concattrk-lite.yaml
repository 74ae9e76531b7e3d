# The shipped `concattrk-lite`, from an ImageNet backbone.
base: concattrk
network:
  taps: [3, 4, 5]
  stride: 16
  width: 128
run:
  steps: 12500
