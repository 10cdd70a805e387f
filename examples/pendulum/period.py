"""A simulator as a command: prints the period of a pendulum in seconds, by integrating its motion.

    python period.py LENGTH AMPLITUDE

The length is in metres and the amplitude in radians. No elementary formula gives the period exactly, so the
error bar says how close a formula has to come:

    eqscout discover --var length=0.1:2 --var amplitude=0.05:1.5 --target period --error-bars 0.002 \
        --command "python period.py {length} {amplitude}" --timeout 10 --campaign pendulum.eqs
"""

import math
import sys

GRAVITY = 9.80665
STEPS_IN_A_RADIAN = 500


def period(length: float, amplitude: float) -> float:
    """Four times as long as it takes to fall from rest to the vertical."""
    stiffness = GRAVITY / length
    step = 1 / (STEPS_IN_A_RADIAN * math.sqrt(stiffness))
    time, angle, speed = 0.0, amplitude, 0.0
    while angle > 0:
        angle, speed = runge_kutta_step(angle, speed, stiffness, step)
        time += step
    return 4 * (time - angle / speed)  # At the vertical the speed is steady, so the overshoot is linear.


def runge_kutta_step(angle: float, speed: float, stiffness: float, step: float) -> tuple[float, float]:
    turning = pull = angle_change = speed_change = 0.0
    for ahead, weight in ((0, 1), (0.5, 2), (0.5, 2), (1, 1)):
        turning, pull = speed + ahead * step * pull, -stiffness * math.sin(angle + ahead * step * turning)
        angle_change += weight * turning
        speed_change += weight * pull
    return angle + step * angle_change / 6, speed + step * speed_change / 6


if __name__ == "__main__":
    length, amplitude = map(float, sys.argv[1:])
    if not (length > 0 and 0 < amplitude < math.pi):
        sys.exit("The length must be positive, and the amplitude between 0 and pi.")
    print(period(length, amplitude))
