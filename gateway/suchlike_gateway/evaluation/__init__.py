"""Measures searches against known answers, and fits category weights to them."""
