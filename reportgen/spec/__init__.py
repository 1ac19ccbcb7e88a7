"""The spec: what a user asks for."""

from reportgen.spec.load import load_spec, parse_spec
from reportgen.spec.root import Spec

__all__ = ["Spec", "load_spec", "parse_spec"]
