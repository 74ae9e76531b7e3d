# Table 2: depth-wise correlation.
base: ablation-baseline
network:
  matching: depthwise
