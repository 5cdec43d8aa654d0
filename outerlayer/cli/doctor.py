"""`outerlayer doctor`."""

from dataclasses import asdict

import click

from outerlayer.cli.output import json_option, say, show
from outerlayer.health.examination import examine

_SIGNS = {"ok": "✓", "warning": "!", "failed": "✗", "skipped": "-"}


@click.command()
@json_option
def doctor(as_json: bool) -> None:
    """Check a deployment, and name the fix for each fault. Run it with the server's settings."""
    findings = []
    for finding in examine():
        findings.append(finding)
        if not as_json:
            say(f"{_SIGNS[finding.status]} {finding.check:13}{finding.detail}")
            if finding.fix:
                say(f"{'':15}Fix: {finding.fix}")
    failed = sum(each.status == "failed" for each in findings)
    report = {"ok": not failed, "checks": [asdict(each) for each in findings]}
    show(as_json, report, "", f"{failed} to fix." if failed else "Nothing failed.")
    if failed:
        raise click.exceptions.Exit(1)
