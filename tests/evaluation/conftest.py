from tests.models.conftest import zoo

__all__ = ["zoo"]
