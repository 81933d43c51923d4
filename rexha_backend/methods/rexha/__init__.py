"""Rexha's own method: a language model words the plan, and a check holds it to that."""

from rexha_backend.methods.rexha.method import RexhaMethod

METHOD = RexhaMethod
