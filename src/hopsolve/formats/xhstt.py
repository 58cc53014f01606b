"""The part of XHSTT that asks only for every event to get times, without clashes."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from hopsolve.core.arrays import Array
from hopsolve.core.errors import InputError, show
from hopsolve.inputs.labels import Labels, as_labels
from hopsolve.inputs.numbers import as_count
from hopsolve.problems.timetable import Course, Schedule

START = re.compile(r"<HighSchoolTimetableArchive\b")
_ASSIGN, _AVOID = "AssignTimeConstraint", "AvoidClashesConstraint"


class Events(Schedule):
    """An XHSTT instance. An answer lists a pair (event, time) for each unit of each duration."""

    name: str


def _root(path: Path, text: str) -> Element:
    if "<!ENTITY" in text:
        raise InputError(f"{path}: XML that declares entities is not read")
    blank = text[: len(text) - len(text.lstrip())].count("\n")
    try:
        root = ElementTree.fromstring(text.lstrip())
    except ElementTree.ParseError as error:
        cause = str(error).partition(":")[0]
        raise InputError(
            f"{path}, line {error.position[0] + blank}: damaged XML: {cause}"
        ) from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


def _references(element: Element, *paths: str) -> list[str]:
    found = (each.get("Reference") for path in paths for each in element.iterfind(path))
    return [reference for reference in found if reference is not None]


def _groups(elements: list[Element], *paths: str) -> dict[str, list[str]]:
    members = defaultdict(list)
    for element in elements:
        for group in _references(element, *paths):
            members[group].append(element.get("Id", ""))
    return members


def _members(element: Element, word: str, groups: dict[str, list[str]], top: str = "") -> list[str]:
    """The resources or the events that an element names, by themselves or in groups."""
    named = _references(element, f"{top}{word}Groups/{word}Group")
    return _references(element, f"{top}{word}s/{word}") + [
        m for g in named for m in groups.get(g, ())
    ]


def _duration(event: Element, default: str = "") -> int:
    text, name = (
        event.findtext("Duration", default).strip(),
        event.get("Id", event.get("Reference")),
    )
    return as_count(int(text) if text.isdecimal() else text, f"the Duration of {show(name)}", 1)


def _times(event: Element, duration: int, times: Labels) -> range | None:
    """Those that an event takes, if it says when it starts."""
    for start in _references(event, "Time"):
        if start not in times or times.index(start) + duration > len(times):
            name = show(event.get("Id", event.get("Reference")))
            raise InputError(f"the event {name} cannot last {duration} from the time {show(start)}")
        return range(times.index(start), times.index(start) + duration)
    return None


def _constraints(instance: Element) -> dict[str, list[Element]]:
    by_kind = defaultdict(list)
    for each in instance.iterfind("Constraints/*"):
        is_soft = each.findtext("Required", "true").strip().lower() != "true"
        by_kind[each.tag + " that is not Required" * is_soft].append(each)
    if others := sorted(by_kind.keys() - {_ASSIGN, _AVOID}):
        raise InputError(f"only {_ASSIGN} and {_AVOID} are read, but it has {', '.join(others)}")
    return by_kind


def _schedule(instance: Element) -> Events:
    constraints = _constraints(instance)
    times = as_labels([time.get("Id") for time in instance.iterfind("Times/Time")], "Times")
    resources, events = instance.findall("Resources/Resource"), instance.findall("Events/Event")
    as_labels([event.get("Id") for event in events], "Events")
    as_count(len(times), "the number of Times", 1)
    words = {r.get("Id"): "".join(_references(r, "ResourceType")) or "resource" for r in resources}
    pools = _groups(resources, "ResourceGroups/ResourceGroup")
    groups = _groups(events, "EventGroups/EventGroup", "Course")
    kept = {r for c in constraints[_AVOID] for r in _members(c, "Resource", pools, "AppliesTo/")}
    due = {e for c in constraints[_ASSIGN] for e in _members(c, "Event", groups, "AppliesTo/")}
    courses = []
    for event in events:
        name, duration = event.get("Id"), _duration(event)
        named = dict.fromkeys(_members(event, "Resource", pools))
        if unknown := named.keys() - words.keys():
            raise InputError(
                f"the event {show(name)} has the unknown resource {show(min(unknown))}"
            )
        used = [(words[resource], resource) for resource in named if resource in kept]
        if (given := _times(event, duration, times)) is not None:
            courses += [Course((name,), 1, used, period=period) for period in given]
        elif name in due:
            courses.append(Course((name,), duration, used))
        else:
            raise InputError(f"the event {show(name)} has no time, and no {_ASSIGN} asks for one")
    schedule = Events(courses, (), times)
    schedule.__dict__["name"] = instance.get("Id", "")
    return schedule


def read(path: Path, text: str, kind: str | None, options: dict[str, Any]) -> Events:
    instances, number = _root(path, text).findall("Instances/Instance"), options.get("instance")
    if number is None and len(instances) != 1:
        raise InputError(
            f"{path} holds {len(instances)} instances; choose one with --instance (instance= in "
            "Python)"
            if instances
            else f"{path} holds no instance"
        )
    return _schedule(instances[as_count(number or 1, "instance", 1, len(instances)) - 1])


def read_solution(path: Path, text: str, problem: Events) -> Array:
    """The first one for this instance. Events whose time the instance gives may be left out."""
    solutions = _root(path, text).iterfind("SolutionGroups/SolutionGroup/Solution")
    solution = next((each for each in solutions if each.get("Reference") == problem.name), None)
    if solution is None:
        raise InputError(f"{path} has no solution of the instance {show(problem.name)}")
    free = {course.label[0]: course.lessons for course in problem.courses if course.period < 0}
    given = [(course.label[0], course.period) for course in problem.courses if course.period >= 0]
    entries, pinned = [], set(given)
    for event in solution.iterfind("Events/Event"):
        name = event.get("Reference")
        usual = str(free.get(name) or sum(name == n for n, _ in given) or 1)
        try:
            periods = _times(event, _duration(event, usual), problem.periods)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        taken = ((name, period) for period in periods or ())
        entries += [entry for entry in taken if entry not in pinned]
    return problem.state([(name, problem.periods[k]) for name, k in (*given, *entries)], str(path))


def write_solution(problem: Events, state: Array, _: float) -> Iterator[str]:
    root = Element("HighSchoolTimetableArchive")
    group = SubElement(SubElement(root, "SolutionGroups"), "SolutionGroup", Id="hopsolve")
    facts = SubElement(group, "MetaData")
    for tag, value in (("Contributor", "hopsolve"), ("Date", date.today()), ("Description", "")):
        SubElement(facts, tag).text = str(value)
    events = SubElement(SubElement(group, "Solution", Reference=problem.name), "Events")
    free = {course.label[0] for course in problem.courses if course.period < 0}
    for name, time in problem.answer(state):
        if name in free:
            event = SubElement(events, "Event", Reference=name)
            SubElement(event, "Duration").text = "1"
            SubElement(event, "Time", Reference=time)
    ElementTree.indent(root)
    yield ElementTree.tostring(root, "unicode")
