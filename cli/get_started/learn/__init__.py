"""`journal learn`: its options, its questions and its report. The work is in server/learn."""
