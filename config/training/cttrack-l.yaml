# CTTrack-L as published.
base: cttrack-b
network:
  width: 1024
  depth: 24
  heads: 16
start:
  backbone: facebook/vit-mae-large
