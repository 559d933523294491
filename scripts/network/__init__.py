"""The parts of fit_network.py: pictures, simulated users, and the fit."""
