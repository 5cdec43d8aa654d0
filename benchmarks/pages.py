"""How long the Work page and an item's page take, among 10,000 items."""

import sys

from benchmarks.filled import filled_server
from benchmarks.measure import paired_medians, report

WORK = "/orgs/acme/factories/main/work"


def main():
    with filled_server(10_000) as (server, _):
        server.http.get(server.run("admin login-link")["url"])
        paths = {"the Work page": WORK, "the Work page, filtered": f"{WORK}?stage=build", "an item": f"{WORK}/item5000"}
        times = paired_medians(*(lambda path=path: server.http.get(path).raise_for_status() for path in paths.values()))
    held = [report(name, taken * 1000, "ms", at_most=100) for name, taken in zip(paths, times, strict=True)]
    return all(held)


if __name__ == "__main__":
    sys.exit(not main())
