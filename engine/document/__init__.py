"""The document, its edits, its fits and its file."""

from engine.document.document import Analysis, Document, Truth, Worksheet
from engine.document.settings import Setting, held_key, model_reference

__all__ = ["Analysis", "Document", "Setting", "Truth", "Worksheet", "held_key", "model_reference"]
