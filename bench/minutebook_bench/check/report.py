"""Findings as text, JSON and JUnit XML."""

import json
import textwrap
from collections import Counter
from collections.abc import Sequence
from xml.etree import ElementTree

from minutebook_bench.check.findings import Finding


def as_text(finding: Finding) -> str:
    if finding.status != "pass":
        return f"{finding.status.upper()}  {finding.name}\n{textwrap.indent(finding.detail, ' ' * 8)}"
    return f"pass  {finding.name}" if finding.exercised else f"skip  {finding.name}. {finding.detail}"


def summary(findings: Sequence[Finding], planned: int) -> str:
    counts = Counter(finding.status if finding.exercised else "skip" for finding in findings)
    line = f"{counts['pass']} passed, {counts['warn']} warned, {counts['fail']} failed, {counts['skip']} not exercised."
    not_run = planned - len(findings)
    return f"{line} {not_run} more checks need the failure above mended first." if not_run else line


def as_json(findings: Sequence[Finding]) -> str:
    return json.dumps(
        [{"name": each.name, "status": each.status, "detail": each.detail} for each in findings], indent=2
    )


def as_junit(findings: Sequence[Finding]) -> bytes:
    """JUnit has no warning, so one is a passed case with output."""
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(
        root,
        "testsuite",
        name="minutebook check",
        tests=str(len(findings)),
        failures=str(sum(finding.status == "fail" for finding in findings)),
        errors="0",
        skipped=str(sum(not finding.exercised for finding in findings)),
    )
    for finding in findings:
        case = ElementTree.SubElement(suite, "testcase", classname="minutebook.check", name=finding.name)
        if finding.status == "fail":
            ElementTree.SubElement(case, "failure", message=finding.detail.partition("\n")[0]).text = finding.detail
        elif finding.status == "warn":
            ElementTree.SubElement(case, "system-out").text = f"Warning: {finding.detail}"
        elif not finding.exercised:
            ElementTree.SubElement(case, "skipped", message=finding.detail)
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True))
