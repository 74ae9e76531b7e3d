# Table 2: pixel-wise correlation.
base: ablation-baseline
network:
  matching: pixelwise
