"""Plots, the HTML report and films."""
