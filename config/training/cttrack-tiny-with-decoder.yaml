# Correlative masked modelling, from the same weights and on the same samples as cttrack-tiny-without-decoder.
base: cttrack-tiny-without-decoder
objective:
  decoder_weight: 0.3
