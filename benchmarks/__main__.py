"""Times every part of the product. Needs the `benchmark` and `test` extras, and an idle machine.

python -m benchmarks --sotu sotu.jsonl.gz --nips nips.jsonl.gz health_tweets.jsonl.gz
"""

import argparse
from pathlib import Path

from benchmarks import command, page, sampler, scale, service
from benchmarks.measuring import markdown


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("others", type=Path, nargs="*", help="more corpora for the sampler")
    parser.add_argument("--sotu", type=Path, required=True, help="the State of the Union corpus")
    parser.add_argument("--nips", type=Path, required=True, help="the NIPS corpus")
    parser.add_argument("--plot", type=Path, default=Path("race.png"), help="perplexity against seconds")
    parser.add_argument("--tokens", type=int, default=50_000_000, help="the size of the generated corpus")
    given = parser.parse_args()
    parts = {
        "Sampler": lambda: sampler.run([given.sotu, given.nips, *given.others], given.plot),
        "Updates and the command": lambda: command.run([given.sotu, *given.others]),
        "Service": lambda: service.run(given.sotu, given.nips),
        "Page": page.run,
        "Scale": lambda: scale.run(given.tokens),
    }
    for title, measure in parts.items():
        print(f"## {title}\n\n{markdown(measure())}\n", flush=True)


if __name__ == "__main__":
    main()
