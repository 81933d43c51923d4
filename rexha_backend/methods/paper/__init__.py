"""The paper's method: the language model writes from both profiles and the retrieved opinions."""

from rexha_backend.methods.paper.method import PaperMethod

METHOD = PaperMethod
