"""The base of every record that users write or store."""

from collections.abc import Callable
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, PrivateAttr, ValidationError, model_serializer


class Record(BaseModel):
    """Frozen, and strict about unknown fields: a misspelt option must not pass unnoticed."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    @classmethod
    def parse(cls, data: Any) -> Self:
        """Validate `data`, raising a ValueError that names each bad field."""
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            faults = []
            for fault in error.errors():
                field = ".".join(str(part) for part in fault["loc"])
                message = fault["msg"].removeprefix("Value error, ")
                if fault["type"] == "extra_forbidden":
                    message = "unknown field"
                faults.append(f"{field}: {message}" if field else message)
            raise ValueError("; ".join(faults)) from None


class LazyRecord(Record):
    """Some of its fields are computed only when they are first read."""

    _deferred: dict[str, Callable[[], Any]] = PrivateAttr(default_factory=dict)

    def deferring(self, **fields: Callable[[], Any]) -> Self:
        self._deferred = self._deferred | fields
        for name in fields:
            del vars(self)[name]
        return self

    def __getattr__(self, name: str) -> Any:
        if name in type(self).model_fields:
            return vars(self).setdefault(name, self._deferred[name]())
        return super().__getattr__(name)  # type: ignore[misc]

    @model_serializer(mode="wrap")
    def _dump_all(self, dump: Callable[[Self], Any]) -> Any:
        every = type(self).model_fields
        fields = {name: None if every[name].exclude else getattr(self, name) for name in every}
        return dump(self.model_construct(**fields))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self.model_dump() == other.model_dump()

    def __getstate__(self) -> dict[Any, Any]:
        fields = {name: getattr(self, name) for name in type(self).model_fields}
        state = {"__dict__": fields, "__pydantic_private__": {"_deferred": {}}}
        return super().__getstate__() | state
