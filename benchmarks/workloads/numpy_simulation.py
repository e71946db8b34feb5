"""Step a chain of pendulums with NumPy's API: small arrays, shifted slices and single elements."""

import mxfront.array_api as np

PENDULUMS, STEPS, DT = 512, 60_000, 0.002


def accelerations(angles: np.ndarray) -> np.ndarray:
    torques = -9.81 * np.sin(angles)
    twists = 40 * (angles[1:] - angles[:-1])
    torques[:-1] += twists
    torques[1:] -= twists
    return torques


def main() -> None:
    angles = np.exp(-((np.arange(PENDULUMS) / 8 - 4) ** 2))
    speeds, energies = np.zeros_like(angles), np.empty(STEPS)
    for step in range(STEPS):
        speeds += DT * accelerations(angles)
        angles += DT * speeds
        angles[0] = angles[1]
        energies[step] = speeds @ speeds / 2
    print(f"mean kinetic energy {energies.mean():.4f}")


if __name__ == "__main__":
    main()
