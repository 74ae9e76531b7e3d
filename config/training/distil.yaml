# `hard-negatives`, with the transformer as a teacher.
base: hard-negatives
objective:
  teacher: cttrack-tiny
