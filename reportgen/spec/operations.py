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
Addresses = Annotated[tuple[Address, ...], _ONE_OR_MANY]
SUBJECT_FIELD = re.compile(r"\{(\w+)\}")
_SUBJECT_FIELDS = ("title", "date", "period")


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
    latest_period_days: float | None = Field(default=None, gt=0)
    """From the end of the latest period that a model can use."""

    @model_validator(mode="after")
    def _has_a_rule(self) -> Self:
        if not any(value for _, value in self):
            raise ValueError(f"no rule is set; give one of {', '.join(type(self).model_fields)}")
        return self


class DeliverySpec(SpecTable):
    when: Literal["always", "change", "alert"] = "always"
    """Failures are always sent."""
    to: Addresses = ()
    failures_to: Addresses = ()
    """They get failures and held reports, which the readers are then spared."""
    groups: dict[str, Addresses] = {}
    """By group of a batch, those who get that group's report alone."""
    sender: Address | None = None
    subject: str | None = None
    hold_on_alert: bool = False
    smtp_env: Variable = "REPORTGEN_SMTP"
    attach: Annotated[tuple[Format, ...], _ONE_OR_MANY] = ("pdf",)
    webhook_env: Annotated[tuple[Variable, ...], _ONE_OR_MANY] = ()

    @field_validator("subject")
    @classmethod
    def _has_known_fields(cls, subject: str | None) -> str | None:
        for name in SUBJECT_FIELD.findall(subject or ""):
            if name not in _SUBJECT_FIELDS:
                raise ValueError(f"unknown field {{{name}}}. {did_you_mean(name, _SUBJECT_FIELDS)}")
        return subject

    @model_validator(mode="after")
    def _goes_somewhere(self) -> Self:
        if not (self.addresses or self.webhook_env):
            raise ValueError("give 'to' for mail, 'webhook_env' for a webhook, or both")
        if self.addresses and not self.sender:
            raise ValueError("mail needs a 'sender' address")
        unused = {"sender", "smtp_env", "attach"} & self.model_fields_set
        if unused and not self.addresses:
            raise ValueError(f"'{min(unused)}' is for mail; add 'to' or remove it")
        if self.hold_on_alert and not self.failures_to:
            raise ValueError("'hold_on_alert' needs 'failures_to', who get the report that is held")
        return self

    @property
    def addresses(self) -> tuple[str, ...]:
        """Everyone who may get a mail."""
        by_group = (address for each in self.groups.values() for address in each)
        return tuple(dict.fromkeys([*self.to, *self.failures_to, *by_group]))

    @property
    def attachments(self) -> tuple[str, ...]:
        """The formats that a mail needs."""
        return self.attach if self.addresses else ()

    @property
    def variables(self) -> tuple[str, ...]:
        """The environment variables that hold its secrets."""
        return ((self.smtp_env,) if self.addresses else ()) + self.webhook_env
