# The design of the shipped `cttrack-tiny`, from an ImageNet ViT: a dense head, and no masked decoder.
network:
  family: cttrack
  width: 192
  depth: 12
  heads: 3
  template_size: 128
  search_size: 256
  context: perimeter
  positions: learned
  mark_target: true
  head: dense
start:
  backbone: timm/vit_tiny_patch16_224.augreg_in21k_ft_in1k
data:
  - layout: packed
objective:
  backbone_pixels: symmetric
  layer_decay: 1.0
  encoder_rate: 0.2
  first_twice: 0.4
  wrong_online: 0.04
  decoder_weight: 0
  decoder_width: 128  # A decoder to scale, for the recipes that switch it on.
  decoder_depth: 4
  decoder_heads: 4
run:
  batch: 128
  steps: 18000
