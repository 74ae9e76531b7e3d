# The shipped `concattrk`, from an ImageNet backbone. Every other ConcatTrk recipe is a change to this one.
network:
  family: concattrk
  taps: [3, 5, 7]
  stride: 8
  width: 256
  head_depth: 2
start:
  backbone: timm/mobilenetv2_100.ra_in1k
data:
  - layout: packed
run:
  batch: 128
  steps: 7000
