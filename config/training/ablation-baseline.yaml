# Table 2's baseline: no multi-scale fusion and no template constraint. Matching is [x, z, x*z].
# Evaluate it, and the recipes that are based on it, with refresh_rule=off.
base: ablation-single-scale
objective:
  constraint: false
