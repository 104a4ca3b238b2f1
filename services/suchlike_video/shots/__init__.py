"""Shots and their keyframes, from one pass over the frames."""
