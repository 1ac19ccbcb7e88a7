"""The tables for unattended runs."""

import re
from datetime import UTC, datetime
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from reportgen.errors import did_you_mean
from reportgen.spec.base import SpecPath, SpecTable

Format = Literal["html", "pdf", "json", "tex", "docx", "xlsx", "md"]
_ONE_OR_MANY = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)


def _variable(name: str) -> str:
    # The value is not repeated: it may be the secret itself, pasted in by mistake.
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        raise ValueError("give the name of an environment variable, and keep the URL in it")
    return name


def _address(text: str) -> str:
    if not re.fullmatch(r"[\w%&'+=/-]+(\.[\w%&'+=/-]+)*@[\w-]+(\.[\w-]+)*", text, re.ASCII):
        raise ValueError(f"{text!r:.60} is not one plain address, such as 'name@example.org'")
    return text


Variable = Annotated[str, AfterValidator(_variable)]
Address = Annotated[str, AfterValidator(_address)]


class HistorySpec(SpecTable):
    dir: SpecPath | None = None
    """Default: `history` beside the spec."""
    keep: int = Field(default=100, ge=1)


class ScheduleSpec(SpecTable):
    cron: str
    timezone: str = "UTC"
    out: SpecPath | None = None
    """Default: `reports` beside the spec."""
    formats: Annotated[tuple[Format, ...], _ONE_OR_MANY] = Field(
        default=("html", "pdf", "json"), min_length=1
    )
    timeout_minutes: float = Field(default=60, gt=0)
    max_row_loss: float = Field(default=0.25, ge=0, le=1)
    """Data that has lost a larger share of its rows is taken to be half written."""

    @field_validator("cron")
    @classmethod
    def _fires(cls, cron: str) -> str:
        from cronsim import CronSim, CronSimError

        example = "Write minute, hour, day, month and weekday, such as '0 7 * * MON'"
        if len(cron.split()) != 5:
            raise ValueError(f"a cron line has five fields. {example}")
        try:
            if next(CronSim(cron, datetime.now(UTC)), None) is None:
                raise ValueError(f"no date matches this line. {example}")
        except CronSimError as error:
            raise ValueError(f"{str(error).lower()}. {example}") from None
        return " ".join(cron.split())

    @field_validator("timezone")
    @classmethod
    def _exists(cls, name: str) -> str:
        from zoneinfo import ZoneInfo, available_timezones

        try:
            ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            hint = did_you_mean(name, sorted(available_timezones()))
            raise ValueError(f"unknown time zone {name!r:.60}. {hint}") from None
        return name


class AlertSpec(SpecTable):
    coefficient_moves: float | None = Field(default=None, gt=0)
    """In the last run's standard errors."""
    fit_drops: float | None = Field(default=None, gt=0)
    """In adjusted R², or pseudo-R² where a model has that."""
    rows_fall: bool = False
    stale_days: float | None = Field(default=None, gt=0)

    @model_validator(mode="after")
    def _has_a_rule(self) -> Self:
        if not (self.coefficient_moves or self.fit_drops or self.rows_fall or self.stale_days):
            raise ValueError(f"no rule is set; give one of {', '.join(type(self).model_fields)}")
        return self


class DeliverySpec(SpecTable):
    when: Literal["always", "change", "alert"] = "always"
    """Failures are always sent."""
    to: Annotated[tuple[Address, ...], _ONE_OR_MANY] = ()
    sender: Address | None = None
    smtp_env: Variable = "REPORTGEN_SMTP"
    attach: Annotated[tuple[Format, ...], _ONE_OR_MANY] = ("pdf",)
    webhook_env: Annotated[tuple[Variable, ...], _ONE_OR_MANY] = ()

    @model_validator(mode="after")
    def _goes_somewhere(self) -> Self:
        if not (self.to or self.webhook_env):
            raise ValueError("give 'to' for mail, 'webhook_env' for a webhook, or both")
        if self.to and not self.sender:
            raise ValueError("mail needs a 'sender' address")
        if not self.to and (unused := {"sender", "smtp_env", "attach"} & self.model_fields_set):
            raise ValueError(f"'{min(unused)}' is for mail; add 'to' or remove it")
        return self

    @property
    def variables(self) -> tuple[str, ...]:
        """The environment variables that hold its secrets."""
        return ((self.smtp_env,) if self.to else ()) + self.webhook_env
