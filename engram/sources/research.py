"""Reads a research report into claims that stand alone, each with the addresses that it cites."""

from pydantic import BaseModel, Field


class Claim(BaseModel):
    text: str
    quote: str
    urls: list[str] = Field(default_factory=list)


class Report(BaseModel):
    title: str
    claims: list[Claim]


def read_report(text: str, title: str | None = None) -> Report:
    raise NotImplementedError


def looks_like_report(text: str) -> bool:
    raise NotImplementedError
