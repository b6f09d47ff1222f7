"""The base of every record that users write or store."""

from __future__ import annotations

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError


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
