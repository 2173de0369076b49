"""The report, and a run's profile, as one HTML page with no script and no outside resource."""

from __future__ import annotations

import functools
from pathlib import PurePath
from typing import TYPE_CHECKING

from jinja2 import Environment, PackageLoader, StrictUndefined

from hlsgen.report.area import RESOURCES
from hlsgen.report.page.diagram import draw_pipeline
from hlsgen.report.page.journeys import Journeys
from hlsgen.report.page.listing import list_source
from hlsgen.report.page.roofline import plot_roofline
from hlsgen.report.page.timeline import paint_timeline
from hlsgen.report.places import counted
from hlsgen.report.static import Report
from hlsgen.schedule.plan import Plan

if TYPE_CHECKING:
    from hlsgen.report.profile import Profile

__all__ = ["render", "summarize"]


def render(plan: Plan, profile: Profile | None = None) -> str:
    """Without a profile, the page has only what is known of the design."""
    report = Report(plan)
    journeys = Journeys(plan, profile.timeline) if profile and profile.timeline else None
    return _fill(
        "page.html",
        report=report,
        profile=profile,
        resources=RESOURCES,
        excerpts=list_source(plan.program, report, profile),
        pipeline=draw_pipeline(plan, report, profile, journeys.stays if journeys else {}),
        chart=plot_roofline(profile.roofline) if profile else None,
        timeline=paint_timeline(profile, journeys) if profile and journeys else None,
    )


def summarize(profile: Profile) -> str:
    """A fragment for a notebook."""
    return _fill("notebook.html", profile=profile)


def _fill(template: str, **values: object) -> str:
    html = _environment().get_template(template).render(values)
    return html.encode(errors="replace").decode()  # a file's name may hold bytes that are no text


@functools.cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__name__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "number": "{:,.0f}".format,
        "percent": "{:.0%}".format,
        "counted": counted,
        "basename": lambda file: PurePath(file).name,
    }
    return environment
