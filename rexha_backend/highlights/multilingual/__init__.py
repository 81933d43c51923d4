"""Highlights of a catalogue in several languages. Each is in one language, and has supporters in all."""
