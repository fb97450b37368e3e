"""Fits a profile's weights, and tests them on data that the fit did not see."""
