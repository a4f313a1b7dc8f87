"""Dissipative particle dynamics in a periodic square, which processes share in slabs.

usage: python examples/particles/pair_noise.py [PROCESSES [STEPS]]

Particles cross from slab to slab, and two processes may each hold one particle of a pair. All noise
is drawn by the particles' tags, so the first line that it prints is the same for any processes.
"""

import hashlib
import multiprocessing
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

import isorand

COUNT, SIDE, STEP, REPULSION, FRICTION = 400, 12.0, 0.02, 25.0, 4.5
# The keys of the two purposes.
START, PAIRS = (isorand.Rng(42).derive(purpose) for purpose in range(2))
PARTICLE = np.dtype([("tag", "i8"), ("x", "f8", 2), ("v", "f8", 2)])


def created(tags: NDArray[Any]) -> NDArray[Any]:
    particles = np.empty(len(tags), PARTICLE)
    particles["tag"] = tags
    START.derive(0).uniform(0, SIDE, (COUNT, 2), part=tags, out=particles["x"])
    START.derive(1).normal(size=(COUNT, 2), part=tags, out=particles["v"])
    return particles


def nearest_image(gap: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(gap - SIDE * np.round(gap / SIDE))


def forces(own: NDArray[Any], near: NDArray[Any], step: int) -> NDArray[Any]:
    """The force on each of `own`. `near` is in the order of its tags, and so is each sum."""
    gaps = nearest_image(own["x"][:, None] - near["x"])
    distances = np.sqrt((gaps * gaps).sum(axis=-1))
    i, j = np.nonzero((distances < 1) & (own["tag"][:, None] != near["tag"]))
    along, weight = gaps[i, j] / distances[i, j, None], 1 - distances[i, j]

    # Both particles of a pair name it alike, so their forces are equal and opposite.
    first, second = np.sort([own["tag"][i], near["tag"][j]], axis=0)
    noise = PAIRS.derive(step).normal(size=(COUNT, COUNT), part=np.s_[first, second])

    parting = ((own["v"][i] - near["v"][j]) * along).sum(axis=-1)
    push = REPULSION - FRICTION * weight * parting + np.sqrt(2 * FRICTION / STEP) * noise
    total = np.zeros((len(own), 2))
    np.add.at(total, i, (weight * push)[:, None] * along)
    return total


def simulate(rank: int, mail: list[list[Any]], results: Any, steps: int) -> None:
    """`mail[a][b]` is the queue from process a to process b."""
    count, arrivals = len(mail), 0
    own, width = created(np.arange(rank, COUNT, count)), SIDE / count
    for step in range(steps):
        # Each process is sent the particles that are in its slab or within reach of that.
        for other in range(count):
            gaps = nearest_image(own["x"][:, 0] - (other + 0.5) * width)
            mail[rank][other].put(own[abs(gaps) < width / 2 + 1.01])
        near = np.concatenate([mail[other][rank].get() for other in range(count)])
        near = near[np.argsort(near["tag"])]
        before, own = own["tag"], near[near["x"][:, 0] // width % count == rank]
        arrivals += len(np.setdiff1d(own["tag"], before)) if step else 0

        own["v"] += STEP * forces(own, near, step)
        own["x"] = (own["x"] + STEP * own["v"]) % SIDE
    results.put((own, arrivals))


def main(processes: int = 3, steps: int = 200) -> None:
    mail: list[list[Any]] = [
        [multiprocessing.Queue() for _ in range(processes)] for _ in range(processes)
    ]
    results: Any = multiprocessing.Queue()
    for rank in range(processes):
        multiprocessing.Process(target=simulate, args=(rank, mail, results, steps)).start()
    shares, arrivals = zip(*(results.get() for _ in range(processes)), strict=True)
    particles = np.concatenate(shares)
    particles = particles[np.argsort(particles["tag"])]
    digest, temperature = hashlib.sha256(particles.tobytes()), np.mean(particles["v"] ** 2)
    print(f"{len(particles)} particles at the temperature {temperature:.3f}: {digest.hexdigest()}")
    print(f"{sum(arrivals)} times, one went to another process")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
