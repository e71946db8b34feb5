"""Plain NumPy programs, by theme. Some loop over elements, some over slices, some not at all."""

from benchmarks.scientific.programs import (
    discrete,
    finance,
    grids,
    learning,
    matrices,
    particles,
    signals,
)

PROGRAMS = {
    program.name: program
    for theme in (grids, matrices, discrete, particles, signals, learning, finance)
    for program in theme.PROGRAMS
}
