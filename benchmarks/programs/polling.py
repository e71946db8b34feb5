"""Polling slow jobs, with a pause that doubles. Waiting takes all the time."""

import random
import time

FIRST_PAUSE = 0.004
LONGEST_PAUSE = 0.05


def wait_for(jobs):
    """The number of polls for each job, which is ready after that many seconds of pauses."""
    polls = []
    for needed in jobs:
        waited, pause, count = 0.0, FIRST_PAUSE, 0
        while waited < needed:
            time.sleep(pause)
            waited += pause
            pause = min(2 * pause, LONGEST_PAUSE)
            count += 1
        polls.append(count)
    return polls


def inputs():
    rng = random.Random(16)
    return ([rng.uniform(0.01, 0.15) for _ in range(18)],)


def main():
    print(wait_for(*inputs()))
