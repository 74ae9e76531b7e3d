# Table 2: the paper's learnable matching, of [x, z] alone.
base: ablation-baseline
network:
  matching: concatenation
