"""Exact probabilities of tiny cases, by enumeration, written without any of the sampler's code."""

import math
from collections import Counter
from functools import cache
from itertools import product

import numpy as np


def partitions(n):
    """Every way to group n items, as labels in order of first use."""
    if n == 0:
        return [()]
    return [(*rest, label) for rest in partitions(n - 1) for label in range(max(rest, default=-1) + 2)]


def rising(start, steps):
    return math.exp(math.lgamma(start + steps) - math.lgamma(start))


@cache
def stirling(customers, tables):
    if customers == 0 or tables == 0:
        return int(customers == tables)
    return stirling(customers - 1, tables - 1) + (customers - 1) * stirling(customers - 1, tables)


def franchise_probability(restaurants, dishes, local, shared):
    """The probability that a hierarchical Dirichlet process groups customers into these dishes."""
    cells = Counter(zip(restaurants, dishes, strict=True))
    total = 0.0
    for tables in product(*(range(1, customers + 1) for customers in cells.values())):
        by_dish, term = Counter(), 1.0
        for ((_, dish), customers), count in zip(cells.items(), tables, strict=True):
            by_dish[dish] += count
            term *= stirling(customers, count) * local**count
        term *= math.prod(shared * math.factorial(count - 1) for count in by_dish.values())
        total += term / rising(shared, sum(tables))
    return total / math.prod(rising(local, customers) for customers in Counter(restaurants).values())


def words_probability(words, topics, eta, n_words):
    above = math.prod(rising(eta, count) for count in Counter(zip(words, topics, strict=True)).values())
    return above / math.prod(rising(eta * n_words, count) for count in Counter(topics).values())


@cache
def component_density(times, mean, strength, shape, scale):
    """The joint density of times under one Gaussian with a normal-inverse-gamma prior."""
    n, centre = len(times), np.mean(times)
    spread = n * np.var(times) + strength * n / (strength + n) * (centre - mean) ** 2
    ratio = rising(shape, n / 2) * scale**shape / (scale + spread / 2) ** (shape + n / 2)
    return ratio * math.sqrt(strength / (strength + n)) / (2 * math.pi) ** (n / 2)


def times_density(times, topics, local, shared, component_prior, background_weight):
    """The joint density of times under the time HDP, with its Cauchy background."""
    total = 0.0
    # The first label stands for the background.
    for _, *labels in partitions(len(times) + 1):
        inside = [i for i, label in enumerate(labels) if label]
        term = (1 - background_weight) ** len(inside)
        term *= franchise_probability([topics[i] for i in inside], [labels[i] for i in inside], local, shared)
        for label in set(labels):
            members = tuple(time for time, own in zip(times, labels, strict=True) if own == label)
            if label:
                term *= component_density(members, *component_prior)
            else:
                term *= math.prod(background_weight * 2 / math.pi / (1 + (2 * t - 1) ** 2) for t in members)
        total += term
    return total
