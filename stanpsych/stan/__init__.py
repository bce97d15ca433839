"""Toolchain, build cache and sampling."""
