from tests.core.support import kernel

__all__ = ["kernel"]
