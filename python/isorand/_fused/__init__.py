"""Simulations: a function is traced into the library's recorder, which holds every rule."""
