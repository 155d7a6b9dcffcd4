"""The exact topics of a document of a few words, by summing over the ways to seat them at tables.

In the Chinese restaurant process a table with the tokens B has the weight

    (|B| - 1)! sum_k prior[k] prod_{i in B} tilt[k] word_topic[w_i, k],

and a seating has the product of its tables' weights. Sets of tokens are bit masks. For n tokens the tables
take about 2^n K operations, and the sum over seatings 3^n / 2.
"""

import numpy as np

from nptot_core.arrays import Floats, Integers
from nptot_core.jit import inner_kernel, summing_kernel


@inner_kernel
def _products(ratios: Floats, first: int, n_tokens: int, products: Floats) -> None:
    """From row 0, fill a row of `products` for each set of the tokens from `first`."""
    for token in range(n_tokens):
        for earlier in range(1 << token):
            for k in range(products.shape[1]):
                products[earlier + (1 << token), k] = products[earlier, k] * ratios[first + token, k]


@inner_kernel
def _sum_seatings(tables: Floats, n_tokens: int, seatings: Floats) -> None:
    """The total weight of each set's seatings: over the tables of its first token, with the rest seated."""
    seatings[0] = 1
    for tokens in range(1, 1 << n_tokens):
        first = tokens & -tokens
        others = elsewhere = tokens ^ first
        total = tables[tokens]
        while elsewhere:
            total += tables[np.uint64(tokens ^ elsewhere)] * seatings[np.uint64(elsewhere)]
            elsewhere = (elsewhere - 1) & others
        seatings[tokens] = total


@summing_kernel
def seat(
    words: Integers,
    offsets: Integers,
    word_topic: Floats,
    priors: Floats,
    tilts: Floats,
    longest: int,
    counts: Floats,
) -> None:
    """Add to `counts` (n, K) the expected tokens of the documents with up to `longest`."""
    n_topics = word_topic.shape[1]
    ratios, weighted = np.empty((longest, n_topics)), np.empty(n_topics)
    # A table's product is that of its tokens in the first half times that in the second.
    lows, highs = np.empty((1 << longest // 2, n_topics)), np.ones((1 << (longest + 1) // 2, n_topics))
    tables, seatings = np.empty(1 << longest), np.empty(1 << longest)
    sizes, orders = np.zeros(1 << longest), np.ones(1 << longest)  # |B| and (|B| - 1)!
    for table in range(1, 1 << longest):
        smaller = table & (table - 1)
        sizes[table], orders[table] = sizes[smaller] + 1, orders[smaller] * max(sizes[smaller], 1)

    for d in range(len(offsets) - 1):
        n_tokens = offsets[d + 1] - offsets[d]
        if not 0 < n_tokens <= longest:
            continue
        for token in range(n_tokens):
            word, alone = words[offsets[d] + token], 0.0
            for k in range(n_topics):
                ratios[token, k] = np.float64(tilts[d, k]) * word_topic[word, k]
                alone += priors[d, k] * ratios[token, k]
            scale = 1 / alone  # a token alone then weighs 1, which keeps every product in range
            for k in range(n_topics):
                ratios[token, k] *= scale
        n_low = n_tokens // 2
        for k in range(n_topics):
            lows[0, k] = priors[d, k]
        _products(ratios, 0, n_low, lows)
        _products(ratios, n_low, n_tokens - n_low, highs)
        for high in range(1 << (n_tokens - n_low)):
            for low in range(1 << n_low):
                total = 0.0
                for k in range(n_topics):
                    total += lows[low, k] * highs[high, k]
                tables[high << n_low | low] = total * orders[high << n_low | low]
        _sum_seatings(tables, n_tokens, seatings)

        everyone = (1 << n_tokens) - 1
        for low in range(1 << n_low):
            for k in range(n_topics):
                weighted[k] = 0
            for high in range(1 << (n_tokens - n_low)):
                table = high << n_low | low
                weight = sizes[table] * orders[table] * seatings[everyone ^ table]
                for k in range(n_topics):
                    weighted[k] += weight * highs[high, k]
            scale = 1 / seatings[everyone]
            for k in range(n_topics):
                counts[d, k] += weighted[k] * lows[low, k] * scale
