"""Starts Sluice and the services it talks to, on loopback, and speaks its APIs."""
