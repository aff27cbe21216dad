"""Turning text into terms: words, stems, scripts and filler. Nothing here reads the state."""
