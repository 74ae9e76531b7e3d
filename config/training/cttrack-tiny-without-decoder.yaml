# The control for cttrack-tiny-with-decoder. Give both the same budget in steps: the decoder makes each step slower.
base: cttrack-tiny-continue
objective:
  decoder_weight: 0
run:
  steps: 3000
