"""School timetables without clashes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.core.compressed import Compressed
from hopsolve.core.constraints import Block, BlockNames
from hopsolve.core.errors import InputError, show
from hopsolve.core.limits import check_size
from hopsolve.inputs.labels import Labels, Numbering
from hopsolve.inputs.lessons import as_axis, as_lessons
from hopsolve.inputs.numbers import Scale
from hopsolve.problems.derived import Derived, Rows
from hopsolve.problems.program import Program
from hopsolve.problems.stated import Stated

FREE = -1


class Lesson(NamedTuple):
    """One entry of a timetable."""

    teacher: Hashable
    group: Hashable  # the class
    room: Hashable
    period: Hashable


class Course(NamedTuple):
    """Lessons that are alike. A resource is a word and a label, such as `("teacher", "Ada")`."""

    label: tuple[Hashable, ...]
    lessons: int
    resources: Sequence[tuple[str, Hashable]]
    room: int = FREE
    period: int = FREE


class Schedule(Stated):
    """A state is `period·width + room` for each lesson, course by course, or -1 if it has none.

    Without `rooms`, the width is 1 and any room is a resource like the others. `x` has a bit for
    each course and each period and room that it may have.
    """

    kind = "timetable"
    courses: list[Course]
    rooms: Labels
    periods: Labels
    resources: Sequence[tuple[str, Hashable]]  # the rooms come first
    uses: Compressed  # of each course, its room apart
    owners: Array  # each lesson's course

    def __init__(self, courses: list[Course], rooms: Labels, periods: Labels) -> None:
        numbering = Numbering()
        numbering.positions((("room", room) for room in rooms), "rooms")
        used = numbering.positions((r for course in courses for r in course.resources), "lessons")
        check_size("the lessons", sum(course.lessons for course in courses))
        check_size("the timetable", (len(numbering.labels) + len(courses)) * len(periods))
        places = np.arange(len(courses))
        users = places.repeat([len(course.resources) for course in courses])
        self.__dict__.update(
            courses=courses,
            rooms=rooms,
            periods=periods,
            resources=numbering.labels,
            uses=Compressed.of(len(courses), users, used, np.ones(used.size)),
            owners=places.repeat([course.lessons for course in courses]),
            sense="min",
        )

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.summary}>"

    @property
    def summary(self) -> str:
        return f"{self.size:,} lessons, {len(self.periods):,} periods"

    @property
    def names(self) -> Labels:
        return range(self.owners.size)

    @property
    def scale(self) -> Scale:
        return Scale()

    @property
    def width(self) -> int:
        return max(len(self.rooms), 1)

    @cached_property
    def given(self) -> Array:
        """Each course's room and period, either of which may be `FREE`."""
        return np.array([course[3:] for course in self.courses], np.intp).reshape(-1, 2).T

    @cached_property
    def _choices(self) -> Array:
        """How many rooms and how many periods each course may have."""
        return np.where(self.given == FREE, [[self.width], [len(self.periods)]], 1)

    @property
    def bit_count(self) -> int:
        return int(self._choices.prod(axis=0).sum())

    @cached_property
    def _variables(self) -> tuple[Array, Array]:
        """The course and the slot of each bit."""
        check_size("this timetable as a program", self.bit_count)
        counts = self._choices.prod(axis=0)
        courses = np.arange(counts.size).repeat(counts)
        ranks = np.arange(courses.size) - (counts.cumsum() - counts)[courses]
        period, room = np.divmod(ranks, self._choices[0, courses])
        room, period = np.maximum([room, period], self.given[:, courses])
        return courses, period * self.width + room

    def cells(self, courses: Array, slots: Array) -> tuple[Array, Array]:
        """Each `resource·periods + period` that these lessons take, and which lesson takes it."""
        (period, room), uses = np.divmod(slots, self.width), self.uses.take(courses)
        users, resources = uses.owners(), uses.indices.astype(np.intp)
        if len(self.rooms):
            users, resources = np.append(users, np.arange(slots.size)), np.append(resources, room)
        return resources * len(self.periods) + period[users], users

    @cached_property
    def cell_names(self) -> Sequence[str]:
        return BlockNames([Block(word, ((name,), self.periods)) for word, name in self.resources])

    def course_name(self, course: int) -> str:
        return f"lessons[{','.join(map(str, self.courses[course].label))}]"

    def judge(self, state: Array) -> tuple[float, dict[str, float]]:
        counts = np.bincount(self.cells(self.owners[state >= 0], state[state >= 0])[0])
        crowded = np.flatnonzero(counts > 1).tolist()
        clashes = {self.cell_names[k]: counts.item(k) - 1.0 for k in crowded}
        missing = Counter(map(self.course_name, self.owners[state < 0].tolist()))
        return 0.0, clashes | {name: float(count) for name, count in missing.items()}

    def arranged(self, courses: Array, slots: Array) -> Array:
        """The state with these lessons, less any beyond what a course needs."""
        order, state = np.lexsort((slots, courses)), np.full(self.size, -1, np.int32)
        courses, slots = courses[order], slots[order]
        places = self.owners.searchsorted(courses) + np.arange(order.size)
        places -= courses.searchsorted(courses)
        is_needed = places < self.owners.searchsorted(courses, "right")
        state[places[is_needed]] = slots[is_needed]
        return state

    def state(self, given: Any, argument: str = "x") -> Array:
        if not np.iterable(given) or isinstance(given, str | Mapping):
            raise InputError(f"{argument} must list lessons, or be a 0-1 vector, not {show(given)}")
        entries = list(given)
        if len(entries) == self.bit_count and all(np.isscalar(b) and b in (0, 1) for b in entries):
            state = self.decoded(np.array(entries))
            if np.count_nonzero(state >= 0) < np.count_nonzero(entries):
                raise InputError(f"{argument} has more lessons of a course than it needs")
            return state
        return self.arranged(*self._matched(entries, argument))

    def _matched(self, entries: list[Any], argument: str) -> tuple[Array, Array]:
        """A lesson counts for a course whose room or period is given before any other."""
        if not all(
            isinstance(entry, tuple | list) and len(entry) > 1 + bool(self.rooms)
            for entry in entries
        ):
            raise InputError(f"{argument} must list lessons as an answer does, or be a 0-1 vector")
        periods = Numbering(self.periods, "a period").positions((e[-1] for e in entries), argument)
        rooms = np.zeros_like(periods)
        if self.rooms:
            rooms = Numbering(self.rooms, "a room").positions((e[-2] for e in entries), argument)
        known = {(course.label, *course[3:]): k for k, course in enumerate(self.courses)}
        left, courses = [course.lessons for course in self.courses], []
        for entry, room, period in zip(entries, rooms.tolist(), periods.tolist(), strict=True):
            label = tuple(entry)[: -1 - bool(self.rooms)]
            ways = (label, FREE, period), (label, room, FREE), (label, FREE, FREE)
            course = next((known[way] for way in ways if way in known and left[known[way]]), None)
            if course is None:
                raise InputError(f"{argument} has {show(entry)}, which is not a lesson that is due")
            left[course] -= 1
            courses.append(course)
        return np.array(courses, np.intp), periods * self.width + rooms

    def blank(self) -> Array:
        return np.full(self.size, -1, np.int32)

    def decoded(self, bits: Array) -> Array:
        return self.arranged(*(part[bits != 0] for part in self._variables))

    def encoded(self, state: Array) -> Array:
        (courses, slots), span = self._variables, self.width * len(self.periods)
        taken = self.owners[state >= 0] * span + state[state >= 0]
        return np.isin(courses * span + slots, taken).view(np.int8)

    def bits(self, state: Array) -> Array:
        return self.encoded(state).astype(np.int64)

    def answer(self, state: Array) -> list[Any]:
        lessons = []
        for k in np.argsort(state, kind="stable")[np.count_nonzero(state < 0) :].tolist():
            period, room = divmod(state.item(k), self.width)
            label, when = self.courses[self.owners[k]].label, self.periods[period]
            lessons.append(Lesson(*label, self.rooms[room], when) if self.rooms else (*label, when))  # type: ignore[call-arg]
        return lessons

    def identity(self, state: Array) -> bytes:
        return state.tobytes()

    def distances(self, state: Array, others: Array) -> Array:
        """How many of its lessons each other timetable has elsewhere."""
        firsts = self.owners * (self.width * len(self.periods) + 1)
        moved = (np.isin(firsts + state, firsts + other, invert=True).sum() for other in others)
        return np.fromiter(moved, np.intp)

    def program(self) -> Program:
        courses, slots = self._variables
        names = list(map(self.course_name, range(len(self.courses))))
        counts = [course.lessons for course in self.courses]
        rows = [
            Rows(names, courses, np.arange(courses.size), counts, counts),
            Rows(self.cell_names, *self.cells(courses, slots), -np.inf, 1),
        ]
        return Derived(self, range(courses.size), rows)


class Timetable(Schedule):
    """Give every lesson a period and a room, so that no teacher, class or room has two at once.

    `lessons` says how often each teacher takes each class: a matrix or a data frame with a row for
    each teacher, a dict by (teacher, class), or a list with such a tuple for each lesson. A third
    axis or label is the room that the lesson must have. `rooms` and `periods` are counts or lists
    of labels. An answer is a list of `Lesson`s by period. The objective is always 0.

    >>> week = Timetable({("Ada", "1b"): 2}, rooms=["lab"], periods=2)
    >>> week.violations([("Ada", "1b", "lab", 0)])
    {'lessons[Ada,1b]': 1.0}
    """

    def __init__(self, lessons: Any, rooms: Any, periods: Any) -> None:
        places, courses = as_axis(rooms, "rooms"), []
        numbering = Numbering(places, "a room")
        for (teacher, group, *named), count in as_lessons(lessons).items():
            room = int(numbering.positions(named, "lessons")[0]) if named else FREE
            resources = ("class", group), ("teacher", teacher)
            courses.append(Course((teacher, group), count, resources, room))
        super().__init__(courses, places, as_axis(periods, "periods"))
