# This phase's rules. `layscore protocols NAME` prints all that can be set.
format: 1
extends: biolaysumm
phase:
  blind: true
