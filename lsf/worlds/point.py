"""The author's 2-D robot: a point that slides along walls and is blown about by the wind."""

import math
from typing import NamedTuple

import numpy as np

from lsf.arrays import Floats, Ints
from lsf.compiling import compiled, kernel
from lsf.worlds.mazes.maze import Maze
from lsf.worlds.outcome import Outcome
from lsf.worlds.world import Recorder
from lsf.worlds.zones import Zones, touches

STEP_SECONDS = 0.01
STEPS_PER_ACTION = 11
"""The author's 0.1 s timer runs out after eleven steps, by rounding."""
ACTION_SECONDS = STEPS_PER_ACTION * STEP_SECONDS
TOP_SPEED = 0.1
"""Corridor widths per step."""
FULL_SPEED_COST = 25 * 0.03**2 * STEP_SECONDS


def directions(count: int) -> Floats:
    """Unit vectors, from +y anticlockwise."""
    angles = math.tau * np.arange(count) / count
    return np.column_stack([-np.sin(angles), np.cos(angles)])


def direction_names(count: int) -> tuple[str, ...]:
    return tuple(f"{(90 + 360 * index / count) % 360:g}°" for index in range(count))


_STEPS, _NEARBY = range(2)


@compiled
class PointWorld(NamedTuple):
    state: Floats
    zones: Zones
    walls: Floats
    wall_boxes: Floats
    wind: Floats
    """Rows of centre x, y, inner radius, outer radius, outward, push x, y."""
    commands: Floats
    top_speed: float
    reach: float
    """No step is longer than this."""
    most_steps: int
    nearby: Ints
    counters: Ints
    recorder: Recorder
    """Rows of time, x, y, action."""

    @classmethod
    def of(cls, maze: Maze, actions: int, most_actions: int) -> PointWorld:
        walls = maze.segments()
        boxes = np.hstack([np.minimum(walls[:, :2], walls[:, 2:]), np.maximum(walls[:, :2], walls[:, 2:])])
        wind = [(*w.centre, w.inner, w.outer or math.inf, w.outward, *w.push) for w in maze.wind]
        speed = TOP_SPEED * maze.corridor
        steps = most_actions * STEPS_PER_ACTION
        return cls(
            state=np.array(maze.start, float),
            zones=Zones.of(maze, walls_hold=True),
            walls=walls,
            wall_boxes=boxes,
            wind=np.array(wind).reshape(-1, 7),
            commands=speed * directions(actions),
            top_speed=speed,
            reach=1.001 * speed + sum(abs(w.outward) + math.hypot(*w.push) for w in maze.wind),
            most_steps=steps,
            nearby=np.zeros(len(walls), np.int64),
            counters=np.zeros(2, np.int64),
            recorder=Recorder.blank(steps + 1, 4),
        )

    @kernel
    def reset(self, rng: np.random.Generator) -> None:
        self.state[0], self.state[1] = self.zones.start[0], self.zones.start[1]
        self.counters[_STEPS] = 0
        self.zones.rearm()
        self.recorder.note_reset()
        self._record(-1)

    @kernel
    def seconds(self) -> float:
        return self.counters[_STEPS] * STEP_SECONDS

    @kernel
    def step(self, action: int) -> tuple[float, Outcome]:
        """An end takes effect when the action has run out."""
        self.find_nearby_walls(STEPS_PER_ACTION)
        total = 0.0
        for _ in range(STEPS_PER_ACTION):
            total += self.move(self.commands[action, 0], self.commands[action, 1])
            self._record(action)
        return total, self.zones.outcome(self.counters[_STEPS] >= self.most_steps)

    @kernel
    def find_nearby_walls(self, steps: int) -> None:
        """Lists the walls that the next `steps` moves could meet."""
        x, y, reach, boxes, count = self.state[0], self.state[1], steps * self.reach, self.wall_boxes, 0
        for wall in range(len(boxes)):
            if max(boxes[wall, 0] - x, x - boxes[wall, 2], boxes[wall, 1] - y, y - boxes[wall, 3]) <= reach:
                self.nearby[count] = wall
                count += 1
        self.counters[_NEARBY] = count

    @kernel
    def move(self, command_x: float, command_y: float) -> float:
        """One step of 0.01 s; returns its reward."""
        x, y, dx, dy = self.state[0], self.state[1], command_x, command_y
        effort = (dx * dx + dy * dy) / self.top_speed**2
        if effort > 1.0 + 1e-12:
            dx, dy, effort = dx / math.sqrt(effort), dy / math.sqrt(effort), 1.0
        for zone in self.wind:
            distance = math.sqrt((x - zone[0]) ** 2 + (y - zone[1]) ** 2)
            if zone[2] <= distance < zone[3]:
                outward = zone[4] / distance if distance > 0.0 else 0.0
                dx += outward * (x - zone[0]) + zone[5]
                dy += outward * (y - zone[1]) + zone[6]

        wall = self._first_wall_hit(x, y, dx, dy)
        if wall >= 0:
            along_x = self.walls[wall, 2] - self.walls[wall, 0]
            along_y = self.walls[wall, 3] - self.walls[wall, 1]
            share = (dx * along_x + dy * along_y) / (along_x**2 + along_y**2)
            dx, dy = share * along_x, share * along_y
            if self._first_wall_hit(x, y, dx, dy) >= 0:
                dx = dy = 0.0
        self.state[0], self.state[1] = x + dx, y + dy

        self.counters[_STEPS] += 1
        reward = self.zones.visit(x + dx, y + dy)
        return reward - FULL_SPEED_COST * effort

    @kernel
    def _first_wall_hit(self, x: float, y: float, dx: float, dy: float) -> int:
        """Touching counts as hitting. Returns −1 for none."""
        for i in range(self.counters[_NEARBY]):
            if touches(self.walls[self.nearby[i]], x, y, x + dx, y + dy):
                return self.nearby[i]
        return -1

    @kernel
    def _record(self, action: int) -> None:
        index = self.recorder.next_row()
        if index >= 0:
            row = self.recorder.rows[index]
            row[0], row[1], row[2], row[3] = self.seconds(), self.state[0], self.state[1], action
