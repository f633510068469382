"""Reads a maze drawn with posts, `---` and `|`, as micromouse contests and maze generators print it."""

import itertools
import re
import textwrap

import numpy as np

from lsf.errors import InputError
from lsf.worlds.mazes.grids import Layout, layout_of

_POSTS = re.compile(r"[ \t]*[o+](?:(?:-+| +)[o+])+[ \t]*")


def read_thin_walls(text: str) -> Layout | None:
    """None if `text` is not in this form."""
    lines = text.split("\n")
    with_posts = [index for index, line in enumerate(lines) if _POSTS.fullmatch(line)]
    if not any("-" in lines[index] for index in with_posts):
        return None
    first, last = with_posts[0], with_posts[-1]
    for index in (first - 1, last + 1):
        if 0 <= index < len(lines) and re.search(r"\||[o+]-", lines[index]):
            raise InputError(
                f"line {index + 1} lies outside the outer posts; check that the whole maze was copied"
            )
    drawn = textwrap.dedent("\n".join(lines[first : last + 1])).split("\n")
    posts = [match.start() for match in re.finditer("[o+]", drawn[0])]
    between = [slice(left + 1, right) for left, right in itertools.pairwise(posts)]
    cells, across, upright = [], [], []
    for index, line in enumerate(drawn):
        number, line = first + index + 1, line.rstrip().ljust(posts[-1] + 1)
        at_posts, inside = [line[post] for post in posts], [line[span] for span in between]
        if (
            index % 2
            and not line.strip()
            and all("-" in drawn[i] and " " not in drawn[i] for i in (index - 1, index + 1))
        ):
            raise InputError(
                f"the file holds two grids, which line {number} parts; keep one maze in each file"
            )
        if len(line) > posts[-1] + 1 or not set(at_posts) <= set("| " if index % 2 else "o+"):
            raise InputError(
                f"line {number} does not line up with the posts of line {first + 1}; "
                "draw one maze, with one line of cells between two lines of posts"
            )
        if index % 2:
            upright.append([symbol == "|" for symbol in at_posts])
            cells.append([cell.strip() or " " for cell in inside])
        elif all(set(wall) in ({"-"}, {" "}) for wall in inside):
            across.append(["-" in wall for wall in inside])
        else:
            raise InputError(f"line {number} has half a wall; fill the space between two posts, or clear it")
    return layout_of(cells)._replace(across=np.array(across), upright=np.array(upright))
