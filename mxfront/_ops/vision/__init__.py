"""Operators of computer vision: resampling, regions of interest, boxes and proposals."""
