"""Local search from one whitelist. A move drops one type, or adds all that a true pair's path lacks."""

import numba
import numpy as np

from linker_spark.models.whitelist.objective import TIE_BREAK, Objective
from linker_spark.models.whitelist.reduction import Problem

_SWEEPS = 40
_MUTATED_SWEEPS = 8
_WORK_PER_SWEEP = 2_000_000
_FINAL_HEAT = 0.1
_PATHS_TRIED_FOR_A_PAIR = 4


def anneal(
    problem: Problem,
    objective: Objective,
    priced: np.ndarray,
    start: np.ndarray,
    heat: float,
    seed: list[int],
) -> np.ndarray:
    """The best whitelist met while cooling from `heat`, a loss in examples that a move may risk.

    Some gains take several losing moves to reach. So a mutation is held in place for the first
    sweeps, while the rest of the list adapts to it.
    """
    random = np.random.default_rng(seed)
    chain = _Chain(problem, objective, priced, start)
    pair = problem.paths.pair
    drops = ~np.flatnonzero(np.diff(problem.type_starts))
    additions = np.flatnonzero(chain.true[pair])
    chance = _PATHS_TRIED_FOR_A_PAIR / np.bincount(pair)[pair[additions]]
    held = chain.mutate(additions, ~drops, random)
    best, best_fitness = start, -np.inf
    for number, temperature in enumerate(np.geomspace(heat, _FINAL_HEAT, _SWEEPS)):
        moves = random.permutation(np.append(drops, additions[random.random(len(additions)) < chance]))
        # Paths that lack many types seldom help and are dear to try.
        reach = random.geometric(0.5, len(moves)) + (0 if chain.listed[~drops].any() else len(priced))
        allowances = temperature * random.exponential(size=len(moves))
        efforts = _efforts(moves, _WORK_PER_SWEEP, random)
        fitness = chain.sweep(moves, allowances, reach, efforts, held * (number < _MUTATED_SWEEPS))
        if fitness > best_fitness:
            best, best_fitness = chain.listed.copy(), fitness
    chain = _Chain(problem, objective, priced, best)
    moves = np.append(additions, drops)
    limits = np.zeros(len(moves)), np.full(len(moves), 2), _efforts(moves, 10 * _WORK_PER_SWEEP, random)
    while (fitness := chain.sweep(moves, *limits, 0)) > best_fitness:
        best_fitness = fitness + TIE_BREAK / 2
    return chain.listed


def _efforts(moves: np.ndarray, work: int, random: np.random.Generator) -> np.ndarray:
    """How many paths each addition may touch. Any may be tried, yet on average all stay within `work`."""
    return work / max(1, len(moves)) / (1 - random.random(len(moves)))


class _Chain:
    """A whitelist, and the counts that let a move be scored from the paths it touches."""

    def __init__(self, problem: Problem, objective: Objective, priced: np.ndarray, start: np.ndarray) -> None:
        self.problem = problem
        self.listed = start.copy()
        self.costs = priced * (objective.type_cost + TIE_BREAK)
        self.true, self.false = objective.select(problem.rows)
        self.missing = problem.paths.missing(start)
        self.passing = np.bincount(problem.paths.pair[self.missing == 0], minlength=len(self.true))
        self.counts = np.array(objective.select(problem.settled + problem.rows[self.passing > 0].sum(axis=0)))
        positives = max(1, int(objective.select(problem.totals)[0]))
        self.formula = np.array([objective.beta2, objective.beta2 * positives, objective.false_weight], float)

    def mutate(self, additions: np.ndarray, droppable: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """Completes a path or drops a type, whatever the loss. Returns extra costs that would keep it so."""
        paths, before = self.problem.paths, self.listed.copy()
        lacking = additions[self.passing[paths.pair[additions]] == 0]
        listed = droppable[before[droppable]]
        if len(listed) and random.random() < 0.5:
            moves, weights = ~listed, np.diff(self.problem.type_starts)[listed] ** 0.5
        else:
            moves = lacking
            weights = 0.25 ** self.missing[lacking] / np.bincount(paths.pair)[paths.pair[lacking]]
        if len(moves):
            move = random.choice(moves, 1, p=weights / weights.sum())
            unlimited = np.full(1, np.inf)
            self.sweep(move, unlimited, np.full(1, len(before)), unlimited, 0)
        return before.astype(float) - self.listed

    def sweep(
        self,
        moves: np.ndarray,
        allowances: np.ndarray,
        reach: np.ndarray,
        efforts: np.ndarray,
        held: np.ndarray | int,
    ) -> float:
        """Tries the moves in turn, and returns the fitness reached."""
        problem, paths = self.problem, self.problem.paths
        score = _try_moves(
            moves,
            (allowances, reach, efforts),
            (paths.pair, paths.starts, paths.sizes, paths.types, problem.type_starts, problem.type_paths),
            (self.true, self.false, self.costs + held, self.formula),
            (self.listed, self.missing, self.passing, self.counts),
            np.empty(len(self.listed), np.int64),
        )
        return score - self.costs[self.listed].sum()


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _try_moves(
    moves: np.ndarray,
    limits: tuple,
    index: tuple,
    goal: tuple,
    state: tuple,
    flipped: np.ndarray,
) -> float:
    """A move is a path to complete, or the complement of a type to drop. Returns F_β."""
    allowances, reach, efforts = limits
    pair_of, starts, sizes, types, type_starts, type_paths = index
    true, false, costs, formula = goal
    listed, missing, passing, counts = state
    gain, base, weight = 1 + formula[0], formula[1] + 1e-12, formula[2]
    found, wrong = counts[0], counts[1]
    for i in range(len(moves)):
        move, size, effort = moves[i], 0, 0
        if move < 0:
            if listed[~move]:
                flipped[0], size = ~move, 1
        elif passing[pair_of[move]] == 0 and missing[move] <= reach[i]:
            for entry in range(starts[move], starts[move] + sizes[move]):
                if not listed[types[entry]]:
                    flipped[size] = types[entry]
                    size += 1
                    effort += type_starts[types[entry] + 1] - type_starts[types[entry]]
        if size == 0 or effort > efforts[i]:
            continue
        scale = base + found + weight * wrong
        before = gain * found / scale
        for _ in range(2):  # the second pass undoes the first
            cost = 0.0
            for k in range(size):
                edge_type = flipped[k]
                change = -1 if listed[edge_type] else 1
                listed[edge_type] = change > 0
                cost += change * costs[edge_type]
                edge = 0 if change > 0 else 1
                for entry in range(type_starts[edge_type], type_starts[edge_type + 1]):
                    path = type_paths[entry]
                    missing[path] -= change
                    if missing[path] == edge:
                        pair = pair_of[path]
                        passing[pair] += change
                        if passing[pair] == 1 - edge:
                            found += change * true[pair]
                            wrong += change * false[pair]
            after = gain * found / (base + found + weight * wrong)
            if (after - before - cost) * scale > -allowances[i]:
                break
    counts[0], counts[1] = found, wrong
    return gain * found / (base + found + weight * wrong)
