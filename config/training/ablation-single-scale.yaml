# `concattrk` without multi-scale fusion: only the backbone's last stage is used.
base: concattrk
network:
  taps: [7]
