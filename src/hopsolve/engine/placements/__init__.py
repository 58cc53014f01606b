"""The method `auto` on layouts, matchings, queens and timetables."""
