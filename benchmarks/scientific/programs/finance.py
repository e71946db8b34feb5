"""The prices of options, by tree, formula and simulation."""

import numpy as np

from benchmarks.scientific.program import Array, Generator, Program


def american_put(spot: float, strikes: Array, rate: float, volatility: float, levels: int) -> Array:
    """Prices for a year's term, by walking back through a binomial tree."""
    up = np.exp(volatility / np.sqrt(levels))
    growth = np.exp(rate / levels)
    rise = (growth - 1 / up) / (up - 1 / up)
    prices = np.empty_like(strikes)
    for k in range(len(strikes)):
        stock = spot * up ** np.arange(-levels, levels + 1, 2)
        value = np.maximum(strikes[k] - stock, 0.0)
        for _ in range(levels):
            stock = stock[:-1] * up
            waiting = (rise * value[1:] + (1 - rise) * value[:-1]) / growth
            value = np.maximum(waiting, strikes[k] - stock)
        prices[k] = value[0]
    return prices


def _strikes(rng: Generator, size: int) -> tuple:
    return 100.0, np.linspace(80, 120, size), 0.03, 0.25, 3 * size


def _normal_below(z: Array) -> Array:
    """The normal distribution function, to about three places."""
    return 0.5 + 0.5 * np.tanh(np.sqrt(2 / np.pi) * z * (1 + 0.044715 * z * z))


def european(
    spot: Array, strike: Array, years: Array, rate: float, volatility: float
) -> tuple[Array, Array]:
    """The prices of calls and of puts, by the Black-Scholes formula."""
    spread = volatility * np.sqrt(years)
    discounted = strike * np.exp(-rate * years)
    upper = np.log(spot / discounted) / spread + spread / 2
    call = spot * _normal_below(upper) - discounted * _normal_below(upper - spread)
    return call, call - spot + discounted


def _book(rng: Generator, size: int) -> tuple:
    spot, strike = rng.uniform(50, 150, (2, size))
    return spot, strike, rng.uniform(0.1, 3, size), 0.03, 0.25


def asian_call(seed: int, paths: int, strike: float, volatility: float) -> tuple[float, float]:
    """The price of an option on a year's weekly average, by simulation, and its standard error."""
    rng = np.random.default_rng(seed)
    weekly = volatility / np.sqrt(52)
    returns = weekly * rng.standard_normal((paths, 52)) - weekly**2 / 2
    average = 100 * np.exp(np.cumsum(returns, axis=1)).mean(axis=1)
    payoff = np.where(average > strike, average - strike, 0.0)
    return payoff.mean(), payoff.std(ddof=1) / np.sqrt(paths)


def _contract(rng: Generator, size: int) -> tuple:
    return 7, size, 95.0, 0.25


PROGRAMS = (
    Program(american_put, _strikes, "slices", 50, 2),
    Program(european, _book, "arrays", 700_000, 6),
    Program(asian_call, _contract, "arrays", 30_000, 6),
)
