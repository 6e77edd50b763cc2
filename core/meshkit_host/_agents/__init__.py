"""Agents, and the providers behind them."""
