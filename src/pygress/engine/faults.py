"""Unexpected exceptions, as diagnostics."""

import traceback

from pygress.diagnostics import Code, Diagnostic, Effect, Ref


def fault(ref: Ref | None, doing: str, error: Exception, effect: Effect) -> Diagnostic:
    """Names the place and not the exception's text, which may hold a secret."""
    frame, line = list(traceback.walk_tb(error.__traceback__))[-1]
    place = f"{frame.f_globals.get('__name__')}:{line}"
    message = f"pygress failed while {doing}, with {type(error).__name__} in {place}; please report this"
    return Diagnostic(Code.INTERNAL_ERROR, ref, (), message, effect)
