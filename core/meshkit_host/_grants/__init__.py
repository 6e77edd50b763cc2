"""Handing out access: tokens, narrowing, delegation, conversation grants and adoption."""
