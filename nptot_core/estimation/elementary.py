"""Logarithms and exponentials without a branch or a call, so that a loop of them can be vectorised."""

import math

import numpy as np

from nptot_core.jit import inner_kernel

_LOG_2 = math.log(2)
_MANTISSA_BITS = np.uint64(52)
_MANTISSA = np.uint64(2**52 - 1)
_ONE, _ROOT_HALF = (np.float64(value).view(np.uint64) for value in (1, math.sqrt(0.5)))
# Between 2**52 and 2**53 the mantissa of a float is a whole number, which converts either way.
_WHOLE = 2.0**52
_WHOLE_BITS = np.float64(_WHOLE).view(np.uint64)
_BIAS = 1023


@inner_kernel
def log(x: float) -> float:
    """Of a positive, normal number, to 12 decimals."""
    bits = np.float64(x).view(np.uint64) + (_ONE - _ROOT_HALF)
    exponent = np.uint64(bits >> _MANTISSA_BITS | _WHOLE_BITS).view(np.float64) - (_WHOLE + _BIAS)
    mantissa = np.uint64((bits & _MANTISSA) + _ROOT_HALF).view(np.float64)
    s = (mantissa - 1) / (mantissa + 1)
    q = s * s
    series = 1 + q * (1 / 3 + q * (1 / 5 + q * (1 / 7 + q * (1 / 9 + q * (1 / 11 + q * (1 / 13))))))
    return float(exponent * _LOG_2 + 2 * s * series)


@inner_kernel
def exp(x: float) -> float:
    """To 8 digits, with x held between -300 and 300."""
    x = min(max(x, -300.0), 300.0)
    biased = x * (1 / _LOG_2) + (_WHOLE + _BIAS)
    r = x - (biased - (_WHOLE + _BIAS)) * _LOG_2
    series = 1 + r * (
        1 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120 + r * (1 / 720 + r * (1 / 5040))))))
    )
    return float(series * np.uint64(np.float64(biased).view(np.uint64) << _MANTISSA_BITS).view(np.float64))


@inner_kernel
def log_beta(a: float, b: float) -> float:
    """Less a constant, to within 0.005: Stirling's series, one step up where it is accurate."""
    x, y, z = a + 1, b + 1, a + b + 1
    stirling = (x - 0.5) * log(x) + (y - 0.5) * log(y) - (z - 0.5) * log(z)
    return stirling + (z * (x + y) - x * y) / (12 * x * y * z) + log((a + b) / (a * b))
