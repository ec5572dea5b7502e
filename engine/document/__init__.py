"""The document, its edits, its fits and its file."""

from engine.document.document import Analysis, Document, Setting, Truth, model_reference

__all__ = ["Analysis", "Document", "Setting", "Truth", "model_reference"]
