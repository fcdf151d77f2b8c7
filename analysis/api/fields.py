"""Serializer fields."""

from typing import Any

from rest_framework import serializers


class BoundedList(serializers.ListField):
    """Refuses a list that is too long before checking its items, which takes far longer than sending them."""

    def run_child_validation(self, data: Any) -> Any:
        if self.max_length is not None and len(data) > self.max_length:
            self.fail("max_length", max_length=self.max_length)
        return super().run_child_validation(data)
