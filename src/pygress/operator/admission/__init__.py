"""The validating webhook: refuses an Ingress that translation finds errors in."""

from pygress.operator.admission.validator import Validator

__all__ = ["Validator"]
